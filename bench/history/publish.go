package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/site"
)

// Entry is a run to publish.
type Entry struct {
	Report analysis.Report
	// Shared lets a run whose generator shared the target's machine in, as a series of its own.
	Shared bool
	// Link, if set, is the URL of the job that made the run.
	Link string
}

// Receipt says where a run was published. Paths are slash-separated, from the top of the store.
type Receipt struct {
	ID, ReportPath string
	// Declined says why the run was left out, in which case nothing was written.
	Declined string
	// Warning says why a run that was stored is in no trend.
	Warning string
}

// Publish adds a run, unless it is there already, and brings the site up to date.
// If only the site fails, the error comes with the receipt of the stored run.
func (s *Store) Publish(ctx context.Context, e Entry) (Receipt, error) {
	if err := e.validate(); err != nil {
		return Receipt{}, fmt.Errorf("publish: %w", err)
	}
	if !e.Shared && slices.ContainsFunc(e.Report.Results, func(r analysis.Result) bool { return r.Settings.Rig.Shared }) {
		return Receipt{Declined: "the load generator shared a machine with the target; such a run enters the history only on request, as a series of its own"}, nil
	}
	e.Report = publishable(e.Report, s.secrets)
	if err := screen(e, s.secrets); err != nil {
		return Receipt{}, fmt.Errorf("nothing was published: %w", err)
	}
	r := record{format, idOf(e.Report), e.Link, trend.DigestOf(e.Report)}
	if err := s.add(ctx, r, e.Report); err != nil {
		return Receipt{}, fmt.Errorf("publish to %s: %w", s.location, err)
	}
	receipt := Receipt{ID: r.ID, ReportPath: reportPage(r.ID)}
	if s.postdated(r) {
		receipt.Warning = fmt.Sprintf("the run is dated %s, which is in the future, so until then it is not the latest, and in no trend or baseline; "+
			"check the clocks of this machine and of the one that measured", r.Started.Format(time.RFC3339))
	}
	if err := s.refresh(ctx); err != nil {
		return receipt, fmt.Errorf("the run is stored in %s, but the site is not up to date: %w", s.location, err)
	}
	return receipt, nil
}

func (e Entry) validate() error {
	if len(e.Report.Results) == 0 && len(e.Report.Pairs) > 0 {
		return errors.New("the report holds only a pair, as bench versus writes it, and a history follows results: publish a run with a baseline, which has both")
	}
	if len(e.Report.Results) == 0 && len(e.Report.Bisections) > 0 {
		return errors.New("the report holds only a bisection, and a history follows results: publish a run with a time for bisecting, which has both")
	}
	if e.Report.Started.IsZero() || len(e.Report.Results) == 0 {
		return errors.New("the report holds no run")
	}
	if year := compare.LastStarted(e.Report).UTC().Year(); year < 0 || year > 9999 {
		return fmt.Errorf("the run started in the year %d", year)
	}
	if link, err := url.Parse(e.Link); e.Link != "" && (err != nil || !isWebURL(link)) {
		return errors.New("the link must be an http:// or https:// URL")
	}
	return checkFormat("the report", e.Report.Schema, analysis.Schema)
}

func isWebURL(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// add stores a run, with its record last. One that is there is left as it is, unless it is damaged.
func (s *Store) add(ctx context.Context, r record, run analysis.Report) error {
	var html, data bytes.Buffer
	line, err := json.Marshal(r)
	if err = errors.Join(err, page.HTML(&html, run), page.JSON(&data, run), s.checkLayout(ctx)); err != nil {
		return err
	}
	if err := s.checkRoom(ctx, r); err != nil {
		return err
	}
	if _, err = s.readRecord(ctx, r.ID); err == nil {
		_, err = s.readReport(ctx, r.ID)
	}
	if err == nil {
		_, err = s.files.read(ctx, reportPage(r.ID))
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errDamaged) {
		return err
	}
	if err := s.writeOnce(ctx, markerFile, fmt.Appendf(nil, "{\"format\":%d}\n", format)); err != nil {
		return err
	}
	if err := s.update(ctx, map[string][]byte{reportPage(r.ID): html.Bytes(), reportData(r.ID): data.Bytes()}); err != nil {
		return err
	}
	return s.update(ctx, map[string][]byte{recordFile(r.ID): append(line, '\n')})
}

// refresh writes all that follows from the records, and starts over if one came
// meanwhile. So whoever writes a file last has seen every run, with no lock to
// be left behind and no conditional write, which many S3 servers do not honour.
func (s *Store) refresh(ctx context.Context) error {
	for {
		records, stale, err := s.load(ctx)
		if err == nil {
			err = s.addCPUModels(ctx, records, stale)
		}
		if err != nil {
			return err
		}
		site, err := s.site(ctx, records)
		if err != nil {
			return err
		}
		months, err := encodeMonths(records, stale)
		if err != nil {
			return err
		}
		maps.Copy(site, months)
		if err := s.update(ctx, site); err != nil {
			return err
		}
		if err := s.writeOnce(ctx, noJekyll, []byte("\n")); err != nil {
			return err
		}
		ids, err := s.listRuns(ctx)
		if err != nil || holdsAll(records, ids) {
			return err
		}
	}
}

func holdsAll(records []record, ids []string) bool {
	held := map[string]bool{}
	for _, r := range records {
		held[r.ID] = true
	}
	return !slices.ContainsFunc(ids, func(id string) bool { return !held[id] })
}

// site returns the pages that change as runs come, by name.
func (s *Store) site(ctx context.Context, records []record) (map[string][]byte, error) {
	if len(records) == 0 {
		return nil, fmt.Errorf("the store does not list what was just written to %s/", recordsFolder)
	}
	runs, newest := make([]site.PastRun, len(records)), ""
	for i, r := range records {
		runs[i] = r.pastRun(s.postdated(r))
		if !runs[i].Postdated {
			newest = r.ID
		}
	}
	site, err := site.Render(runs)
	if err != nil || newest == "" {
		return site, err
	}
	latest, err := s.readReport(ctx, newest)
	if err != nil {
		return nil, err
	}
	var html, data bytes.Buffer
	err = errors.Join(page.HTML(&html, latest), page.JSON(&data, latest))
	site[latestIndex], site[latestPage], site[latestData] = html.Bytes(), html.Bytes(), data.Bytes()
	return site, err
}

// update writes those of the files that differ from what is stored, or none if another's is in the place of one.
func (s *Store) update(ctx context.Context, texts map[string][]byte) error {
	names := slices.Sorted(maps.Keys(texts))
	old, err := s.readAll(ctx, names)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return bytes.Equal(old[name], texts[name]) })
	if err := s.refuseForeign(names, func(name string) bool { return old[name] != nil && !isOurs(name, old[name]) }); err != nil {
		return err
	}
	_, err = inParallel(ctx, names, func(ctx context.Context, name string) (any, error) { return nil, s.files.write(ctx, name, texts[name]) })
	return err
}

// writeOnce leaves a file that is there as it is, whoever wrote it.
func (s *Store) writeOnce(ctx context.Context, name string, text []byte) error {
	old, err := s.readIfThere(ctx, name)
	if err != nil || old != nil {
		return err
	}
	return s.update(ctx, map[string][]byte{name: text})
}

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
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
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
		return Receipt{Declined: "the load generator shared a machine with the target, so the run would form a series of its own"}, nil
	}
	e.Report = publishable(e.Report, s.secrets)
	if err := screen(e, s.secrets); err != nil {
		return Receipt{}, fmt.Errorf("nothing was published: %w", err)
	}
	r := recordOf(e)
	if err := s.add(ctx, r, e.Report); err != nil {
		return Receipt{}, fmt.Errorf("publish to %s: %w", s.location, err)
	}
	receipt := Receipt{ID: r.ID, ReportPath: reportPage(r.ID)}
	if s.postdated(r) {
		receipt.Warning = fmt.Sprintf("the run is dated %s, which is in the future. Until then it is only listed, and no chart or gate uses it. "+
			"Check the clocks of this machine and of the one that measured", r.Started.Format(time.RFC3339))
	}
	if err := s.refresh(ctx); err != nil {
		return receipt, fmt.Errorf("the run is stored in %s, but the site is not up to date; publish it again once this is mended: %w", s.location, err)
	}
	return receipt, nil
}

func (e Entry) validate() error {
	if len(e.Report.Results) == 0 && len(e.Report.Pairs) > 0 {
		return errors.New("the report holds only a pair, as bench versus writes it, and a history needs results: publish a bench run with a baseline, which has both")
	}
	if len(e.Report.Results) == 0 && len(e.Report.Bisections) > 0 {
		return errors.New("the report holds only a bisection, and a history needs results: publish a bench run that bisects its regressions, which has both")
	}
	if e.Report.Started.IsZero() || len(e.Report.Results) == 0 {
		return errors.New("the report holds no run: give the results folder or the report.json of a run that measured something")
	}
	if year := compare.LastStarted(e.Report).UTC().Year(); year < 0 || year > 9999 {
		return fmt.Errorf("the run started in the year %d: check the clock of the machine that measured", year)
	}
	if link, err := url.Parse(e.Link); e.Link != "" && (err != nil || !isWebURL(link)) {
		return errors.New("the link must be an http:// or https:// URL")
	}
	return checkFormat("the report", e.Report.Schema, analysis.Schema)
}

func isWebURL(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// add stores a run, with its record last. One that is there is left as it is, unless it is damaged.
func (s *Store) add(ctx context.Context, r record, run analysis.Report) error {
	line, err := json.Marshal(r)
	if err = errors.Join(err, s.checkLayout(ctx)); err != nil {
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
	// A damaged record may be the one that this run mends. If it is another, refresh says so.
	records, _, err := s.load(ctx)
	if err != nil && !errors.Is(err, errDamaged) {
		return err
	}
	html, data, err := renderReport(run, "../../", r.Link, slices.SortedFunc(slices.Values(append(records, r)), oldestFirst))
	if err != nil {
		return err
	}
	if err := s.writeOnce(ctx, markerFile, fmt.Appendf(nil, "{\"format\":%d}\n", format)); err != nil {
		return err
	}
	if err := s.update(ctx, map[string][]byte{reportPage(r.ID): html, reportData(r.ID): data}); err != nil {
		return err
	}
	return s.update(ctx, map[string][]byte{recordFile(r.ID): append(line, '\n')})
}

// renderReport returns a run's page and its JSON, for a folder from which top leads to the top of the site.
// The page has the colours that the site of these records gives to the targets.
func renderReport(run analysis.Report, top, job string, records []record) (html, data []byte, err error) {
	pens := site.Pens(seq.Map(records, func(r record) site.PastRun { return r.pastRun(false) }))
	var htmlText, dataText bytes.Buffer
	err = errors.Join(page.PublishedHTML(&htmlText, run, page.Published{Site: top + frontPage, Data: "report.json", Job: job, Pens: pens}), page.JSON(&dataText, run))
	return htmlText.Bytes(), dataText.Bytes(), err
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
		pages, err := s.site(ctx, records)
		if err != nil {
			return err
		}
		months, err := encodeMonths(records, stale)
		if err != nil {
			return err
		}
		maps.Copy(pages, months)
		if err := s.update(ctx, pages); err != nil {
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
		return nil, fmt.Errorf("the store does not list what was just written to %s/: a history needs a store that lists a file as soon as it is written", recordsFolder)
	}
	runs, newest := make([]site.PastRun, len(records)), record{}
	for i, r := range records {
		runs[i] = r.pastRun(s.postdated(r))
		if !runs[i].Postdated {
			newest = r
		}
	}
	pages, err := site.Render(runs)
	if err != nil || newest.ID == "" {
		return pages, err
	}
	latest, err := s.readReport(ctx, newest.ID)
	if err != nil {
		return nil, err
	}
	html, data, err := renderReport(latest, "../", newest.Link, records)
	pages[latestIndex], pages[latestPage], pages[latestData] = html, html, data
	return pages, err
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

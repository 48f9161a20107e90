package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/site"
)

// record is what the site needs of a run.
type record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Link   string `json:"link,omitzero"`
	// Workloads describes the load of each fingerprint.
	Workloads map[string]string `json:"workloads,omitempty"`
	trend.Digest
}

func recordOf(e Entry) record {
	r := record{Format: format, ID: idOf(e.Report), Link: e.Link, Workloads: map[string]string{}, Digest: trend.DigestOf(e.Report)}
	for _, res := range e.Report.Results {
		// The fullest description stands, since a target that bench did not start has no limits.
		if text := strings.Join(page.Workload(res), " · "); len(text) > len(r.Workloads[res.Fingerprint]) {
			r.Workloads[res.Fingerprint] = text
		}
	}
	return r
}

func oldestFirst(a, b record) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
}

func (r record) whole() bool {
	return recordName.MatchString(r.ID+".json") && !r.Started.IsZero() && len(r.Results) > 0
}

func (r record) pastRun(postdated bool) site.PastRun {
	return site.PastRun{Digest: r.Digest, Page: reportPage(r.ID), Data: reportData(r.ID), Link: r.Link, Workloads: r.Workloads, Postdated: postdated}
}

// clockSkew is how far the clock of the machine that measured may be ahead of this one's.
const clockSkew = 5 * time.Minute

// postdated reports whether a run is dated in the future, so that its place among the others is not known.
func (s *Store) postdated(r record) bool { return r.Started.After(s.now().Add(clockSkew)) }

// addCPUModels completes the records of earlier releases from their reports. It marks
// their months as stale, so that those keep the models and no report is read twice.
func (s *Store) addCPUModels(ctx context.Context, records []record, stale map[string]bool) error {
	completed, err := inParallel(ctx, records, func(ctx context.Context, r record) (bool, error) {
		if r.Results[0].CPUModels != nil {
			return false, nil
		}
		stored, err := s.readReport(ctx, r.ID)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
			return false, nil // the models stay unknown
		}
		// A record has its report's results, in their order.
		results := trend.DigestOf(stored).Results
		if err != nil || len(results) != len(r.Results) {
			return false, err
		}
		for i := range results {
			r.Results[i].CPUModels = results[i].CPUModels
		}
		return true, nil
	})
	for i, r := range records {
		if completed[i] {
			stale[monthFile(r.ID)] = true
		}
	}
	return err
}

type month struct {
	Format int      `json:"format"`
	Runs   []record `json:"runs"`
}

// load returns every run, oldest first, and the names of the months' files that lack some.
func (s *Store) load(ctx context.Context) (records []record, stale map[string]bool, err error) {
	known, err := s.readMonths(ctx)
	if err != nil {
		return nil, nil, err
	}
	ids, err := s.listRuns(ctx)
	if err != nil {
		return nil, nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return known[id].ID != "" })
	records, err = inParallel(ctx, ids, s.readRecord)
	if err != nil {
		return nil, nil, err
	}
	stale = map[string]bool{}
	for _, id := range ids {
		stale[monthFile(id)] = true
	}
	records = slices.AppendSeq(records, maps.Values(known))
	slices.SortFunc(records, oldestFirst)
	return records, stale, nil
}

func (s *Store) readRecord(ctx context.Context, id string) (record, error) {
	data, err := s.files.read(ctx, recordFile(id))
	if err != nil {
		return record{}, err
	}
	r, err := decode(recordFile(id), data, format, func(r record) int { return r.Format })
	if err == nil && (r.ID != id || !r.whole()) {
		err = fmt.Errorf("%s %w: it does not describe that run", recordFile(id), errDamaged)
	}
	if errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; publish %s again to mend it, or delete the record to drop the run", err, reportData(id))
	}
	return r, err
}

// readMonths passes over a damaged file, such as one that git merged, since the records hold the same.
func (s *Store) readMonths(ctx context.Context) (map[string]record, error) {
	names, err := s.files.list(ctx, monthsFolder)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !monthName.MatchString(name) })
	months, err := inParallel(ctx, names, func(ctx context.Context, name string) (month, error) {
		name = monthsFolder + "/" + name
		data, err := s.files.read(ctx, name)
		if err != nil {
			return month{}, err
		}
		m, err := decode(name, data, format, func(m month) int { return m.Format })
		if errors.Is(err, errDamaged) {
			return month{}, nil
		}
		return m, err
	})
	known := map[string]record{}
	for _, m := range months {
		for _, r := range seq.Filter(m.Runs, record.whole) {
			known[r.ID] = r
		}
	}
	return known, err
}

// encodeMonths gives each run a line, so that a new one is a small change to git.
func encodeMonths(records []record, wanted map[string]bool) (map[string][]byte, error) {
	lines := map[string][][]byte{}
	for _, r := range records {
		if name := monthFile(r.ID); wanted[name] {
			line, err := json.Marshal(r)
			if err != nil {
				return nil, err
			}
			lines[name] = append(lines[name], line)
		}
	}
	texts := map[string][]byte{}
	for name, runs := range lines {
		texts[name] = fmt.Appendf(nil, "{\"format\":%d,\"runs\":[\n%s\n]}\n", format, bytes.Join(runs, []byte(",\n")))
	}
	return texts, nil
}

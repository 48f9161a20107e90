package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/site"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// format is the version of the stored files, and of where they are kept.
const format = 1

const (
	markerFile = "history.json"
	frontPage  = "index.html"
	// noJekyll makes GitHub Pages serve the files as they are.
	noJekyll   = ".nojekyll"
	runsFolder = "runs"
	// recordsFolder is the truth: a run is in the history once its record is.
	recordsFolder = "records"
	// monthsFolder repeats the records by month, so that few reads get them all.
	monthsFolder = "months"
)

// The copies of the newest run's report.
const (
	latestIndex = "latest/index.html"
	latestPage  = "latest/report.html"
	latestData  = "latest/report.json"
)

var (
	recordName = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d{6}Z-[0-9a-f]{8}\.json$`)
	monthName  = regexp.MustCompile(`^\d{4}-\d\d\.json$`)

	errDamaged = errors.New("is damaged")
)

func reportPage(id string) string { return runsFolder + "/" + id + "/report.html" }
func reportData(id string) string { return runsFolder + "/" + id + "/report.json" }
func recordFile(id string) string { return recordsFolder + "/" + id + ".json" }
func monthFile(id string) string  { return monthsFolder + "/" + id[:len("2006-01")] + ".json" }

// idOf knows a run by its start, or those that it gathers, and by what it ran. Figures are left out, so
// that a later analysis of the same run does not enter as another.
func idOf(r analysis.Report) string {
	var names []string
	for _, res := range r.Results {
		names = append(names, fmt.Sprintf("%q", []string{res.Target, res.Profile, res.Suite, res.Scenario, res.Limits}))
	}
	slices.Sort(names)
	for _, run := range compare.GatheredRuns(r.Results) {
		names = append(names, fmt.Sprint(run.UnixNano()))
	}
	sum := sha256.Sum256(fmt.Append(nil, r.Started.UnixNano(), strings.Join(names, "")))
	return fmt.Sprintf("%s-%x", compare.LastStarted(r).UTC().Format("2006-01-02T150405Z"), sum[:4])
}

// checkFormat judges the version that a file states.
func checkFormat(name string, version, known int) error {
	switch {
	case version > known:
		return fmt.Errorf("%s has format %d, and this bench knows only %d: upgrade bench", name, version, known)
	case version < 1:
		return fmt.Errorf("%s %w: it states no format", name, errDamaged)
	}
	return nil
}

// decode reads a stored file. A newer format is named as such even if it does not fit into T.
func decode[T any](name string, data []byte, known int, version func(T) int) (T, error) {
	var value T
	err := json.Unmarshal(data, &value)
	if err != nil && version(value) <= known {
		return value, fmt.Errorf("%s %w: %w", name, errDamaged, err)
	}
	return value, checkFormat(name, version(value), known)
}

type marker struct {
	Format int `json:"format"`
}

// checkLayout refuses a place that publishing would do harm in. It reads in the
// reverse of the order of writing, so that another writer cannot mislead it.
func (s *Store) checkLayout(ctx context.Context) error {
	page, err := s.readIfThere(ctx, frontPage)
	if err != nil {
		return err
	}
	data, err := s.readIfThere(ctx, markerFile)
	switch {
	case err != nil:
		return err
	case data == nil && page != nil:
		return fmt.Errorf("it has an %s and no %s: give the history a folder or prefix of its own, or restore that file", frontPage, markerFile)
	case data == nil:
		return nil
	}
	if _, err := decode(markerFile, data, format, func(m marker) int { return m.Format }); err != nil || page == nil {
		return err
	}
	ids, err := s.listRuns(ctx)
	if err == nil && len(ids) == 0 {
		err = fmt.Errorf("it has a site and nothing in %s/, so it is incomplete: restore that folder", recordsFolder)
	}
	return err
}

func (s *Store) listRuns(ctx context.Context) ([]string, error) {
	names, err := s.files.list(ctx, recordsFolder)
	var ids []string
	for _, name := range names {
		if recordName.MatchString(name) {
			ids = append(ids, strings.TrimSuffix(name, ".json"))
		}
	}
	return ids, err
}

// readReport returns a run's report, without what an earlier release published and this one would not.
func (s *Store) readReport(ctx context.Context, id string) (analysis.Report, error) {
	data, err := s.files.read(ctx, reportData(id))
	if err != nil {
		return analysis.Report{}, err
	}
	r, err := decode(reportData(id), data, analysis.Schema, func(r analysis.Report) int { return r.Schema })
	return publishable(r, s.secrets), err
}

// monthStart also takes a file that git merged.
var monthStart = regexp.MustCompile(`^(\{\s*"format":|<<<<<<< )`)

// isOurs reports whether bench wrote the text that a history holds under a name that bench writes.
func isOurs(name string, text []byte) bool {
	switch folder := path.Dir(name); {
	case folder == recordsFolder || path.Dir(folder) == runsFolder:
		return true // no one else's file is named after a run, and a damaged one must be mended
	case folder == monthsFolder:
		return monthStart.Match(text)
	}
	return store.IsRendered(text)
}

// checkRoom refuses a run, before any of it is written, if it would overwrite what bench did not make.
func (s *Store) checkRoom(ctx context.Context, r record) error {
	pages, err := site.Render([]site.PastRun{r.pastRun(false)})
	if err != nil {
		return err
	}
	names := slices.AppendSeq([]string{reportPage(r.ID), reportData(r.ID), recordFile(r.ID), monthFile(r.ID), latestIndex, latestPage, latestData}, maps.Keys(pages))
	texts, err := s.readAll(ctx, names)
	if err != nil {
		return err
	}
	// The marker is written first and read last, so that another writer cannot mislead this one.
	marker, err := s.readIfThere(ctx, markerFile)
	if err != nil {
		return err
	}
	return s.refuseForeign(names, func(name string) bool { return texts[name] != nil && (marker == nil || !isOurs(name, texts[name])) })
}

// refuseForeign names each of the files that is foreign, or that lies behind a link or a mount.
func (s *Store) refuseForeign(names []string, isForeign func(name string) bool) error {
	refusals := map[string]error{}
	for _, name := range names {
		err := s.files.checkPath(name)
		if err == nil && isForeign(name) {
			err = fmt.Errorf("%s is in the way, and %w", name, store.ErrForeign)
		}
		if err != nil {
			refusals[err.Error()] = err // one link may be in the way of many
		}
	}
	return errors.Join(seq.Map(slices.Sorted(maps.Keys(refusals)), func(text string) error { return refusals[text] })...)
}

// readAll returns nil for each file that is absent.
func (s *Store) readAll(ctx context.Context, names []string) (map[string][]byte, error) {
	texts, err := inParallel(ctx, names, s.readIfThere)
	byName := map[string][]byte{}
	for i, name := range names {
		byName[name] = texts[i]
	}
	return byName, err
}

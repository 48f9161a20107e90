package history

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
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

// idOf knows a run by its start and by what it ran. Figures are left out, so
// that a later analysis of the same run does not enter as another.
func idOf(r analysis.Report) string {
	var names []string
	for _, res := range r.Results {
		names = append(names, fmt.Sprintf("%q", []string{res.Target, res.Profile, res.Suite, res.Scenario, res.Limits}))
	}
	slices.Sort(names)
	sum := sha256.Sum256(fmt.Append(nil, r.Started.UnixNano(), strings.Join(names, "")))
	return fmt.Sprintf("%s-%x", r.Started.UTC().Format("2006-01-02T150405Z"), sum[:4])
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

package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/site"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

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
	texts := make([][]byte, len(names))
	err := inParallel(ctx, names, func(ctx context.Context, i int, name string) (err error) {
		texts[i], err = s.readIfThere(ctx, name)
		return err
	})
	byName := map[string][]byte{}
	for i, name := range names {
		byName[name] = texts[i]
	}
	return byName, err
}

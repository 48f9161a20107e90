package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Open reads every turn of a run, in the order in which they ran, with every window and sample.
func Open(dir string) ([]Turn, error) {
	dirs, err := turnDirs(dir)
	if err != nil {
		return nil, err
	}
	var turns []Turn
	err = visitAll(dirs, readTurn, func(turn Turn) { turns = append(turns, turn) })
	return turns, err
}

// Each is Open in bounded memory: one turn at a time, with a long load condensed and its samples thinned out.
func Each(dir string, visit func(Turn)) error {
	dirs, err := turnDirs(dir)
	if err != nil {
		return err
	}
	return visitAll(dirs, readCondensed, visit)
}

// EachNew is Each for the turns that were begun since it was last called.
func (s *Store) EachNew(visit func(Turn)) error {
	dirs := s.unread
	s.unread = nil
	return visitAll(dirs, readCondensed, visit)
}

func visitAll(dirs []string, read func(string) (Turn, error), visit func(Turn)) error {
	for _, dir := range dirs {
		turn, err := read(dir)
		if err != nil {
			return err
		}
		visit(turn)
	}
	return nil
}

func readManifest(dir string) (manifest, error) {
	m, err := readJSON[manifest](filepath.Join(dir, manifestFile))
	switch {
	case err != nil:
		return m, fmt.Errorf("%s is not a results folder: %w", dir, err)
	case m.Format > Format:
		return m, fmt.Errorf("%s has results in format %d, and this bench reads up to %d: upgrade it", dir, m.Format, Format)
	case m.Format < 1:
		return m, fmt.Errorf("%s is not a results folder: its %s names no format", dir, manifestFile)
	}
	return m, nil
}

func turnDirs(dir string) ([]string, error) {
	if _, err := readManifest(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(dir, turnsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var dirs []string
	for _, entry := range entries {
		// A run that was cut off may have made a turn's folder and no more.
		path := filepath.Join(dir, turnsDir, entry.Name())
		if _, err := os.Stat(filepath.Join(path, turnFile)); entry.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			dirs = append(dirs, path)
		}
	}
	// By number, since 10000 sorts before 9999 as text.
	digits := func(path string) int { return strings.IndexByte(filepath.Base(path), '-') }
	slices.SortStableFunc(dirs, func(a, b string) int { return digits(a) - digits(b) })
	return dirs, nil
}

// loadsByFile returns each load of a turn that has windows, by the name of their file.
func loadsByFile(turn *Turn) map[string]*result.Load {
	loads := map[string]*result.Load{windowsFile: &turn.Ramp, holdFile: &turn.Hold}
	for i := range turn.LowerHolds {
		loads[lowerHoldFile(i)] = &turn.LowerHolds[i]
	}
	return loads
}

func readTurn(dir string) (Turn, error) {
	turn, err := readJSON[Turn](filepath.Join(dir, turnFile))
	if err != nil {
		return turn, err
	}
	for name, l := range loadsByFile(&turn) {
		err = errors.Join(err, readWindows(filepath.Join(dir, name), func(w result.Window) { l.Windows = append(l.Windows, w) }))
	}
	err = errors.Join(err, readSamples(dir, func(s Sample) { turn.Samples = append(turn.Samples, s) }))
	return turn, err
}

func readCondensed(dir string) (Turn, error) {
	turn, err := readJSON[Turn](filepath.Join(dir, turnFile))
	if err != nil {
		return turn, err
	}
	for name, l := range loadsByFile(&turn) {
		var windows Condenser
		err = errors.Join(err, readWindows(filepath.Join(dir, name), windows.Add))
		windows.Fill(l)
	}
	var thinner SampleThinner
	err = errors.Join(err, readSamples(dir, thinner.Add))
	turn.Samples = thinner.Samples()
	return turn, err
}

func readSamples(dir string, visit func(Sample)) error {
	return readLines(filepath.Join(dir, samplesFile), func(s Sample) error {
		visit(s)
		return nil
	})
}

func readWindows(path string, visit func(result.Window)) error {
	next := 0
	return readLines(path, func(w result.Window) error {
		if w.Index != next {
			return fmt.Errorf("window %d stands where window %d belongs", w.Index, next)
		}
		next++
		visit(w)
		return nil
	})
}

// readLines takes a missing file as empty, and leaves out a last line that was cut off.
func readLines[T any](path string, visit func(T) error) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	for line := 1; ; line++ {
		var record T
		err := decoder.Decode(&record)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("read %s, line %d: %w", path, line, err)
		}
	}
}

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
func Open(dir string) (turns []Turn, err error) {
	dirs, err := turnDirs(dir)
	if err != nil {
		return nil, err
	}
	err = (&reader{whole: true}).each(dirs, func(turn Turn) { turns = append(turns, turn) })
	return turns, err
}

// Each is Open in bounded memory: one turn at a time, with a long load condensed and its samples thinned out.
func Each(dir string, visit func(Turn)) error {
	dirs, err := turnDirs(dir)
	if err != nil {
		return err
	}
	return new(reader).each(dirs, visit)
}

// EachNew is Each for the turns that were begun since it was last called.
func (s *Store) EachNew(visit func(Turn)) error {
	dirs := s.unread
	s.unread = nil
	return new(reader).each(dirs, visit)
}

// reader reads the turns of one run, in order.
type reader struct {
	// whole keeps every window and sample.
	whole   bool
	format1 format1Reader
}

func (r *reader) each(dirs []string, visit func(Turn)) error {
	for _, dir := range dirs {
		turn, err := r.turn(dir)
		if err == nil {
			turn.Samples, err = r.samples(dir)
		}
		if err == nil && turn.Sampling != nil {
			err = turn.Sampling.read(dir)
		}
		for i := range turn.Stages {
			err = errors.Join(err, r.windows(filepath.Join(dir, windowsFileOf(turn.Stages, i)), &turn.Stages[i]))
		}
		if err != nil {
			return err
		}
		visit(turn)
	}
	return nil
}

// turn reads all of a turn but its windows and samples.
func (r *reader) turn(dir string) (Turn, error) {
	path := filepath.Join(dir, turnFile)
	switch turn, err := readJSON[Turn](path); {
	case err != nil:
		return turn, err
	case turn.Format == 0:
		return r.format1.read(path)
	case turn.Format > Format:
		return turn, fmt.Errorf("%s is in format %d, and this bench reads up to %d: upgrade it", path, turn.Format, Format)
	default:
		return turn, nil
	}
}

func (r *reader) windows(path string, s *Stage) error {
	windows := Condenser{whole: r.whole}
	err := readWindows(path, windows.Add)
	// The first format kept a light load's counts in its turn, and no file.
	if s.Windows == nil {
		windows.Fill(&s.Load)
	}
	return err
}

func (r *reader) samples(dir string) (all []Sample, err error) {
	var thinner SampleThinner
	err = readLines(filepath.Join(dir, samplesFile), func(s Sample) error {
		if r.whole {
			all = append(all, s)
		} else {
			thinner.Add(s)
		}
		return nil
	})
	return append(all, thinner.Samples()...), err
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

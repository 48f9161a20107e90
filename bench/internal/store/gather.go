package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// gatherPatience lets another report in the same folder finish.
const gatherPatience = time.Minute

// Gather makes dir a run that holds a copy of every turn of the given runs, once, even if several hold it. It stays so until the store is closed.
func Gather(dir string, runs ...string) (*Store, error) {
	sources, err := sourcesOf(dir, runs)
	if err != nil {
		return nil, err
	}
	var turns []string
	for _, source := range sources {
		more, err := turnDirs(source.path)
		if err != nil {
			return nil, err
		}
		turns = append(turns, more...)
	}
	names := namesOf(sources)
	if slices.Equal(names, []string{"."}) {
		return lock(dir, gatherPatience)
	} else if slices.Contains(names, ".") {
		return nil, fmt.Errorf("%s is one of the runs, so it cannot also hold the report of all: choose another folder for that", dir)
	}
	store, err := create(dir, targetsOf(turns), names, gatherPatience)
	if err != nil {
		return nil, err
	}
	type identity struct {
		instance, target, scenario string
		started                    int64
	}
	copied := map[identity]bool{}
	for _, from := range turns {
		turn, err := new(reader).turn(from)
		id := identity{instance: turn.Instance, target: turn.Target, started: turn.Started.UnixNano()}
		if turn.Scenario != nil {
			id.scenario = turn.Scenario.Definition.Name
		}
		if err == nil && (!copied[id] || turn.Instance == "") {
			copied[id] = true
			err = os.CopyFS(store.nextTurnDir(turn), os.DirFS(from))
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("copy %s: %w", from, err), store.Close())
		}
	}
	return store, nil
}

// HoldsOtherRuns reports whether dir holds a run that Gather did not make from just these, which need not exist any more.
func HoldsOtherRuns(dir string, runs ...string) bool {
	held, manifestErr := readManifest(dir)
	sources, err := sourcesOf(dir, runs)
	names := namesOf(sources)
	return manifestErr == nil && err == nil && !slices.Equal(names, []string{"."}) && !slices.Equal(names, held.Sources)
}

// source is a run to gather. Its name is relative to the folder of the copies.
type source struct{ path, name string }

// sourcesOf lists each run once. It follows links, so that one folder under two names is seen to be one.
func sourcesOf(dir string, runs []string) (sources []source, err error) {
	if dir, err = resolve(dir); err != nil {
		return nil, err
	}
	for _, run := range runs {
		resolved, err := resolve(run)
		if err != nil {
			return nil, err
		}
		if inside, _ := filepath.Rel(filepath.Join(resolved, turnsDir), dir); filepath.IsLocal(inside) {
			return nil, fmt.Errorf("%s lies among the turns of %s, so it cannot hold their report: choose another folder for that", dir, run)
		}
		name, err := filepath.Rel(dir, resolved)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(namesOf(sources), name) {
			sources = append(sources, source{run, name})
		}
	}
	return sources, nil
}

func namesOf(sources []source) (names []string) {
	for _, s := range sources {
		names = append(names, s.name)
	}
	return names
}

// resolve follows the links in as much of path as exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		resolved, err = resolve(parent)
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

// holdsOnlyCopies reports whether dir was made by Gather, and each of its turns is still, byte for byte, in one of the runs.
func holdsOnlyCopies(dir string) bool {
	own, manifestErr := readManifest(dir)
	copies, turnsErr := os.ReadDir(filepath.Join(dir, turnsDir))
	dir, err := resolve(dir)
	if errors.Join(manifestErr, turnsErr, err) != nil || len(own.Sources) == 0 {
		return false
	}
	originals := map[string]bool{}
	for _, source := range own.Sources {
		run := filepath.Join(dir, source)
		turns, _ := turnDirs(run) // a run that is gone has no originals
		if sameFolder(filepath.Join(run, turnsDir), filepath.Join(dir, turnsDir)) {
			return false
		}
		for _, turn := range turns {
			if digest, err := digestOf(turn); err == nil {
				originals[digest] = true
			}
		}
	}
	return !slices.ContainsFunc(copies, func(entry fs.DirEntry) bool {
		digest, err := digestOf(filepath.Join(dir, turnsDir, entry.Name()))
		return err != nil || !originals[digest]
	})
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// digestOf covers the names and contents of all that is in dir. A link is an error, since it may lead to the copy.
func digestOf(dir string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %t\n", path[len(dir):], entry.IsDir())
		if entry.IsDir() {
			return nil
		} else if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file", path)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(sum, file)
		fmt.Fprintln(sum, size)
		return err
	})
	return string(sum.Sum(nil)), err
}

package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Format is the version of the files that this release writes.
const Format = 2

// The names in a run's folder.
const (
	manifestFile = "run.json"
	progressFile = "progress.json"
	htmlFile     = "report.html"
	jsonFile     = "report.json"
	markdownFile = "report.md"
	lockFile     = ".lock"
	turnsDir     = "turns"
	targetsDir   = "targets"
	earlierDir   = "earlier"
)

// The names in a turn's folder.
const (
	turnFile    = "turn.json"
	windowsFile = "windows.ndjson"
	samplesFile = "samples.ndjson"
	configDir   = "config"
)

const (
	dirMode  = 0o755
	fileMode = 0o644
)

type manifest struct {
	Format  int       `json:"format"`
	Started time.Time `json:"started"`
	// Sources is set in a folder that holds only copies. It names the runs
	// that they are of, relative to the folder.
	Sources []string `json:"sources,omitzero"`
}

// HTMLPath returns where the page of a run's folder goes.
func HTMLPath(dir string) string { return filepath.Join(dir, htmlFile) }

// JSONPath returns where the figures of a run's folder go.
func JSONPath(dir string) string { return filepath.Join(dir, jsonFile) }

// MarkdownPath returns where the text for a pull request goes. Only a run with a bisection, or a pair that was asked for, has one.
func MarkdownPath(dir string) string { return filepath.Join(dir, markdownFile) }

// PinnedJSONPath returns where a copy of the figures goes that no other report
// in dir replaces, since it is named after their text.
func PinnedJSONPath(dir string, text []byte) string {
	return filepath.Join(dir, fmt.Sprintf("report-%.8x.json", sha256.Sum256(text)))
}

var plainName = regexp.MustCompile(`^[\w][\w.-]{0,99}$`)

// fileName cuts down a name that is not safe for a file, and tells it from others by its digest.
func fileName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return fmt.Sprintf("%.40s-%.4x", unsafeInName.ReplaceAllString(name, "_"), sha256.Sum256([]byte(name)))
}

// TargetPath returns where one target's part of the figures goes.
func TargetPath(dir, target string) string {
	return filepath.Join(dir, targetsDir, fileName(target)+".json")
}

// Subfolder returns the folder in dir for a run with a name. It keeps clear of any run in dir itself.
func Subfolder(dir, name string) string {
	if slices.Contains([]string{turnsDir, targetsDir, earlierDir, manifestFile, progressFile, htmlFile, jsonFile, markdownFile}, name) {
		name += "-run"
	}
	return filepath.Join(dir, fileName(name))
}

// targetsOf returns the targets of the turns in the given folders.
func targetsOf(turns []string) (targets []string) {
	for _, dir := range turns {
		// A turn that cannot be read has had no report.
		if turn, err := new(reader).turn(dir); err == nil && !slices.Contains(targets, turn.Target) {
			targets = append(targets, turn.Target)
		}
	}
	return targets
}

// Store is a run's folder, open for writing.
type Store struct {
	dir   string
	lock  *flock.Flock
	turns int
	// unread holds the folders that EachNew has yet to read.
	unread []string
}

// Create begins a run of the targets in dir, unless CheckFolder refuses it. A run that is
// already there moves to a folder under dir/earlier, and one that is still being written is an error.
func Create(dir string, targets ...string) (*Store, error) { return create(dir, targets, nil, 0) }

func create(dir string, targets, sources []string, patience time.Duration) (*Store, error) {
	// A folder that is refused gets no lock file. One that has it may be changing, so only the second check counts.
	if err := CheckFolder(dir, targets...); err != nil && !isPlainFile(filepath.Join(dir, lockFile)) {
		return nil, err
	}
	s, err := lock(dir, patience)
	if err != nil {
		return nil, err
	}
	if err = CheckFolder(dir, targets...); err == nil {
		err = s.clear()
	}
	if err == nil {
		err = writeJSON(filepath.Join(dir, manifestFile), manifest{Format, time.Now().UTC(), sources})
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Resume goes on with the run in dir, unless CheckFolder refuses it. EachNew then begins with the turns that are there.
func Resume(dir string) (*Store, error) {
	s, err := lock(dir, 0)
	if err != nil {
		return nil, err
	}
	if err = CheckFolder(dir); err == nil {
		s.unread, err = turnDirs(dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if len(s.unread) > 0 {
		number, _, _ := strings.Cut(filepath.Base(s.unread[len(s.unread)-1]), "-")
		s.turns, _ = strconv.Atoi(number) // a folder of another name is in no turn's way
	}
	return s, nil
}

// lock waits up to patience for another writer to leave dir.
func lock(dir string, patience time.Duration) (*Store, error) {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, fmt.Errorf("make the results folder: %w", err)
	}
	s := &Store{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		switch locked, err := s.lock.TryLock(); {
		case err != nil:
			return nil, fmt.Errorf("lock the results folder: %w", err)
		case locked:
			return s, nil
		case !time.Now().Before(deadline):
			return nil, fmt.Errorf("another run is writing to %s: wait for it, or choose another folder", dir)
		}
	}
}

// runFiles names the files of the run in dir, relative to it. Each comes before what shows
// that it is bench's, so that a folder that is left half cleared can still be cleared.
func runFiles(dir string) (names []string) {
	turns, _ := turnDirs(dir) // there may be no run
	for _, target := range targetsOf(turns) {
		if CheckReport(dir, TargetPath(dir, target)) == nil {
			names = append(names, TargetPath("", target))
		}
	}
	if CheckMarkdown(dir) == nil {
		names = append(names, markdownFile)
	}
	return append(names, htmlFile, jsonFile, progressFile, turnsDir, manifestFile)
}

// clear makes room for a run. It deletes only copies whose originals still exist.
func (s *Store) clear() error {
	aside := ""
	disposable := holdsOnlyCopies(s.dir)
	for _, name := range runFiles(s.dir) {
		path := filepath.Join(s.dir, name)
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && disposable:
			err = tree.Remove(s.dir, name)
		case err == nil:
			if aside == "" {
				aside, err = s.makeAside(info.ModTime())
			}
			if err == nil {
				err = os.MkdirAll(filepath.Dir(filepath.Join(aside, name)), dirMode)
			}
			if err == nil {
				err = os.Rename(path, filepath.Join(aside, name))
			}
		}
		if err != nil {
			return fmt.Errorf("put the earlier run aside: %w", err)
		}
	}
	return nil
}

func (s *Store) makeAside(made time.Time) (string, error) {
	parent := filepath.Join(s.dir, earlierDir)
	if err := os.MkdirAll(parent, dirMode); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, made.UTC().Format("20060102T150405Z-"))
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, dirMode)
}

// Close lets another run use the folder.
func (s *Store) Close() error { return s.lock.Close() }

func writeJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = maybe.WriteFile(path, append(data, '\n'), fileMode)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

// SetProgress publishes progress to other processes. It is overwritten in
// place and never synced: a reader that catches it half written tries again.
func (s *Store) SetProgress(p result.Progress) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, progressFile), data, fileMode)
}

// ReadProgress returns the progress of the run in dir, and when it was written.
func ReadProgress(dir string) (result.Progress, time.Time, error) {
	path := filepath.Join(dir, progressFile)
	info, err := os.Stat(path)
	if err != nil {
		return result.Progress{}, time.Time{}, err
	}
	p, err := readJSON[result.Progress](path)
	return p, info.ModTime(), err
}

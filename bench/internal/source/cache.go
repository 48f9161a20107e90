//go:build linux

package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/tree"
)

const (
	// doneFile marks an entry as finished, and its time is that of the last use.
	doneFile     = "done"
	keepFor      = 14 * 24 * time.Hour
	lockInterval = 250 * time.Millisecond
)

var entryName = regexp.MustCompile(`^[\da-f]{32}$`)

// A recipe is all that decides what a build makes.
type recipe struct {
	// Content is a commit, or a download's checksum and name.
	Content, Arch string
	Files, Env    map[string]string `json:",omitempty"`
	Build         []string          `json:",omitempty"`
}

func (r recipe) name() string {
	text, _ := json.Marshal(r) // strings cannot fail
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// A cache is a folder with one entry for each recipe.
type cache string

// provide returns the folder of a recipe, which fill makes unless it is finished already.
func (c cache) provide(ctx context.Context, r recipe, fill func(dir string) error) (string, error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return "", err
	}
	// Several hosts may share a home folder.
	lock := flock.New(filepath.Join(string(c), "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return "", fmt.Errorf("lock the cache: %w", err)
	}
	entry := filepath.Join(string(c), r.name())
	dir, done := filepath.Join(entry, "source"), filepath.Join(entry, doneFile)
	finished := os.Chtimes(done, time.Now(), time.Now()) == nil
	if c.prune(); finished {
		return dir, nil
	}
	err := errors.Join(remove(entry), os.MkdirAll(dir, 0o755))
	if err == nil {
		err = fill(dir)
	}
	if err == nil {
		err = flush(dir)
	}
	if err == nil {
		err = os.WriteFile(done, nil, 0o644)
	}
	if err != nil {
		return "", errors.Join(err, remove(entry))
	}
	return dir, nil
}

// prune removes the entries that were interrupted or have long been unused.
func (c cache) prune() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		path := filepath.Join(string(c), entry.Name())
		done, err := os.Stat(filepath.Join(path, doneFile))
		if entryName.MatchString(entry.Name()) && (errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(done.ModTime()) > keepFor) {
			_ = remove(path) // the next run tries again
		}
	}
}

// remove takes the marker first, so that a removal that is cut short leaves nothing that looks finished.
func remove(entry string) error {
	if err := os.Remove(filepath.Join(entry, doneFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return tree.RemovePath(entry)
}

// flush keeps a crash from leaving a marker without its build, and the writing from disturbing a ramp.
func flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}

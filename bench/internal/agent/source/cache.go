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

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
)

const (
	// doneFile marks an entry as finished, and its time is that of the last use.
	doneFile     = "done"
	lockFile     = "lock"
	keepFor      = 14 * 24 * time.Hour
	lockInterval = 250 * time.Millisecond
)

var entryName = regexp.MustCompile(`^[\da-f]{32}$`)

// A recipe is all that decides what a build makes.
type recipe struct {
	// Content is a commit and any changes to it, or a download's checksum and name.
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

// lock is needed because several hosts may share a home folder.
func (c cache) lock(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(string(c), lockFile))
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return nil, errors.Join(fmt.Errorf("lock the cache: %w", err), lock.Close())
	}
	return lock, nil
}

// provide returns the folder of a recipe, which fill makes unless it is finished already.
func (c cache) provide(ctx context.Context, r recipe, fill func(*os.Root) error) (string, error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return "", err
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	entry := filepath.Join(string(c), r.name())
	dir, done := filepath.Join(entry, "source"), filepath.Join(entry, doneFile)
	finished := os.Chtimes(done, time.Now(), time.Now()) == nil
	c.prune()
	if finished {
		return dir, nil
	}
	if err := c.remove(r.name()); err != nil {
		return "", err
	}
	if err = build(dir, fill); err == nil {
		err = os.WriteFile(done, nil, 0o644)
	}
	if err != nil {
		return "", errors.Join(err, c.remove(r.name()))
	}
	return dir, nil
}

// prune removes the entries that were interrupted or have long been unused.
func (c cache) prune() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		done, err := os.Stat(filepath.Join(string(c), entry.Name(), doneFile))
		if entryName.MatchString(entry.Name()) && (errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(done.ModTime()) > keepFor) {
			_ = c.remove(entry.Name()) // the next run tries again
		}
	}
}

// remove takes the marker first, so that a removal that is cut short leaves nothing that looks finished.
func (c cache) remove(name string) error {
	if err := tree.Remove(string(c), filepath.Join(name, doneFile)); err != nil {
		return err
	}
	return tree.Remove(string(c), name)
}

// RemoveCache removes every entry of a cache. The folder goes too, unless it holds other files.
func RemoveCache(ctx context.Context, dir string) error {
	lock, err := cache(dir).lock(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entryName.MatchString(entry.Name()) {
			err = errors.Join(err, cache(dir).remove(entry.Name()))
		}
	}
	return errors.Join(err, tree.RemoveFolder(dir, lockFile))
}

// build has fill make a folder, and flushes it. That keeps a crash from leaving
// a marker without its build, and the writing from disturbing a ramp.
func build(dir string, fill func(*os.Root) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := fill(root); err != nil {
		return err
	}
	return host.Flush(root)
}

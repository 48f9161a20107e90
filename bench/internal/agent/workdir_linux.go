package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/rampbench/terraform-provider-bench/bench/internal/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/tree"
)

const (
	workdirPrefix = "bench-work-"
	// ownerFile is locked for as long as the agent that made its folder lives.
	ownerFile = ".bench-owner"
	// containersFile says that a folder's agent started containers, which outlive it, and names the target's image.
	// Asking the engine at every claim would slow the runs that have no use for it.
	containersFile = ".bench-containers"
	// networksFile lists the networks that the target may make, and that were not there before it.
	networksFile = ".bench-networks"
)

func (a *agent) makeWorkdir() (string, error) {
	dir, err := os.MkdirTemp("", workdirPrefix)
	if err != nil {
		return "", err
	}
	// The file gets its name only once it is locked, so that no sweep can take it in between.
	owner := flock.New(filepath.Join(dir, ownerFile+".new"))
	a.cleanups = append(a.cleanups, func() error { return errors.Join(freeWorkdir(context.WithoutCancel(a.ctx), dir), owner.Close()) })
	// Servers that start as root often go on as another user.
	return dir, errors.Join(owner.Lock(), os.Rename(owner.Path(), filepath.Join(dir, ownerFile)), os.Chmod(dir, 0o755))
}

func noteNetworks(ctx context.Context, workdir string, names []string) error {
	absent, err := container.AbsentNetworks(ctx, names)
	if err != nil || len(absent) == 0 {
		return err
	}
	return writeFile(workdir, networksFile, []byte(strings.Join(absent, "\n")), 0o644)
}

// readNote believes only this user's files: anyone can make a folder that looks like a workdir.
func readNote(dir, name string) string {
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err != nil || !isOwn(info) {
		return ""
	}
	text, _ := os.ReadFile(path) // it was there just now
	return string(text)
}

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

func ownsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && isOwn(info)
}

// regain lets this user read and remove what a container has written as another.
func regain(ctx context.Context, workdir string) error {
	if image := readNote(workdir, containersFile); image != "" {
		return container.Unlock(ctx, workdir, image)
	}
	return nil
}

// freeWorkdir removes a stopped program's networks and folder. The notes go
// last, so that the next claim finishes what is cut short.
func freeWorkdir(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	networksErr := container.RemoveNetworks(ctx, strings.Fields(readNote(dir, networksFile)))
	regainErr := regain(ctx, dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".bench-") {
			err = errors.Join(err, tree.RemovePath(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		return errors.Join(networksErr, regainErr, err)
	}
	return errors.Join(networksErr, os.RemoveAll(dir))
}

// sweepWorkdirs removes the containers and folders of this user's agents that were killed.
func sweepWorkdirs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	owners, _ := fs.Glob(os.DirFS(os.TempDir()), workdirPrefix+"*/"+ownerFile) // the pattern is valid
	for _, name := range owners {
		owner := flock.New(filepath.Join(os.TempDir(), name), flock.SetFlag(os.O_RDONLY))
		dir := filepath.Dir(owner.Path())
		// Another user could swap a folder of theirs for a link while it is being emptied.
		if !ownsFolder(dir) {
			continue
		}
		if dead, _ := owner.TryLock(); dead {
			// The folder stays for as long as its containers do, so that the next claim tries again.
			if _, err := os.Stat(filepath.Join(dir, containersFile)); err != nil || container.Sweep(ctx) == nil {
				_ = freeWorkdir(ctx, dir)
			}
		}
		_ = owner.Close()
	}
}

// fixtureCache lies beside the workdirs, since files are cloned only within one file system.
func fixtureCache() string {
	return filepath.Join(os.TempDir(), "bench-fixtures-"+strconv.Itoa(os.Geteuid()))
}

func makeFixtureCache() (string, error) {
	dir := fixtureCache()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if !ownsFolder(fixtureCache()) {
		return "", fmt.Errorf("%s is not a folder of this user's: remove it, or set TMPDIR", dir)
	}
	return dir, nil
}

func pruneFixtures() error {
	if !ownsFolder(fixtureCache()) {
		return nil
	}
	if err := fixture.Prune(fixtureCache()); err != nil {
		return err
	}
	return os.RemoveAll(fixtureCache())
}

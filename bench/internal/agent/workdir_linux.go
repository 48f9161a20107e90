package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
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

func makeWorkdir(r *role) (string, error) {
	dir, err := os.MkdirTemp(workRoot(), workdirPrefix)
	if err != nil {
		return "", err
	}
	// The file gets its name only once it is locked, so that no sweep can take it in between.
	owner := flock.New(filepath.Join(dir, ownerFile+".new"))
	r.onCleanUp(func() error { return errors.Join(freeWorkdir(context.Background(), dir), owner.Close()) })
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

// regainAccess lets this user read and remove what a container has written as another.
func regainAccess(ctx context.Context, workdir string) error {
	if err := tree.CheckFolder(filepath.Split(workdir)); err != nil {
		return err
	}
	if image := readNote(workdir, containersFile); image != "" {
		return container.Unlock(ctx, workdir, image)
	}
	return nil
}

// freeWorkdir removes a stopped program's networks and folder. The notes go
// last, so that the next claim finishes what is cut short.
func freeWorkdir(ctx context.Context, dir string) error {
	if err := tree.CheckFolder(filepath.Split(dir)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = os.Chmod(dir, 0o755) // the program may have closed it; what follows names what is still in the way
	networksErr := container.RemoveNetworks(ctx, strings.Fields(readNote(dir, networksFile)))
	regainErr := regainAccess(ctx, dir)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name != ownerFile && name != containersFile && name != networksFile {
			err = cmp.Or(err, tree.Remove(dir, name))
		}
	}
	if err != nil {
		return errors.Join(networksErr, regainErr, err)
	}
	return errors.Join(networksErr, tree.RemovePath(dir))
}

// sweepWorkdirs removes the containers and folders that this user's ended agents have left.
func sweepWorkdirs(ctx context.Context) (err error) {
	for _, root := range workRoots() {
		owners, _ := fs.Glob(os.DirFS(root), workdirPrefix+"*/"+ownerFile) // the pattern is valid
		for _, name := range owners {
			err = errors.Join(err, sweepWorkdir(ctx, filepath.Join(root, filepath.Dir(name))))
		}
	}
	return err
}

func sweepWorkdir(ctx context.Context, dir string) error {
	// Another user could swap a folder of theirs for a link while it is being emptied.
	if !ownsFolder(dir) {
		return nil
	}
	owner := flock.New(filepath.Join(dir, ownerFile), flock.SetFlag(os.O_RDONLY))
	defer owner.Close()
	if dead, _ := owner.TryLock(); !dead {
		return nil
	}
	// The folder stays for as long as its containers do, so that the next claim tries again.
	if _, err := os.Stat(filepath.Join(dir, containersFile)); err == nil {
		if err := container.Sweep(ctx); err != nil {
			return err
		}
	}
	return freeWorkdir(ctx, dir)
}

// fixtureCache lies beside the workdirs, since files are cloned only within one file system.
func fixtureCache(root string) string {
	return filepath.Join(root, "bench-fixtures-"+strconv.Itoa(os.Geteuid()))
}

func makeFixtureCache(root string) (string, error) {
	dir := fixtureCache(root)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if !ownsFolder(dir) {
		return "", fmt.Errorf("%s is not a folder of this user's: remove it, or set TMPDIR", dir)
	}
	return dir, nil
}

func pruneFixtures(ctx context.Context) (err error) {
	for _, root := range workRoots() {
		if dir := fixtureCache(root); ownsFolder(dir) {
			err = errors.Join(err, fixture.RemoveCache(ctx, dir))
		}
	}
	return err
}

// diskTemp is where systems whose /tmp is in memory keep temporary files on a disk.
const diskTemp = "/var/tmp"

// workRoots lists the folders that workRoot may have been, for any agent with this TMPDIR.
func workRoots() []string { return slices.Compact([]string{filepath.Clean(os.TempDir()), diskTemp}) }

// workRoot returns the folder for workdirs and fixtures.
func workRoot() string { return preferDisk(filepath.Clean(os.TempDir()), diskTemp) }

// preferDisk keeps out of memory where it can: files there count as the target's memory, and their speed is no disk's.
func preferDisk(temp, disk string) string {
	if !inMemory(temp) {
		return temp
	}
	// A file system that is mounted at the very folder which TMPDIR names is the user's choice.
	if mounted, _ := mountinfo.Mounted(temp); mounted && temp != "/tmp" && temp != "/dev/shm" {
		return temp
	}
	if inMemory(disk) || unix.Access(disk, unix.W_OK|unix.X_OK) != nil || runsPrograms(temp) && !runsPrograms(disk) {
		return temp
	}
	return disk
}

func inMemory(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && (uint32(stat.Type) == unix.TMPFS_MAGIC || uint32(stat.Type) == unix.RAMFS_MAGIC)
}

func runsPrograms(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && stat.Flags&unix.ST_NOEXEC == 0
}

// freeDisk returns the space that is left for a folder, which is 0 if it is missing.
func freeDisk(dir string) int64 {
	free, _ := host.FreeDisk(dir)
	return free
}

// fullDisk returns nil while the workdir's disk has room.
func (p *program) fullDisk() *FullDisk {
	if freeDisk(filepath.Dir(p.scope.Workdir)) >= LeastFreeDisk {
		return nil
	}
	written := diskUse(p.scope.Workdir, p.scope.AccessLog)
	if p.application != nil {
		written -= p.application.placedBytes.Load()
	}
	return &FullDisk{Free: p.free, Written: max(written, 0)}
}

// diskUse adds up the space that a folder's files take, but for one. What cannot be read counts as nothing.
func diskUse(dir, except string) (total int64) {
	counted := map[uint64]bool{}
	_ = tree.Walk(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if path != except && unix.Lstat(path, &stat) == nil && !counted[stat.Ino] {
			counted[stat.Ino], total = true, total+stat.Blocks*512
		}
		return nil
	})
	return total
}

package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
)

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
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0
	}
	if stat.Blocks == 0 { // a file system without a size
		return 1 << 40
	}
	return int64(float64(stat.Bavail) * float64(stat.Bsize))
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

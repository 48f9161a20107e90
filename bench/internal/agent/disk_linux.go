package agent

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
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
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && (uint32(fs.Type) == unix.TMPFS_MAGIC || uint32(fs.Type) == unix.RAMFS_MAGIC)
}

func runsPrograms(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Flags&unix.ST_NOEXEC == 0
}

//go:build linux

package sampler

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// maxOpenFiles keeps a target that loads code without end from using up the agent's descriptors.
const maxOpenFiles = 512

type fileID struct{ device, inode uint64 }

// A file holds code. It is opened as soon as it is mapped, since its process may be gone by Stop.
type file struct {
	name    string // all that a profile tells of it
	path    string // as its process sees it
	roots   []string
	content *os.File // nil if it cannot be read
}

// The code that is in no file.
var (
	kernel    = &file{name: store.KernelFile}
	vdso      = &file{name: "[vdso]"}
	anonymous = &file{name: "[anonymous]"}
	unknown   = &file{name: "[unknown]"}
)

// sharedMemory matches the names of anonymous memory that has an inode.
var sharedMemory = regexp.MustCompile(`^/(memfd:|dev/zero|anon_hugepage|SYSV)`)

// placeholder stands for the file's functions that have no name.
func (f *file) placeholder() string {
	if f.path == "" {
		return f.name
	}
	return "[" + f.name + "]"
}

func (f *file) isProgram() bool { return f.path != "" && !strings.Contains(f.name, ".so") }

// files are those that the processes have mapped.
type files struct {
	// roots are where to look once a process has exited: in the first process's root, and on the host.
	roots  []string
	byID   map[fileID]*file
	opened []*os.File
}

func newFiles(pids []int) *files {
	roots := []string{"/"}
	if len(pids) > 0 {
		roots = []string{rootOf(pids[0]), "/"}
	}
	return &files{roots: roots, byID: map[fileID]*file{}}
}

func rootOf(pid int) string { return fmt.Sprintf("/proc/%d/root", pid) }

func (all *files) find(pid int, r region) *file {
	if r.path == vdso.name {
		return vdso
	}
	if r.id.inode == 0 || !filepath.IsAbs(r.path) || sharedMemory.MatchString(r.path) {
		return anonymous
	}
	f := all.byID[r.id]
	if f == nil {
		path := strings.TrimSuffix(r.path, " (deleted)")
		f = &file{name: filepath.Base(path), path: path}
		all.byID[r.id] = f
	}
	if f.content == nil && len(all.opened) < maxOpenFiles {
		f.roots = append([]string{rootOf(pid)}, all.roots...)
		if f.content = all.open(pid, r); f.content != nil {
			all.opened = append(all.opened, f.content)
		}
	}
	return f
}

// open finds the very file that is mapped, whatever has its path by now.
func (all *files) open(pid int, r region) *os.File {
	// Only root may follow map_files. With it, exe is the only way to a deleted file.
	own := []string{fmt.Sprintf("/proc/%d/map_files/%x-%x", pid, r.start, r.end), filepath.Join(rootOf(pid), r.path), fmt.Sprintf("/proc/%d/exe", pid)}
	for _, path := range own {
		// On btrfs and overlayfs, a file and its mapping may name different devices.
		if content := openRegular(path, func(id fileID) bool { return id.inode == r.id.inode }); content != nil {
			return content
		}
	}
	for _, root := range all.roots {
		if content := openRegular(filepath.Join(root, r.path), func(id fileID) bool { return id == r.id }); content != nil {
			return content
		}
	}
	return nil
}

// openRegular returns nil for all but a wanted, regular file. It looks before it opens,
// since opening a FIFO blocks and opening a device can have effects.
func openRegular(path string, wanted func(fileID) bool) *os.File {
	handle, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(handle)
	var stat unix.Stat_t
	if unix.Fstat(handle, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size == 0 || !wanted(fileID{stat.Dev, stat.Ino}) {
		return nil
	}
	content, _ := os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", handle), os.O_RDONLY|unix.O_NONBLOCK, 0)
	return content
}

func (all *files) close() error {
	var errs []error
	for _, content := range all.opened {
		errs = append(errs, content.Close())
	}
	return errors.Join(errs...)
}

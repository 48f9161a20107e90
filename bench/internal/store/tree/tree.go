// Package tree removes and walks folders that bench made, and in which other
// programs have run. It never follows a link or enters a mount, since what lies
// behind either is the user's. It imports nothing of bench.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/moby/sys/mountinfo"
)

// Remove removes name, which is a path below top, and all that is in it, even
// where that is read-only. It removes what it can, and its error names what is left.
func Remove(top, name string) error {
	err := CheckFolder(top, filepath.Dir(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Join(top, filepath.Dir(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	return remove(root, filepath.Base(name))
}

// RemovePath is Remove for a path whose parent is trusted.
func RemovePath(path string) error { return Remove(filepath.Split(path)) }

// RemoveFolder removes the named entries of a folder, and then the folder unless it holds others.
func RemoveFolder(dir string, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, Remove(dir, name))
	}
	// Unlike os.Remove, this leaves a link to the folder alone.
	switch last := syscall.Rmdir(dir); {
	case last == nil, errors.Is(last, fs.ErrNotExist), errors.Is(last, fs.ErrExist), errors.Is(last, syscall.ENOTDIR), errors.Is(last, syscall.EBUSY):
		return err
	default:
		return errors.Join(err, fmt.Errorf("remove %s: %w", dir, last))
	}
}

// remove asks the kernel to remove a folder before it looks inside. A mount
// point is refused as busy, so only a plain folder is ever refused as not empty.
func remove(parent *os.Root, name string) error {
	path := filepath.Join(parent.Name(), name)
	err := parent.Remove(name)
	if errors.Is(err, fs.ErrExist) {
		if err := empty(parent, name); err != nil {
			return err
		}
		err = parent.Remove(name)
	}
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, syscall.EBUSY):
		return mountError(path)
	}
	return fmt.Errorf("remove %s: %w", path, errors.Unwrap(err))
}

// empty returns only the first failure, since a folder may hold thousands with one cause.
func empty(parent *os.Root, name string) (first error) {
	if info, err := parent.Lstat(name); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = parent.Chmod(name, 0o700) // what follows names what is still in the way
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return fmt.Errorf("in %s: %w", parent.Name(), err)
	}
	defer folder.Close()
	entries, first := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		err := remove(folder, entry.Name())
		if first == nil {
			first = err
		}
	}
	return first
}

func mountError(path string) error {
	return fmt.Errorf("%s is a mount point, so bench leaves it and what it holds alone: unmount it", path)
}

// CheckFolder returns an error unless each step from top down to name is a plain folder.
func CheckFolder(top, name string) error {
	if name == "." {
		return nil
	} else if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is not inside %s", name, top)
	}
	if err := CheckFolder(top, filepath.Dir(name)); err != nil {
		return err
	}
	path := filepath.Join(top, name)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is a link or a file, and bench changes nothing behind it", path)
	}
	mounted, err := mountinfo.Mounted(path)
	if mounted {
		return mountError(path)
	}
	return err
}

// Walk is filepath.WalkDir, without the mounts in dir and what they hold.
func Walk(dir string, visit fs.WalkDirFunc) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir || entry.Type()&fs.ModeSymlink != 0 {
			return visit(path, entry, err)
		}
		switch mounted, err := mountinfo.Mounted(path); {
		case !mounted:
			return visit(path, entry, err)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

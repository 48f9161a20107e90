//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
)

// Where the container of Unlock has this executable, and the folder.
const (
	unlockerPath = "/bench-unlock"
	unlockedPath = "/bench-workdir"
)

func init() {
	if len(os.Args) == 0 || os.Args[0] != unlockerPath {
		return
	}
	if err := openUp(unlockedPath); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// Unlock lets this user read and remove all that containers have written in a
// workdir, as whichever user. Where that takes root, this executable does it in
// a container that has nothing else of the host. Any image will do for that.
func Unlock(ctx context.Context, workdir, image string) error {
	if os.Geteuid() == 0 || !isLocked(workdir) {
		return nil
	}
	executable, exeErr := os.Executable()
	me, err := self()
	if err = errors.Join(exeErr, err); err == nil {
		// SELinux would keep the container from this executable, which is not for bench to relabel.
		_, err = docker.run(ctx, "run", "--rm", "--pull", "never", "--network", "none", "--user", "0:0", "--no-healthcheck", "--security-opt", withoutSELinux,
			"--label", ownerLabel+"="+me.String(), "--volume", executable+":"+unlockerPath+":ro", "--volume", workdir+":"+unlockedPath,
			"--entrypoint", unlockerPath, "--", image)
	}
	if err != nil {
		return fmt.Errorf("gain access to the files that the container wrote: %w", err)
	}
	return nil
}

func isLocked(dir string) bool {
	return errors.Is(tree.Walk(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			err = unix.Access(path, unix.R_OK|unix.W_OK|unix.X_OK)
		case entry.Type().IsRegular():
			err = unix.Access(path, unix.R_OK)
		}
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	}), fs.ErrPermission)
}

// openUp changes modes and not owners, which the target may depend on. It
// leaves alone what the folder's own user has, and stops at links and mounts.
func openUp(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	top, err := root.Stat(".")
	if err != nil {
		return err
	}
	user := func(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
	return tree.Walk(dir, func(path string, entry fs.DirEntry, err error) error {
		path = "." + strings.TrimPrefix(path, dir)
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case err != nil || user(info) == user(top):
		case info.IsDir():
			err = root.Chmod(path, 0o777)
		case info.Mode().IsRegular() && info.Mode()&0o044 != 0o044:
			err = root.Chmod(path, info.Mode().Perm()|0o044)
		}
		if errors.Is(err, fs.ErrNotExist) { // the target still runs
			return nil
		}
		return err
	})
}

package testparts

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

// Mount binds from onto to until the test ends. It needs root.
func Mount(t testing.TB, from, to string) {
	t.Helper()
	mount(t, from, to, "", syscall.MS_BIND, "")
}

// Tmpfs returns a folder at which an empty file system of that size is mounted until the test ends. It needs root.
func Tmpfs(t testing.TB, size int64) string {
	t.Helper()
	dir := t.TempDir()
	mount(t, "tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", size))
	return dir
}

func mount(t testing.TB, from, to, kind string, flags uintptr, options string) {
	t.Helper()
	Root(t)
	if err := syscall.Mount(from, to, kind, flags, options); err != nil {
		missing(t, "this test needs to mount: "+err.Error())
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(to, 0); err != nil {
			t.Errorf("unmount %s: %v", to, err)
		}
	})
}

// DiskDir returns a temporary folder that other users can use, and that is on a disk even where /tmp is not.
// As an agent's TMPDIR, it is where workdirs go.
func DiskDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "bench-test-")
	if err == nil {
		err = os.Chmod(dir, 0o777|os.ModeSticky)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

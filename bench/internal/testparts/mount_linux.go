package testparts

import (
	"syscall"
	"testing"
)

// Mount binds from onto to until the test ends. It needs root.
func Mount(t testing.TB, from, to string) {
	t.Helper()
	Root(t)
	if err := syscall.Mount(from, to, "", syscall.MS_BIND, ""); err != nil {
		missing(t, "this test needs a bind mount: "+err.Error())
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(to, 0); err != nil {
			t.Errorf("unmount %s: %v", to, err)
		}
	})
}

//go:build linux

package container

import "testing"

// Docker's profile refuses both programs' calls: personality with that flag, and unshare.
func testAllowSyscalls(t *testing.T) {
	for setting, want := range map[string][]string{
		"":                                 {"no setarch", "no unshare"},
		`allow_syscalls = ["personality"]`: {"no unshare"},
	} {
		s := start(t, block(t, setting+`
			image   = "base"
			command = ["sh", "-c", "exec 2>/dev/null; setarch -R sleep 0 || echo no setarch; unshare sleep 0 || echo no unshare; echo end; exec sleep 600"]`,
			nil), newScope(t))
		equal(t, printed(t, s), want)
	}
}

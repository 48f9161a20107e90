// Package testparts finds what a test needs from the machine. A missing part
// skips the test, except under CI, where a skip would hide lost coverage.
// With -short, as in make test-quick, every test that asks for a part is left out.
//
// It imports only the standard library.
package testparts

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of a program on PATH, in /usr/sbin or in the checkout's .tools/bin.
func Program(t testing.TB, name string) string {
	t.Helper()
	Slow(t, "it needs "+name)
	candidates := []string{name, filepath.Join("/usr/sbin", name)}
	if root, ok := checkout(); ok {
		// First, since set-up has checked this one, and links PATH's copy where that works.
		candidates = append([]string{filepath.Join(root, ".tools", "bin", name)}, candidates...)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name+" is not installed; `make test` sets it up")
	return ""
}

// Root ends the test unless it runs as root.
func Root(t testing.TB) {
	t.Helper()
	Slow(t, "it needs root")
	if os.Geteuid() != 0 {
		missing(t, "this test needs root")
	}
}

// Slow leaves the test out of make test-quick.
func Slow(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("not a quick test: " + why)
	}
}

func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason + " (CI is set, so the test may not be skipped)")
	}
	t.Skip(reason)
}

// startDir is the package's folder, taken before any test changes directory.
var startDir, _ = os.Getwd()

func checkout() (string, bool) {
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

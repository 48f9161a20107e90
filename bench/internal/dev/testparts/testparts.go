// Package testparts finds what a test needs from the machine. A missing part
// skips the test, except under CI, where a skip would hide lost coverage.
// With -short, as in make test-quick, every test that asks for a part is left out.
//
// It imports only the standard library.
package testparts

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Program returns the path that Find gives, or ends the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	Slow(t, "it needs "+name)
	path, err := Find(name)
	if err != nil {
		missing(t, err.Error())
	}
	return path
}

// Find returns the path of a program in the checkout's .tools/bin, on PATH or in /usr/sbin.
func Find(name string) (string, error) {
	candidates := []string{name, filepath.Join("/usr/sbin", name)}
	if root, ok := Checkout(); ok {
		// First, since set-up has checked this one, and links PATH's copy where that works.
		candidates = append([]string{filepath.Join(root, ".tools", "bin", name)}, candidates...)
	}
	return firstUsable(name, candidates)
}

func firstUsable(name string, candidates []string) (string, error) {
	problem := fmt.Errorf("%s is not installed; `go run ./bench/internal/dev/tools %[1]s` sets it up, as `make test` does", name)
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		if name == "chromium" {
			banner, _ := exec.Command(path, "--version").Output() // one that does not run fails its test
			if err := CheckChromium(string(banner)); err != nil {
				problem = fmt.Errorf("%s: %w", path, err)
				continue
			}
		}
		return path, nil
	}
	return "", problem
}

// CheckChromium refuses a Chromium whose --version says that it is a snap, as Ubuntu's is.
func CheckChromium(banner string) error {
	if slices.Contains(strings.Fields(banner), "snap") {
		return errors.New("this Chromium is a snap, which cannot open the pages that tests write to /tmp; put another Chromium or Chrome on PATH, under the name chromium")
	}
	return nil
}

// Root ends the test unless it runs as root.
func Root(t testing.TB) {
	t.Helper()
	Slow(t, "it needs root")
	if os.Geteuid() != 0 {
		missing(t, "this test needs root; put .ci/as-root before the command")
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

// Checkout returns the root of the checkout in which the program was started.
func Checkout() (string, bool) {
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

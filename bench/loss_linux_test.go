package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/refproxy"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// scripted declares a target that runs a script, and then is the reference proxy.
func scripted(name, script string) string {
	return fmt.Sprintf(`
target %q {
  process {
    command = ["sh", "-ec", %q, "sh", agent, %q, "-listen", listen.address, "-origins", join(",", origins[*].address)]
  }
}`, name, script+"\nexec \"$@\"", refproxy.Command)
}

// mountingTempDir gives agents a temporary folder of their own, and returns a function that unmounts all in it.
func mountingTempDir(t *testing.T) (unmount func()) {
	t.Helper()
	testparts.Root(t)
	need(t, "mount")
	temp := testparts.DiskDir(t)
	t.Setenv("TMPDIR", temp)
	unmount = func() {
		mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(temp))
		check(t, err)
		for _, m := range mounts {
			check(t, syscall.Unmount(m.Mountpoint, 0))
		}
	}
	t.Cleanup(unmount)
	return unmount
}

// usersFolder returns a folder with files of these names, and a function that checks that they are as they were.
func usersFolder(t *testing.T, names ...string) (dir string, wantIntact func()) {
	t.Helper()
	dir = t.TempDir()
	for _, name := range names {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("precious"), 0o644))
	}
	return dir, func() {
		t.Helper()
		if got := storedText(t, dir); got != strings.Repeat("precious", len(names)) {
			t.Fatalf("the user's folder now holds %q", got)
		}
	}
}

func wantWarning(t *testing.T, turn store.Turn, text string) {
	t.Helper()
	if turn.Ending != store.Completed || len(turn.Warnings) != 1 || !strings.Contains(turn.Warnings[0], text) {
		t.Errorf("%s is %s (%s), with warnings %q; want one with %q", turn.Target, turn.Ending, turn.Cause, turn.Warnings, text)
	}
}

func TestFolderMountedIntoAWorkdirIsKept(t *testing.T) {
	users, wantIntact := usersFolder(t, "a", "b")
	blocks := scripted("inside", "mkdir -p www/data; mount --bind "+users+" www/data") + scripted("over", "mount --bind "+users+" \"$PWD\"")
	first, next := trial{blocks: blocks}.options(t, "over", "inside"), trial{}.options(t, "reference")
	unmount := mountingTempDir(t)
	wantFigure(t, run(t, first)["inside"])
	wantIntact()
	for _, turn := range storedTurns(t, first.Dir) {
		wantWarning(t, turn, "is a mount point")
	}

	run(t, next)
	wantIntact()
	if warnings := storedTurns(t, next.Dir)[0].Warnings; len(warnings) > 0 {
		t.Errorf("the next run warns of what is not its own: %q", warnings)
	}
	// Destroy leaves the machine alone while another test has it.
	destroyUntil := func(done func(warnings string) bool) {
		t.Helper()
		for began := time.Now(); time.Since(began) < 10*time.Minute; {
			warnings, err := bench.Destroy(t.Context(), bench.Access{})
			check(t, err)
			if done(strings.Join(warnings, "\n")) {
				return
			}
		}
		t.Fatalf("destroy has left %v", temporary("bench-work-*"))
	}
	destroyUntil(func(warnings string) bool { return strings.Contains(warnings, "www/data is a mount point") })
	wantIntact()
	unmount()
	destroyUntil(func(string) bool { return len(temporary("bench-work-*")) == 0 })
}

func TestFailedPruneIsAWarning(t *testing.T) {
	users, wantIntact := usersFolder(t, "a")
	o := only(t, suiteOptions(t, "sound"), "list", "download")
	o.Prune = true
	mountingTempDir(t)
	entry := filepath.Join(os.TempDir(), "bench-fixtures-0", "fixture-1-"+strings.Repeat("0", 32))
	check(t, os.MkdirAll(entry, 0o700))
	check(t, syscall.Mount(users, entry, "", syscall.MS_BIND, ""))
	wantFigure(t, runSuite(t, o)["sound/download"])
	wantIntact()
	wantWarning(t, storedTurns(t, o.Dir)[1], "is a mount point")
	if left := temporary("bench-fixtures-0/fixture-*"); len(left) != 1 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestFailedTidyingOfATaskIsAWarning(t *testing.T) {
	o, users := only(t, suiteOptions(t, "sound"), "upload", "delete"), t.TempDir()
	// The task ends after its first run, whose output lands behind a mount.
	task := o.Suite.Scenarios[0].Task
	task.Reset.Remove, task.Check.Paths = []string{"uploads/*"}, []string{"absent"}
	mountingTempDir(t)
	results := runSuite(t, during(o, "upload", func() {
		uploads := filepath.Join(temporary("bench-work-*")[0], "var/data/uploads")
		check(t, os.Mkdir(uploads, 0o755))
		check(t, syscall.Mount(users, uploads, "", syscall.MS_BIND, ""))
	}))
	if r := results["sound/delete"]; !r.Measured() {
		t.Errorf("the next task is %s: %v", r.Status, r.Reasons)
	}
	for _, turn := range storedTurns(t, o.Dir) {
		wantWarning(t, turn, "uploads is a mount point")
	}
	_, err := os.Stat(filepath.Join(users, "new.bin"))
	check(t, err)
}

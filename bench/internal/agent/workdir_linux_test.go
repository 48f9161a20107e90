package agent

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func TestSweepTakesOnlyThisUsersDeadWorkdirs(t *testing.T) {
	testparts.Root(t)
	outside := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	living := newRole()
	alive, err := makeWorkdir(living)
	check(t, err)
	defer func() { check(t, living.cleanUp(t.Context())) }()
	named := func(name string) string { return filepath.Join(os.TempDir(), workdirPrefix+name) }
	for _, dir := range []string{named("dead"), named("foreign"), outside} {
		check(t, writeFile(dir, ownerFile, nil, 0o644))
	}
	check(t, errors.Join(
		os.Chown(named("foreign"), 65534, 65534), os.Symlink(outside, named("link")), os.Symlink(outside, filepath.Join(named("dead"), "link")),
	))

	check(t, sweepWorkdirs(t.Context()))
	for dir, kept := range map[string]bool{named("dead"): false, named("foreign"): true, named("link"): true, outside: true, alive: true} {
		if _, err := os.Stat(filepath.Join(dir, ownerFile)); (err == nil) != kept {
			t.Errorf("%s: %v, want it kept: %v", dir, err, kept)
		}
	}
}

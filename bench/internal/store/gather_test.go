package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func gather(dir string, runs ...string) error {
	store, err := Gather(dir, runs...)
	if err != nil {
		return err
	}
	return store.Close()
}

func TestGatherCopiesEachRunOnce(t *testing.T) {
	a, b, all := write(t, t.TempDir(), turnOf("a", 2), turnOf("b", 1)), write(t, t.TempDir(), turnOf("a", 3)), t.TempDir()
	for range 2 {
		check(t, gather(all, a, b, a))
	}
	wantTargets(t, all, "a", "b", "a")
	wantTargets(t, a, "a", "b")
	if n := len(open(t, all)[2].Stages[0].Windows); n != 3 {
		t.Errorf("the copy has %d windows, want 3", n)
	}
	if earlier := glob(t, all, earlierDir, "*"); len(earlier) > 0 {
		t.Errorf("mere copies were kept: %q", earlier)
	}
	wantError(t, gather(all, a, t.TempDir()), "not a results folder")
	wantTargets(t, all, "a", "b", "a")
}

func TestGatherKeepsTheLastCopy(t *testing.T) {
	older := write(t, filepath.Join(t.TempDir(), "older"), turnOf("old", 2))
	for name, lose := range map[string]func(run string){
		"deleted":                  func(run string) { check(t, os.RemoveAll(run)) },
		"emptied":                  func(run string) { check(t, os.RemoveAll(filepath.Join(run, turnsDir))) },
		"cut short":                func(run string) { check(t, os.Truncate(filepath.Join(run, turnsDir, "0001-old", windowsFile), 0)) },
		"replaced by an older run": func(run string) { check(t, os.RemoveAll(run), os.Rename(older, run)) },
		"measured again":           func(run string) { write(t, run, turnOf("again", 1)) },
	} {
		run, all := write(t, t.TempDir(), turnOf("old", 1)), t.TempDir()
		check(t, gather(all, run))
		lose(run)
		check(t, gather(all, write(t, t.TempDir(), turnOf("new", 1))))
		earlier := glob(t, all, earlierDir, "*")
		if len(earlier) != 1 {
			t.Fatalf("original %s: earlier runs are %q", name, earlier)
		}
		wantTargets(t, earlier[0], "old")
	}
}

func TestGatherIntoOneOfTheRuns(t *testing.T) {
	run, other := write(t, t.TempDir(), turnOf("a", 1)), write(t, t.TempDir(), turnOf("b", 1))
	names := []string{run}
	if link := filepath.Join(t.TempDir(), "latest"); os.Symlink(run, link) == nil {
		names = append(names, link)
	}
	for _, dir := range names {
		check(t, gather(dir, run))
		wantError(t, gather(dir, run, other), "one of the runs")
		wantTargets(t, run, "a")
	}
}

func TestGatherKeepsWhatWasAddedToACopy(t *testing.T) {
	for _, name := range []string{"notes.txt", filepath.Join("0001-a", "notes.txt")} {
		run, all := write(t, t.TempDir(), turnOf("a", 1)), t.TempDir()
		check(t, gather(all, run), os.WriteFile(filepath.Join(all, turnsDir, name), []byte("mine"), fileMode), gather(all, run))
		if kept := glob(t, all, earlierDir, "*", turnsDir, name); len(kept) != 1 {
			t.Errorf("%s is lost", name)
		}
	}
}

func TestGatherKeepsACopyThatItsOriginalLinksTo(t *testing.T) {
	run, all := write(t, t.TempDir(), turnOf("a", 1)), t.TempDir()
	check(t, gather(all, run), os.RemoveAll(filepath.Join(run, turnsDir)))
	link(t, filepath.Join(all, turnsDir), filepath.Join(run, turnsDir))
	check(t, gather(all, write(t, t.TempDir(), turnOf("b", 1))))
	if kept := glob(t, all, earlierDir, "*", turnsDir, "0001-a"); len(kept) != 1 {
		t.Error("the only copy is lost")
	}
}

func TestGatherWaitsForAnotherReport(t *testing.T) {
	a, b, all := write(t, t.TempDir(), turnOf("a", 1)), write(t, t.TempDir(), turnOf("b", 1)), t.TempDir()
	first, err := Gather(all, a)
	check(t, err)
	second := make(chan error)
	go func() { second <- gather(all, b) }()
	time.Sleep(100 * time.Millisecond)
	wantTargets(t, all, "a")
	check(t, errors.Join(first.Close(), <-second))
	wantTargets(t, all, "b")
}

func TestAFolderTellsWhoseRunsItHolds(t *testing.T) {
	a, b, all := write(t, t.TempDir(), turnOf("a", 1)), write(t, t.TempDir(), turnOf("b", 1)), t.TempDir()
	want := func(others bool, dir string, runs ...string) {
		t.Helper()
		if HoldsOtherRuns(dir, runs...) != others {
			t.Errorf("holding others than %q is not %t", runs, others)
		}
	}
	want(false, all, a)
	want(false, a, a)
	check(t, gather(all, a, b))
	want(false, all, a, b)
	want(true, all, a)
	check(t, os.RemoveAll(a))
	want(false, all, a, b)
	want(true, write(t, all, turnOf("measured here", 1)), a, b)
}

func TestARunIsNotGatheredIntoItsOwnTurns(t *testing.T) {
	run := write(t, t.TempDir(), turnOf("a", 1))
	if _, err := Gather(filepath.Join(run, "turns", "0001-a"), run); err == nil || !strings.Contains(err.Error(), "among the turns") {
		t.Errorf("got %v", err)
	}
}

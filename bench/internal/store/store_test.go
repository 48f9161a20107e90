package store

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// turnOf has one reply of i+1 milliseconds in window i.
func turnOf(target string, windows int) Turn {
	turn := Turn{Target: target, Round: 1, Started: start, Ending: Completed, Profile: &spec.Profile{}}
	turn.Stages = []Stage{{Plan: stage.OfProfile(*turn.Profile), Load: result.Load{Start: start}}}
	for i := range windows {
		turn.Stages[0].Windows = append(turn.Stages[0].Windows, result.Window{
			Index: i, Counts: result.Counts{Scheduled: 2, Sent: 2, OK: 1, Failed: map[result.Class]int64{result.Status: 1}, Statuses: map[int]int64{200: 1, 503: 1}},
			Latency: histogramOf(time.Duration(i+1) * time.Millisecond), Service: histogramOf(500 * time.Microsecond),
		})
	}
	return turn
}

func write(t *testing.T, dir string, turns ...Turn) string {
	t.Helper()
	store, err := Create(dir)
	check(t, err)
	for _, turn := range turns {
		w, err := store.Begin(turn)
		check(t, err)
		for i, s := range turn.Stages {
			check(t, w.AddWindows(turn.Stages[:i+1], s.Windows...))
		}
		check(t, w.AddSamples(turn.Samples...), w.Finish(&turn))
	}
	check(t, store.Close())
	return dir
}

func open(t *testing.T, dir string) []Turn {
	t.Helper()
	turns, err := Open(dir)
	check(t, err)
	return turns
}

func wantTargets(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, turn := range open(t, dir) {
		got = append(got, turn.Target)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(parts...))
	check(t, err)
	return matches
}

func fullTurn() Turn {
	turn := turnOf("a", 3)
	main := turn.Main()
	for i, plan := range []stage.Stage{main.Plan.Hold(2), main.Plan.Light(1, time.Second, 1), main.Plan.Hold(1)} {
		turn.Stages = append(turn.Stages, Stage{Plan: plan, Load: result.Load{Start: start.Add(time.Minute), Windows: main.Windows[:i+1]}})
	}
	turn.Stages[3].Events = []Event{{Name: StoppedEarly, At: time.Second}}
	turn.Stages[3].Windows = []result.Window{{Entries: []result.Window{{Counts: result.Counts{OK: 1}}, {}}}}
	turn.Samples = []Sample{{Role: spec.TargetRole, Time: start, Usage: Usage{CPU: time.Second, Memory: 1 << 20}}}
	return turn
}

func TestARunReadsBackAsWritten(t *testing.T) {
	want := []Turn{fullTurn(), turnOf("b", 0)}
	got := open(t, write(t, t.TempDir(), want...))
	for i := range want {
		want[i].Format, want[i].Fingerprint = Format, want[i].Fingerprinted()
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(result.Histogram{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARunCutOffAtAnyByteOpens(t *testing.T) {
	dir := write(t, t.TempDir(), fullTurn())
	check(t, os.Mkdir(filepath.Join(dir, turnsDir, "0002-only-a-folder"), dirMode))
	for name, records := range map[string]func(Turn) int{
		windowsFile:   func(turn Turn) int { return len(turn.Stages[0].Windows) },
		"hold.ndjson": func(turn Turn) int { return len(turn.Stages[1].Windows) },
		samplesFile:   func(turn Turn) int { return len(turn.Samples) },
	} {
		path := filepath.Join(dir, turnsDir, "0001-a", name)
		data, err := os.ReadFile(path)
		check(t, err)
		for size := len(data) - 1; size >= 0; size-- {
			check(t, os.Truncate(path, int64(size)))
			// A record that lacks only its line end is whole.
			if turns, want := open(t, dir), bytes.Count(data[:size+1], []byte("\n")); len(turns) != 1 || records(turns[0]) != want {
				t.Fatalf("%s cut at %d: got %+v, want one turn with %d records", name, size, turns, want)
			}
		}
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	windows := filepath.Join(turnsDir, "0001-a", windowsFile)
	for _, c := range []struct{ file, text, want string }{
		{manifestFile, `{"format": 3}`, "upgrade"},
		{filepath.Join(turnsDir, "0001-a", turnFile), `{"format": 3}`, "upgrade"},
		{manifestFile, `{}`, "not a results folder"},
		{windows, `{"index": 0}` + "\n" + `{"index": 2}`, "line 2"},
		{windows, "damage\n" + `{"index": 0}`, "line 1"},
	} {
		dir := write(t, t.TempDir(), turnOf("a", 1))
		check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.text), fileMode))
		_, err := Open(dir)
		wantError(t, err, c.want)
	}
	_, err := Open(t.TempDir())
	wantError(t, err, "not a results folder")
}

func TestEarlierRunsAreKept(t *testing.T) {
	dir := t.TempDir()
	for _, target := range []string{"first", "second", "third"} {
		write(t, dir, turnOf(target, 1))
		check(t, os.WriteFile(HTMLPath(dir), []byte(pageOf(target)), fileMode))
	}
	wantTargets(t, dir, "third")
	earlier := glob(t, dir, earlierDir, "*")
	if len(earlier) != 2 {
		t.Fatalf("earlier runs: %q", earlier)
	}
	for _, run := range earlier {
		page, err := os.ReadFile(HTMLPath(run))
		check(t, err)
		wantTargets(t, run, strings.TrimPrefix(string(page), pageOf("")))
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	dir := t.TempDir()
	first, err := Create(dir)
	check(t, err)
	_, err = first.Begin(turnOf("a", 0))
	check(t, err)
	_, err = Create(dir)
	wantError(t, err, "another run")
	wantTargets(t, dir, "a")
	check(t, first.Close())
	wantTargets(t, write(t, dir, turnOf("b", 0)), "b")
}

func TestTurnsKeepTheirOrderPastFourDigits(t *testing.T) {
	store, err := Create(t.TempDir())
	check(t, err)
	defer store.Close()
	store.turns = 9998
	for _, target := range []string{"a", "b"} {
		_, err := store.Begin(turnOf(target, 0))
		check(t, err)
	}
	wantTargets(t, store.dir, "a", "b")
}

func TestNamesStayInsideTheFolder(t *testing.T) {
	names := []string{"../../up", "/root", `..\up`, "..", "", "a\x00b", "a/b", "a_b", strings.Repeat("𠀀", 300)}
	var turns []Turn
	for _, name := range names {
		turns = append(turns, turnOf(name, 1))
	}
	parent := t.TempDir()
	dir := write(t, filepath.Join(parent, "run"), turns...)
	wantTargets(t, dir, names...)
	if beside := glob(t, parent, "*"); len(beside) != 1 {
		t.Errorf("written beside the run: %q", beside)
	}
	w := TurnWriter{filepath.Join(dir, turnsDir, "0001-_up")}
	wantError(t, w.AddConfig(map[string]string{"../x.conf": ""}), "outside")
	check(t, w.AddConfig(map[string]string{"conf.d/x.conf": ""}))
}

func TestProgressReadsBack(t *testing.T) {
	store, err := Create(t.TempDir())
	check(t, err)
	defer store.Close()
	want := result.Progress{Target: "a", Turn: 1, Turns: 2, Phase: result.Ramping, Offered: 10, Achieved: 9, P99: time.Millisecond, Left: time.Minute}
	check(t, store.SetProgress(want))
	if got, _, err := ReadProgress(store.dir); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Filling the fields by reflection catches a counter that is added later and left out of the sum.
func TestMergeAddsEveryCounter(t *testing.T) {
	filled := func(n int64) result.Counts {
		c := result.Counts{Failed: map[result.Class]int64{result.Timeout: n, result.Shed: n, result.Unfinished: n}, Statuses: map[int]int64{200: n}, Breaches: map[result.Breach]int64{result.NoProof: n}}
		for _, field := range reflect.ValueOf(&c).Elem().Fields() {
			if field.CanInt() {
				field.SetInt(n)
			}
		}
		return c
	}
	first := result.Window{Index: 4, Counts: filled(1), Lag: histogramOf(0)}
	got := result.Merge(first, result.Window{Index: 5, Partial: true, Counts: filled(2), Lag: histogramOf(0)})
	if diff := cmp.Diff(result.Window{Index: 4, Partial: true, Counts: filled(3), Lag: histogramOf(0, 0)}, got, cmp.AllowUnexported(result.Histogram{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got.Errors() != 3 || first.Failed[result.Timeout] != 1 {
		t.Errorf("%d errors, want 3; the first window now has %v", got.Errors(), first.Failed)
	}
}

func TestTargetFilesStayInTheirFolderAndMoveWithTheirRun(t *testing.T) {
	dir, paths := t.TempDir(), map[string]bool{}
	store, err := Create(dir)
	check(t, err, os.Mkdir(filepath.Join(dir, targetsDir), dirMode))
	for _, target := range []string{"plain", "../up", "a/b", "a_b", "a b", "..", strings.Repeat("é", 300)} {
		path := TargetPath(dir, target)
		if filepath.Dir(path) != filepath.Join(dir, targetsDir) || paths[path] {
			t.Errorf("%q is written to %s", target, path)
		}
		_, err := store.Begin(Turn{Target: target})
		check(t, err, os.WriteFile(path, []byte(figures), fileMode))
		paths[path] = true
	}
	check(t, store.Close(), os.WriteFile(filepath.Join(dir, targetsDir, "mine.json"), nil, fileMode))
	store, err = Create(dir)
	check(t, err)
	check(t, store.Close())
	left, _ := os.ReadDir(filepath.Join(dir, targetsDir))
	aside := glob(t, dir, earlierDir, "*", targetsDir, "*")
	if len(left) != 1 || len(aside) != len(paths) {
		t.Errorf("%v are left, and %v put aside", left, aside)
	}
}

func histogramOf(samples ...time.Duration) result.Histogram {
	var r result.Recorder
	for _, sample := range samples {
		r.Record(sample)
	}
	return r.Take()
}

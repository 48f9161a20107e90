package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// format1Run stores the given turn.json files as a run of format 1.
func format1Run(t *testing.T, turns ...string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, manifestFile), []byte(`{"format": 1, "started": "2026-01-02T03:04:05Z"}`), fileMode))
	for i, text := range turns {
		folder := filepath.Join(dir, turnsDir, fmt.Sprintf("%04d-a", i+1))
		text = fmt.Sprintf(`{"target": "a", "started": "2026-01-02T03:04:%02dZ", %s}`, i, text)
		check(t, os.MkdirAll(folder, dirMode), os.WriteFile(filepath.Join(folder, turnFile), []byte(text), fileMode))
	}
	return dir
}

func TestTheInstancesOfFormat1AreToldByTheirOrder(t *testing.T) {
	scene := func(round int, name string, ending Ending) string {
		return fmt.Sprintf(`"round": %d, "ending": %q, "scene": {"suite": "s", "scenario": {"name": %q, "task": {}}}`, round, ending, name)
	}
	turns := open(t, format1Run(t,
		scene(1, "x", Completed), scene(1, "y", LinkLost),
		scene(1, "x", LinkLost), scene(1, "y", LinkLost), // the one repeat
		scene(1, "x", LinkLost), // of another run that was gathered with it
		scene(2, "x", Completed),
	))
	numbers := map[string]int{"": 0}
	var got [][2]int
	for _, turn := range turns {
		if numbers[turn.Instance] == 0 {
			numbers[turn.Instance] = len(numbers)
		}
		got = append(got, [2]int{numbers[turn.Instance], numbers[turn.Repeats]})
	}
	if diff := cmp.Diff([][2]int{{1, 0}, {1, 0}, {2, 1}, {2, 1}, {3, 0}, {4, 0}}, got); diff != "" {
		t.Errorf("each turn's instance, and the one that it repeats (-want +got):\n%s", diff)
	}
}

func TestWhatFormat1LeftOutIsSaid(t *testing.T) {
	const begun = `"start": "2026-01-02T03:04:05Z"`
	turns := open(t, format1Run(t,
		`"profile": {"ramp": {"duration_ns": 5}}, "ramp": {`+begun+`, "offered": {"duration_ns": 5}}`,
		`"limits": {"cpus": 1}, "scene": {"scenario": {"load": {"requests": 7}}}, "ramp": {`+begun+`}`,
		`"limits": {"cpus": 1}, "profile": {"ramp": {"to": 9}}, "ramp": {`+begun+`, "offered": {"to": 9}}, "hold": {`+begun+`}, "lower_holds": [{`+begun+`}],
		 "recovery": [{"holds_before": 0, "total": {"ok": 3}}, {"holds_before": 2}]`,
	))
	for i, want := range []result.Schedule{{Closed: true, Duration: 5}, {Closed: true, Requests: 7}, {To: 9}} {
		if main := turns[i].Main(); main.Offered != want || main.Plan.Schedule != want || turns[i].External != (i == 0) {
			t.Errorf("turn %d planned %+v and offered %+v, and is external: %t", i, main.Plan.Schedule, main.Offered, turns[i].External)
		}
	}
	var kinds []string
	for _, s := range turns[2].Stages {
		kinds = append(kinds, fmt.Sprint(s.Plan.Kind, " ", result.Merge(s.Windows...).OK))
	}
	if diff := cmp.Diff([]string{"main 0", "light 3", "hold 0", "hold 0", "light 0"}, kinds); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRunsOfBothFormatsCanBeGathered(t *testing.T) {
	dir := t.TempDir()
	gathered, err := Gather(dir, format1Run(t, `"profile": {"name": "old"}`), write(t, t.TempDir(), turnOf("b", 2)))
	check(t, err)
	check(t, gathered.Close())
	if turns := open(t, dir); len(turns) != 2 || turns[0].Profile.Name != "old" || len(turns[1].Main().Windows) != 2 {
		t.Errorf("got %+v", turns)
	}
}

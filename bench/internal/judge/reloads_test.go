package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// reloadedAt has reloads at some seconds of a load of 20, and no light load yet.
func reloadedAt(seconds ...int) store.Turn {
	turn := edited("a", unlimited, reloaded(0))
	turn.Stages[0].Events = nil
	for _, at := range seconds {
		turn.Stages[0].Events = append(turn.Stages[0].Events, store.Event{Name: "deploy", Action: spec.Reload, At: time.Duration(at) * time.Second})
	}
	return turn
}

func serving(number, from, to int) result.Generation {
	return result.Generation{Number: number, First: time.Duration(from) * time.Second, Last: time.Duration(to) * time.Second}
}

func TestEachReloadNeedsItsOwnProof(t *testing.T) {
	type generations = []result.Generation
	inTurn, newest := generations{serving(1, 0, 5), serving(2, 5, 10), serving(3, 10, 20)}, generations{{Number: 3, Replies: 200}}
	for name, c := range map[string]struct {
		load, survey generations
		want         analysis.Outcome
		evidence     string
	}{
		"both served":                {inTurn, newest, analysis.Passed, "all of 200 new connections"},
		"old connections stayed":     {generations{serving(1, 0, 20), serving(2, 5, 10), serving(3, 10, 20)}, newest, analysis.Passed, ""},
		"the first was ignored":      {generations{serving(1, 0, 10), serving(3, 10, 20)}, newest, analysis.NotChecked, "1 of the 2 reloads"},
		"the first was undone":       {generations{serving(1, 0, 10), serving(2, 5, 6), serving(3, 10, 20)}, newest, analysis.NotChecked, "1 of the 2 reloads"},
		"one worker is stale":        {inTurn, generations{{Number: 1, Replies: 1}, {Number: 3, Replies: 199}}, analysis.Broken, "from generation 1"},
		"some replies name none":     {inTurn, generations{{Number: 3, Replies: 100}}, analysis.NotChecked, "some replies had no"},
		"no reply names one anymore": {inTurn, nil, analysis.Broken, "and then the header disappeared"},
		"one was named early":        {generations{serving(1, 0, 5), serving(3, 5, 20)}, newest, analysis.Broken, "before reload 2 of 2"},
	} {
		turn := reloadedAt(5, 10)
		turn.Stages[0].Generations = c.load
		surveyed(&turn, c.survey...)
		checks := resultOf(turn).Checks
		got := checks[slices.IndexFunc(checks, func(c analysis.CheckResult) bool { return c.Check == "reload" })]
		if got.Outcome != c.want || !strings.Contains(got.Evidence, c.evidence) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAReloadAtTheEndOfALoadIsWatchedForFiveSeconds(t *testing.T) {
	turn := reloadedAt(19)
	turn.Stages[0].Generations = []result.Generation{serving(1, 0, 19), serving(2, 19, 20)}
	newest := result.Generation{Number: 2, Replies: 200}
	surveyed(&turn, newest)
	next, due := judge.NextStage(turn, turn.Stages[0].Plan)
	if !due || next.Kind != stage.Light || next.Pause != 3*time.Second || next.Connections != turn.Profile.Connections {
		t.Fatalf("2 s after the reload, due is %t for %+v", due, next)
	}
	surveyed(&turn, newest)
	turn.Stages[2].Start = turn.Stages[2].Start.Add(next.Pause)
	if next, due := judge.NextStage(turn, turn.Stages[0].Plan); due {
		t.Errorf("200 connections are followed by %+v", next)
	}
}

func TestAReloadThatOutlastsTheLoadIsChargedWithTheFailuresAfterIt(t *testing.T) {
	nothingLost := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: analysis.EventFailed, Max: new(0.0)}}}
	for lost, want := range map[int64][]string{0: nil, 1: {"threshold: is 1 request"}} {
		turn := reloadedAt(18)
		turn.Stages[0].Generations = []result.Generation{serving(1, 0, 20)}
		surveyed(&turn, result.Generation{Number: 2, Replies: 200 - lost})
		light := &turn.Stages[1]
		light.Start = light.Start.Add(3 * time.Second)
		if lost > 0 {
			w := &light.Windows[0]
			w.OK, w.Failed = w.OK-lost, map[result.Class]int64{result.Reset: lost}
		}
		wantRuling(t, compare.Gate(nothingLost, night(0, resultOf(turn)), nil, nil), append(want, "?reload_cut_off: Reload earlier")...)
	}
}

// By the reload at 5 s, 5,000 connections have had a request.
func TestUnusedConnectionsLeaveTheTimeToReloadUnknown(t *testing.T) {
	for connections, known := range map[int]bool{5100: true, 5101: false} {
		turn := edited("a", unlimited, reloaded(2))
		turn.Stages[0].Plan.Connections = connections
		if r := resultOf(turn); (r.Events[0].Reload != nil) != known || (len(r.Reasons) == 0) != known {
			t.Errorf("%d connections give %+v, with the reasons %v", connections, r.Events[0], r.Reasons)
		}
	}
}

package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

func TestUnlikeRunsOfOneTargetAreNotPooled(t *testing.T) {
	inRun := func(number int64, change edit) store.Turn {
		return edited("a", 4000, func(turn *store.Turn) {
			turn.Place, turn.Config, turn.Vars, turn.Version = store.Place{Run: time.Unix(number, 0)}, "one", map[string]string{"workers": "1"}, "1.0"
			change(turn)
		})
	}
	same := func(*store.Turn) {}
	commit := func(id string) edit { return func(turn *store.Turn) { turn.Source.Commit = id } }
	dirty := func(turn *store.Turn) { turn.Source.Commit, turn.Source.Dirty = "abc", true }
	for want, edits := range map[string][2]edit{
		"a":                            {same, same},
		"a ":                           {same, func(turn *store.Turn) { turn.Config, turn.Vars, turn.Version = "", nil, "" }},
		"a (workers=1), a (workers=2)": {same, func(turn *store.Turn) { turn.Vars["workers"] = "2" }},
		"a (mode #2), a (mode=unset)":  {same, func(turn *store.Turn) { turn.Vars["mode"] = "private words" }},
		"a (1.0), a (1.1)":             {same, func(turn *store.Turn) { turn.Version = "1.1" }},
		"a (config #1), a (config #2)": {same, func(turn *store.Turn) { turn.Config = "two" }},
		"a (0123456789), a (abc)":      {commit("0123456789ab"), commit("abc")},
		"a (working tree #1), a (working tree #2)": {dirty, dirty},
	} {
		names := seq.Map(reportOn(inRun(1, edits[0]), inRun(2, edits[1])), func(r analysis.Result) string { return r.Target })
		slices.Sort(names)
		if got := strings.Join(names, ", "); got != strings.TrimSpace(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTablesStandInTheOrderThatWasGiven(t *testing.T) {
	under := func(profile string, listed int) store.Turn {
		return edited("a", 4000, func(turn *store.Turn) { turn.Profile.Name, turn.Listed = profile, listed })
	}
	got := seq.Map(reportOn(under("z", 2), under("m", 3), under("x", 1)), func(r analysis.Result) string { return r.Profile })
	if !slices.Equal(got, []string{"x", "z", "m"}) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyPlainVarsArePublished(t *testing.T) {
	own := analysis.Result{Target: "a-fast", Vars: map[string]string{"n": "2", "mode": "fast", "line": "allow 192.0.2.1;"}}
	got := judge.Public(analysis.Report{Results: []analysis.Result{own}}).Results[0].Vars
	if got["n"] != "2" || got["mode"] != "fast" || got["line"] != scrub.Digest(own.Vars["line"]) {
		t.Errorf("got %v", got)
	}
}

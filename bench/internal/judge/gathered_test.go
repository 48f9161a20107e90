package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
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

// runOn returns the turns of a run of one target, on a day.
func runOn(day int, target, workers string, capacity float64) (turns []store.Turn) {
	began := rampStart.AddDate(0, 0, day)
	for round := range 4 {
		turns = append(turns, edited(target, capacity+float64(20*round), func(turn *store.Turn) {
			turn.Place, turn.Round, turn.Started = store.Place{Run: began}, round+1, began.Add(time.Duration(round+1)*time.Minute)
			turn.Config, turn.Vars = "one", map[string]string{"workers": workers}
		}))
	}
	return turns
}

func gather(runs ...[]store.Turn) analysis.Report {
	var b judge.Builder
	for _, turn := range slices.Concat(runs...) {
		b.Add(turn)
	}
	return b.Report()
}

func TestAGatheredReportIsJudgedByItsOwnRuns(t *testing.T) {
	kept, fast, slow, tuned := runOn(0, "kept", "1", 4000), runOn(10, "a", "1", 4000), runOn(11, "a", "1", 2000), runOn(11, "a", "4", 2000)
	gate := analysis.Gate{Metrics: []analysis.Metric{analysis.SustainedRPS}}
	unnamed := gather(kept, slow)
	unnamed.Results[0].Runs, unnamed.Results[1].Runs = nil, nil
	for name, test := range map[string]struct {
		run, baseline analysis.Report
		want          []string
	}{
		"both gather one old run": {gather(kept, slow), gather(kept, fast), []string{"regressed: a ", "?no_baseline: some of the same rounds"}},
		"the baseline holds it":   {gather(slow), gather(kept, fast, slow), []string{"?no_baseline: some of the same rounds"}},
		"itself":                  {gather(kept, slow), gather(kept, slow), []string{"?no_baseline: the judged run itself"}},
		"its oldest run":          {gather(fast, tuned), gather(fast), []string{"regressed: a (workers=4)", "?no_baseline: some of the same rounds"}},
		"itself, without runs":    {gather(kept, slow), unnamed, []string{"?no_baseline: the judged run itself"}},
		"its name only looks so":  {gather(runOn(11, "a (old)", "1", 2000)), gather(fast), []string{"?no_baseline: has no figures in the baseline"}},
		"it is named apart":       {gather(runOn(10, "a", "1", 4000), tuned), gather(runOn(9, "a", "1", 4000)), []string{"regressed: a (workers=4)"}},
	} {
		t.Run(name, func(t *testing.T) { wantRuling(t, compare.Gate(gate, test.run, &test.baseline, nil), test.want...) })
	}

	var history, repeated []analysis.Report
	for day := 1; day <= 6; day++ {
		history = append(history, gather(kept, runOn(day, "a", "1", float64(4000+10*day))))
		repeated = append(repeated, gather(fast, runOn(day, "other", "1", 4000)))
	}
	judged := gather(kept, slow)
	wantRuling(t, compare.Gate(gate, judged, nil, append(history, judged)), "regressed: over 6 earlier runs", "?no_history: kept")
	wantRuling(t, compare.Gate(gate, gather(slow), nil, append(repeated, judged)), "?too_few: the history has 1")

	for _, target := range trend.Group(seq.Map(append([]analysis.Report{gather(kept)}, history...), trend.DigestOf))[0].Targets {
		points := seq.Filter(target.Results, func(r *trend.DigestResult) bool { return r != nil })
		if want := map[string]int{"kept": 1, "a": 6}[points[0].Target]; len(points) != want {
			t.Errorf("%s has %d points in its trend, want %d", points[0].Target, len(points), want)
		}
	}

	c, err := compare.Runs(gather(kept, fast), judged, 0.05, analysis.SustainedRPS)
	if err != nil || len(c.Changes) != 1 || c.Changes[0].Finding != analysis.Regressed || !slices.ContainsFunc(c.Notes, func(n analysis.Reason) bool { return n.Code == "shared_rounds" }) {
		t.Errorf("got %+v, %v", c, err)
	}
	if runs := gather(fast).Results[0].Runs; runs != nil {
		t.Errorf("a single run names the runs %v", runs)
	}
}

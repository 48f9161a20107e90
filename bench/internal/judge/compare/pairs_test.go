package compare

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func within(change, radius float64) analysis.Ratio {
	return analysis.Ratio{Interval: analysis.Interval{Change: &change, Low: new(change - radius), High: new(change + radius)}}
}

// pairedNight is a run of target a, at a rate, with its pair of a new commit against an old one.
func pairedNight(day int, rate float64, ratio analysis.Ratio) analysis.Report {
	side := func(commit string) analysis.Side {
		return analysis.Side{Status: analysis.OK, Source: result.Source{Commit: commit}}
	}
	return analysis.Report{Started: firstNight.AddDate(0, 0, day), Results: []analysis.Result{inRounds("a", day, rate)}, Pairs: []analysis.Pair{{
		Base: "a@old", Target: "a", Profile: "p", Limits: "l", Fingerprint: "f", MinEffect: 0.02, Ratio: ratio, BaseSide: side("old"), TargetSide: side("new"),
	}}}
}

// codes puts a question mark before each doubt, and a dash before each note.
func codes(r analysis.Ruling) string {
	marked := func(mark string, reasons []analysis.Reason) []string {
		return seq.Map(reasons, func(reason analysis.Reason) string { return mark + reason.Code })
	}
	return strings.Join(slices.Concat(marked("", r.Failures), marked("?", r.Doubts), marked("-", r.Notes)), " ")
}

func TestTheGateJudgesPairs(t *testing.T) {
	var history []analysis.Report
	for day, rate := range []float64{100, 101, 99, 102, 98, 100} {
		history = append(history, pairedNight(day, rate, within(0, 0.01)))
	}
	same, lost := within(0, 0.01), within(-0.05, 0.02)
	type edit = func(*analysis.Report, *analysis.Pair)
	heldBack := func(_ *analysis.Report, p *analysis.Pair) {
		p.Reasons = []analysis.Reason{{Code: analysis.HeldBack, Message: "why"}}
	}
	costs := func(ratio analysis.Ratio) edit {
		return func(_ *analysis.Report, p *analysis.Pair) {
			p.Costs = map[analysis.Metric]analysis.Ratio{analysis.CPUPerRequest: ratio}
		}
	}
	versus := func(r *analysis.Report, _ *analysis.Pair) { r.Results = nil }
	// The machine has half the speed that it had in the history.
	for name, c := range map[string]struct {
		gate  analysis.Gate
		ratio analysis.Ratio
		edit  edit
		want  string
	}{
		"a slower machine":            {gate: analysis.Gate{RequireEvidence: true}, ratio: same},
		"a loss of 5%":                {ratio: lost, want: "regressed"},
		"a loss that is allowed":      {gate: analysis.Gate{MaxRegression: 0.1}, ratio: lost},
		"a gain":                      {ratio: within(0.05, 0.02)},
		"a loss that is ruled out":    {ratio: within(0.01, 0.02)},
		"a wide interval":             {ratio: within(-0.01, 0.05), want: "?inconclusive"},
		"which is no evidence":        {gate: analysis.Gate{RequireEvidence: true}, ratio: within(0, 0.05), want: "too_little_evidence ?inconclusive"},
		"too few rounds":              {ratio: analysis.Ratio{Interval: analysis.Interval{Change: new(0.0)}}, want: "?inconclusive"},
		"no round":                    {want: "?no_figure"},
		"equal rates, held back":      {ratio: same, edit: heldBack, want: "?held_back"},
		"a loss, held back":           {ratio: lost, edit: heldBack, want: "regressed"},
		"a higher cost":               {ratio: same, edit: costs(within(0.1, 0.02)), want: "regressed"},
		"a slightly higher cost":      {ratio: same, edit: costs(within(0.03, 0.01))},
		"a cost that may be higher":   {ratio: same, edit: costs(within(0.1, 0.2)), want: "?inconclusive"},
		"only a cost is gated":        {gate: analysis.Gate{Metrics: []analysis.Metric{analysis.CPUPerRequest}}, ratio: lost, edit: costs(same)},
		"a named cost is absent":      {gate: analysis.Gate{Metrics: []analysis.Metric{analysis.PeakMemory}}, ratio: same, want: "?no_figure"},
		"bench versus":                {gate: analysis.Gate{Require: []string{"a"}}, ratio: same, edit: versus},
		"bench versus, with a loss":   {ratio: lost, edit: versus, want: "regressed"},
		"bench versus, with no round": {edit: versus, want: "missing ?no_figure"},
		"a pair of neighbours":        {ratio: same, edit: func(_ *analysis.Report, p *analysis.Pair) { p.Ranking = true }, want: "regressed -unpaired"},
		"the target crashes in it": {ratio: same, want: "failed", edit: func(r *analysis.Report, p *analysis.Pair) {
			r.Results, p.TargetSide.Status = nil, analysis.Failed
		}},
		"the baseline does not build": {ratio: same, want: "?no_baseline -unpaired", edit: func(r *analysis.Report, p *analysis.Pair) {
			r.Results[0], p.BaseSide.Status, p.TargetSide.Status = inRounds("a", 9, 100), analysis.Failed, analysis.Skipped
		}},
		"a target that only serves as a baseline": {ratio: same, edit: func(_ *analysis.Report, p *analysis.Pair) { p.Base, p.Target = "a", "b" }},
	} {
		run := pairedNight(9, 50, c.ratio)
		if c.edit != nil {
			c.edit(&run, &run.Pairs[0])
		}
		if ruling := Gate(c.gate, run, nil, history); codes(ruling) != c.want {
			t.Errorf("%s: got %+v, want %q", name, ruling, c.want)
		}
	}
}

func TestAPairThatWasStoppedIsNotCalledHopeless(t *testing.T) {
	p := analysis.Pair{MinEffect: 0.01, Reasons: []analysis.Reason{{Code: analysis.Interrupted, Message: "why"}}}
	if got := cure(p, analysis.Change{Metric: analysis.SustainedRPS}, 0.01); got != "the pair was stopped before its end" {
		t.Errorf("it says %q", got)
	}
}

func TestAPairDoesNotHideAChangeOfTheSpec(t *testing.T) {
	night := func(day int, rate float64, own, baselines string) analysis.Report {
		run := pairedNight(day, rate, within(0, 0.01))
		run.Results[0].Definition, run.Pairs[0].TargetSide.Definition, run.Pairs[0].BaseSide.Definition = own, own, baselines
		return run
	}
	var history []analysis.Report
	for day, rate := range []float64{100, 101, 99, 102, 98, 100} {
		history = append(history, night(day, rate, "old", "old"))
	}
	for name, c := range map[string]struct {
		run  analysis.Report
		want string
	}{
		"a slower machine":         {night(9, 50, "old", "old"), ""},
		"a slower config":          {night(9, 50, "new", "new"), "regressed ?spec_changed"},
		"a harmless config":        {night(9, 100, "new", "new"), "?spec_changed"},
		"paired with the old spec": {night(9, 50, "new", "old"), ""},
	} {
		if got := codes(Gate(analysis.Gate{}, c.run, nil, history)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPairNeedsNoHistory(t *testing.T) {
	run := pairedNight(0, 100, within(-0.05, 0.02))
	ruling := Gate(analysis.Gate{}, run, nil, nil)
	const want = "a (p, l): throughput is 5% lower than that of a@old, between 3% and 7%, more than the 2% allowed"
	if codes(ruling) != "regressed" || ruling.Failures[0].Message != want {
		t.Errorf("got %+v", ruling)
	}
	if text, err := json.Marshal(ruling.Changes); err != nil || strings.Contains(string(text), "median") || !strings.Contains(string(text), `"low":-0.07`) {
		t.Errorf("the changes are %s, %v", text, err)
	}
	run.Results = append(run.Results, inRounds("b", 0, 100))
	if got := codes(Gate(analysis.Gate{MaxRegression: 0.1}, run, nil, nil)); got != "?no_baseline -unpaired" {
		t.Errorf("beside a target without a pair: %s", got)
	}
}

func TestAMetricThatNoPairMeasuresIsJudgedByTheHistory(t *testing.T) {
	night := func(day int, rate, p50 float64) analysis.Report {
		run := pairedNight(day, rate, within(0, 0.01))
		run.Results[0].Spread[analysis.LatencyP50] = inRounds("a", day, p50).Spread[analysis.SustainedRPS]
		return run
	}
	gate := analysis.Gate{Metrics: []analysis.Metric{analysis.SustainedRPS, analysis.LatencyP50}}
	ruling := Gate(gate, night(2, 10, 1000), nil, []analysis.Report{night(0, 100, 100), night(1, 101, 101)})
	if codes(ruling) != "regressed" || !strings.Contains(ruling.Failures[0].Message, "p50") {
		t.Errorf("got %+v", ruling)
	}
}

func TestARepeatedRunRecallsItsLoss(t *testing.T) {
	again := func(day int) analysis.Report {
		run := pairedNight(day, 95, within(0, 0.01))
		run.Pairs[0].BaseSide = run.Pairs[0].TargetSide
		return run
	}
	for want, first := range map[string]analysis.Ratio{"?known_regression": within(-0.05, 0.02), "": within(0, 0.01)} {
		if got := codes(Gate(analysis.Gate{}, again(2), nil, []analysis.Report{pairedNight(0, 95, first), again(1)})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAThresholdOnAPairAloneSaysWhatToRun(t *testing.T) {
	run := pairedNight(0, 100, within(0, 0.01))
	run.Results = nil
	ruling := Gate(analysis.Gate{Thresholds: []analysis.Threshold{{Metric: analysis.ErrorRate, Max: new(0.001)}}}, run, nil, nil)
	if codes(ruling) != "threshold" || !strings.Contains(ruling.Failures[0].Message, "bench run with a baseline") {
		t.Errorf("got %+v", ruling)
	}
}

func TestAPairAloneIsNotCompared(t *testing.T) {
	run := pairedNight(0, 100, within(0, 0.01))
	run.Results = nil
	_, runsErr := Runs(run, run, DefaultMinEffect)
	_, targetsErr := Targets(run, run, "a@old", "a", DefaultMinEffect)
	for _, err := range []error{runsErr, targetsErr} {
		if err == nil || !strings.Contains(err.Error(), "judge the pair with bench gate") {
			t.Errorf("got %v", err)
		}
	}
}

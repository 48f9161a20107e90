package judge_test

import (
	"math"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// wantRuling takes what wantReasons does, with a question mark before each doubt.
func wantRuling(t *testing.T, ruling analysis.Ruling, want ...string) {
	t.Helper()
	var failures, doubts []string
	for _, text := range want {
		if text[0] == '?' {
			doubts = append(doubts, text[1:])
		} else {
			failures = append(failures, text)
		}
	}
	wantReasons(t, "failures", ruling.Failures, failures...)
	wantReasons(t, "doubts", ruling.Doubts, doubts...)
}

func TestGatesThatMakeNoSense(t *testing.T) {
	bounds := func(metric analysis.Metric, least, most *float64) analysis.Gate {
		return analysis.Gate{Thresholds: []analysis.Threshold{{Metric: metric, Min: least, Max: most}}}
	}
	for want, gate := range map[string]analysis.Gate{
		"such as 0.05 for 5%":                        {MaxRegression: 5},
		"regression is -1":                           {MaxRegression: -1},
		"is empty":                                   {Require: []string{""}},
		`no metric is named "p98"`:                   {MaxRegression: 0.1, Metrics: []analysis.Metric{"p98"}},
		`"rps". The metrics are sustained_rps, best`: bounds("rps", new(1.0), nil),
		"neither a minimum nor a maximum":            bounds(analysis.TaskTime, nil, nil),
		"numbers from 0 up":                          bounds(analysis.TaskTime, new(math.NaN()), nil),
		"a share below 1, such as 0.05 for 5%":       bounds(analysis.ErrorRate, nil, new(5.0)),
		"is above its maximum":                       bounds(analysis.TaskTime, new(2.0), new(1.0)),
	} {
		wantError(t, compare.ValidateGate(gate), want)
		wantRuling(t, compare.Gate(gate, night(0, rated("a", 1)), nil, nil), "bad_gate: "+want)
	}
}

func TestWhatMustBePresent(t *testing.T) {
	skipped := with(rated("s", 1), func(r *analysis.Result) { r.Status, r.Spread = analysis.Skipped, nil })
	wantRuling(t, compare.Gate(analysis.Gate{Require: []string{"a"}}, night(0, rated("a", 1), skipped), nil, nil))
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0, skipped), nil, nil), "missing: nothing was measured")
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0), nil, nil), "missing: nothing was measured")
	direct := with(rated("direct", 1), func(r *analysis.Result) { r.Kind = spec.Direct })
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0, direct), nil, nil))
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0, direct, skipped), nil, nil), "missing: nothing was measured but the target direct")
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0, rated("a", 1), rated("b", 0)), nil, nil), "missing: b (p, l) is ok, but no figure shows that it served a request")
	wantRuling(t, compare.Gate(analysis.Gate{}, night(0, rated("a", 1), analysis.Result{Target: "b"}), nil, nil), `missing: b has the unknown status ""`)
	wantRuling(t, compare.Gate(analysis.Gate{Require: []string{"s", "x"}}, night(0, with(rated("a", 1), crashed), skipped), nil, nil),
		"failed: a (p, l) failed (it exited)", "missing: s is required, and has no figures: it is skipped", "missing: x is required, and is not in the run")
}

func TestThresholds(t *testing.T) {
	rate := analysis.SustainedRPS
	run := night(0, having(rated("a", 900, 1000, 5000), analysis.ErrorRate, 2e-7), with(rated("b", 2000), heldBack),
		with(rated("absent", 1), func(r *analysis.Result) { r.Status, r.Spread = analysis.Skipped, nil }),
		with(rated("direct", 10), func(r *analysis.Result) { r.Kind = spec.Direct }),
		with(rated("task", 0), func(r *analysis.Result) { r.Spread, r.Task = nil, &analysis.Task{MedianMillis: 30} }))
	for _, test := range []struct {
		analysis.Threshold
		want []string
	}{
		{analysis.Threshold{Metric: rate, Min: new(1000.0)}, nil},
		{analysis.Threshold{Metric: rate, Min: new(1001.0)}, []string{"threshold: a (p, l): sustained rate is 1,000 req/s, under the minimum of 1,001 req/s"}},
		{analysis.Threshold{Target: "direct", Metric: rate, Min: new(11.0)}, []string{"threshold: direct"}},
		{analysis.Threshold{Target: "b", Metric: rate, Min: new(3000.0)}, []string{"threshold: is at least 2,000 req/s, so it may be under the minimum"}},
		{analysis.Threshold{Metric: rate, Max: new(3000.0)}, []string{"threshold: b (p, l): sustained rate is at least 2,000 req/s, so it may be over"}},
		{analysis.Threshold{Target: "b", Metric: rate, Min: new(2000.0)}, nil},
		{analysis.Threshold{Target: "absent", Metric: rate, Min: new(1.0)}, []string{"threshold: matches only results without figures: absent (p, l) is skipped"}},
		{analysis.Threshold{Target: "b", Metric: analysis.ErrorRate, Max: new(0.5)}, []string{"threshold: b (p, l) has no error rate"}},
		{analysis.Threshold{Target: "a", Metric: analysis.ErrorRate, Max: new(0.001)}, nil},
		{analysis.Threshold{Target: "a", Metric: analysis.ErrorRate, Max: new(0.0)}, []string{"threshold: error rate is 0.00002%, over the maximum of 0%"}},
		{analysis.Threshold{Metric: analysis.TaskTime, Max: new(29.5)}, []string{"threshold: task time is 30 ms, over the maximum of 29.5 ms"}},
		{analysis.Threshold{Target: "a", Metric: analysis.LatencyP99, Max: new(1.0)}, []string{"threshold: has no p99 latency"}},
		{analysis.Threshold{Limits: "misspelt", Metric: rate, Min: new(1.0)}, []string{"threshold: (misspelt) matches no result"}},
	} {
		wantRuling(t, compare.Gate(analysis.Gate{Thresholds: []analysis.Threshold{test.Threshold}}, run, nil, nil), test.want...)
	}
}

func TestAgainstABaseline(t *testing.T) {
	at := func(median float64) analysis.Result { return rated("a", around(median)...) }
	for name, test := range map[string]struct {
		now  analysis.Result
		want []string
	}{
		"within the limit":             {at(91), nil},
		"a gain":                       {at(150), nil},
		"a loss":                       {at(89), []string{"regressed: fell 11%, from 100 req/s to 89 req/s (p = 0.0022), more than the 10% allowed; the runs are of"}},
		"one round":                    {rated("a", 50), []string{"?too_few: fell 50%"}},
		"one good round":               {rated("a", 100), []string{"?too_few: the baseline has 6 and this run 1"}},
		"wild rounds":                  {rated("a", 50, 60, 70, 120, 130), []string{"?noisy: vary too much to tell: it would take about 15 rounds a side"}},
		"wild, but no loss":            {rated("a", 50, 60, 100, 120, 130), nil},
		"a lower bound that is enough": {with(at(100), heldBack), nil},
		"slower on the same connections": {with(at(50), func(r *analysis.Result) {
			r.Bottleneck, r.Settings.Profile.Ramp.To = new(analysis.AtConnections), 200
		}), []string{"regressed: to at least 50 req/s"}},
		"no known cause, on a busy machine": {with(at(50), func(r *analysis.Result) {
			r.Bottleneck, r.Settings.Profile.Ramp.To, r.Status = new(analysis.AtUnknown), 200, analysis.Degraded
		}), []string{"?lower_bound: proves no loss"}},
		"a slower closed loop": {with(at(50), func(r *analysis.Result) { r.Bottleneck, r.Settings.ClosedLoop = new(analysis.AtConnections), true }), []string{"regressed: fell 50%"}},
		"another machine":      {on("EPYC", at(50)), []string{"?unlike_machines: ran on EPYC, and the baseline on Xeon"}},
		"a slow rig":           {with(at(50), heldBack), []string{"?lower_bound: to at least 50 req/s"}},
		"a new target":         {rated("b", 1), []string{"?no_baseline: b (p, l) has no figures in the baseline"}},
		"other settings":       {with(at(100), moreConnections), []string{"incomparable: profile.connections (0, then 50)"}},
		"a lost figure":        {with(at(100), func(r *analysis.Result) { r.Spread, r.Counts.OK = nil, 1 }), []string{"?no_figure: though it had one before"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRuling(t, compare.Gate(analysis.Gate{MaxRegression: 0.1}, night(1, test.now), new(night(0, on("Xeon", at(100)))), nil), test.want...)
		})
	}
	memoryOnly := analysis.Gate{MaxRegression: 0.1, Metrics: []analysis.Metric{analysis.PeakMemory}}
	wantRuling(t, compare.Gate(memoryOnly, night(1, at(50)), new(night(0, at(100))), nil), "?nothing_judged")
	alsoMemory := analysis.Gate{MaxRegression: 0.1, Metrics: []analysis.Metric{analysis.SustainedRPS, analysis.PeakMemory}}
	wantRuling(t, compare.Gate(alsoMemory, night(1, at(100)), new(night(0, at(100))), nil), "?nothing_judged: no result has peak_memory_bytes")
}

func TestALowerBoundCanHideALoss(t *testing.T) {
	judge := func(old, now analysis.Result) analysis.Ruling {
		return compare.Gate(fivePercent, night(1, now), new(night(0, old)), nil)
	}
	steady := rated("a", around(100)...)
	wantRuling(t, judge(with(steady, heldBack), with(steady, heldBack)), "?lower_bound: can hide a loss")
	wantRuling(t, judge(with(steady, keptUp), steady), "?lower_bound: can hide a loss")
	// A target that did all that it was asked lost nothing that this load could show.
	wantRuling(t, judge(with(steady, keptUp), with(steady, keptUp)))

	timed := having(steady, analysis.LatencyP99, around(1e6)...)
	cutShort := with(timed, func(r *analysis.Result) { r.Latency = &analysis.Percentiles{AtLeast: []string{"p99"}} })
	cutShort = having(cutShort, analysis.LatencyP50, around(10)...)
	wantRuling(t, judge(cutShort, cutShort), "?lower_bound: p99 latency went from at least")
}

func nights(rates ...float64) (history []analysis.Report) {
	for day, rate := range rates {
		history = append(history, night(day, rated("a", rate)))
	}
	return history
}

func TestAgainstAHistory(t *testing.T) {
	steady := []float64{100, 101, 99, 102, 98, 100, 101, 99}
	for name, test := range map[string]struct {
		history []analysis.Report
		now     float64
		want    []string
	}{
		"none":                    {nil, 50, []string{"?no_history"}},
		"one night":               {nights(100), 50, []string{"?too_few: the history has 1, and it takes 5"}},
		"two nights":              {nights(100, 103), 100, []string{"?too_few: the history has 2"}},
		"two nights, and a halt":  {nights(100, 103), 30, []string{"regressed: over 2 earlier runs"}},
		"four nights, and half":   {nights(100, 100, 100, 100), 50, []string{"?too_few: fell 50%"}},
		"five nights, and half":   {nights(100, 100, 100, 100, 100), 50, []string{"regressed: fell 50%"}},
		"two wild nights":         {nights(100, 400), 50, []string{"?too_few: fell 80%"}},
		"after a night at zero":   {nights(append(steady, 0)...), 90, []string{"regressed: fell 10%"}},
		"steady":                  {nights(steady...), 99, nil},
		"a loss":                  {nights(steady...), 90, []string{"regressed: fell 10%"}},
		"a loss within the drift": {nights(100, 120, 85, 110, 90, 100), 90, []string{"?noisy: fell 10%"}},
		"after one bad night":     {nights(append(steady, 40)...), 90, []string{"regressed"}},
		"an old level":            {nights(slices.Concat(slices.Repeat([]float64{200}, 30), slices.Repeat(steady, 3))...), 99, nil},
		"ten nights after a step": {nights(slices.Concat(steady, steady, slices.Repeat([]float64{50}, 10))...), 50, []string{"?noisy"}},
		"another fingerprint":     {[]analysis.Report{night(0, with(rated("a", 1), moreConnections))}, 1, []string{"?no_history: differs in profile.connections"}},
		"only failures":           {[]analysis.Report{night(0, with(rated("a", 1), crashed))}, 1, []string{"?no_history"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRuling(t, compare.Gate(fivePercent, night(100, rated("a", test.now)), nil, test.history), test.want...)
		})
	}
}

func TestARunIsNotItsOwnBaseline(t *testing.T) {
	history := nights(100, 101, 30, 30, 30)
	wantRuling(t, compare.Gate(fivePercent, history[2], nil, history), "regressed: over 2 earlier runs")
	wantRuling(t, compare.Gate(fivePercent, history[0], nil, history[:1]), "?no_history")
	wantRuling(t, compare.Gate(fivePercent, history[0], &history[0], nil), "?no_baseline: the judged run itself")
}

func TestEvidenceCanBeRequired(t *testing.T) {
	strict := analysis.Gate{MaxRegression: 0.05, RequireEvidence: true}
	wantRuling(t, compare.Gate(strict, night(9, rated("a", 100)), nil, nights(100)), "too_little_evidence: too few earlier runs", "?too_few")
	wantRuling(t, compare.Gate(strict, night(9, rated("a", 100)), nil, nights(100, 101, 99, 100, 102)))
}

func TestControls(t *testing.T) {
	gate := analysis.Gate{MaxRegression: 0.05, Controls: []string{"x"}}
	pair := func(day int, target, control float64) analysis.Report {
		return night(day, rated("a", around(target)...), rated("x", slices.Repeat([]float64{control}, 6)...))
	}
	baseline := new(pair(0, 100, 200))
	wantRuling(t, compare.Gate(gate, pair(1, 50, 100), baseline, nil))
	wantRuling(t, compare.Gate(gate, pair(1, 120, 300), baseline, nil), "regressed: fell 20%, from 150 req/s to 120 req/s, scaled by x")
	alone := func(day int) analysis.Report { return night(day, rated("a", around(100)...)) }
	wantRuling(t, compare.Gate(gate, alone(1), baseline, nil), "?no_control: x has no figures in this run")
	wantRuling(t, compare.Gate(gate, pair(1, 100, 200), new(alone(0)), nil), "?no_control: judged without x")
}

func repeatedly(n int, r analysis.Result) (history []analysis.Report) {
	for day := range n {
		history = append(history, night(day, r))
	}
	return history
}

func TestTheThirdNightNeverFailsOnP99(t *testing.T) {
	took := func(metric analysis.Metric, micros float64) analysis.Result {
		return having(rated("a", 100), metric, micros)
	}
	third := func(metric analysis.Metric, micros float64) analysis.Ruling {
		return compare.Gate(fivePercent, night(2, took(metric, micros)), nil, repeatedly(2, took(metric, 1000)))
	}
	wantRuling(t, third(analysis.LatencyP99, 50000), "?too_few: p99 latency rose 4900%")
	wantRuling(t, third(analysis.LatencyP50, 2900), "?too_few: p50 latency rose 190%")
	wantRuling(t, third(analysis.LatencyP50, 3000), "regressed: p50 latency rose 200%", "?too_few")
}

func TestARateThatFallsToZeroFails(t *testing.T) {
	stalled := with(rated("a", 0), func(r *analysis.Result) { r.Counts.OK = 3 })
	wantRuling(t, compare.Gate(fivePercent, night(9, stalled), nil, nights(100, 101, 99, 100, 102)), "regressed: fell 100%")
}

func TestTheErrorRateInAGate(t *testing.T) {
	released, onlyErrors := rated("a", around(100)...), analysis.Gate{MaxRegression: 0.05, Metrics: []analysis.Metric{analysis.ErrorRate}}
	for name, test := range map[string]struct {
		history []analysis.Report
		now     float64
		want    []string
	}{
		"never any":               {repeatedly(5, failing(0)), 0, nil},
		"under the floor":         {repeatedly(20, failing(0)), 0.001, nil},
		"a rise from zero":        {repeatedly(5, failing(0)), 0.004, []string{"regressed: error rate rose 0.4 points, from 0% over 5 earlier runs to 0.4%"}},
		"a young history":         {repeatedly(3, failing(0)), 0.002, []string{"?too_few: rose 0.2 points"}},
		"none stored":             {repeatedly(8, released), 0.001, nil},
		"none stored, and some":   {repeatedly(8, released), 0.002, []string{"?no_figure: had no error rate before"}},
		"stored since last night": {append(repeatedly(8, released), night(8, failing(0))), 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			wantRuling(t, compare.Gate(fivePercent, night(99, failing(test.now)), nil, test.history), test.want...)
			wantRuling(t, compare.Gate(onlyErrors, night(99, failing(test.now)), nil, test.history), test.want...)
		})
	}

	controlled := analysis.Gate{MaxRegression: 0.05, Controls: []string{"x"}}
	both := func(day int, share float64) analysis.Report {
		return night(day, failing(share), with(failing(share), func(r *analysis.Result) { r.Target = "x" }))
	}
	wantRuling(t, compare.Gate(controlled, both(1, 0.008), new(both(0, 0.002)), nil), "regressed: to 0.8% (p = 0.0022), more than the 0.1 points allowed")
}

func TestAnErrorRateOfZeroDoesNotBluntTheOtherMetrics(t *testing.T) {
	clean := func(rate float64) analysis.Result { return having(rated("a", rate), analysis.ErrorRate, 0) }
	var history []analysis.Report
	for day, rate := range []float64{100, 104, 96, 102, 98} {
		history = append(history, night(day, clean(rate)))
	}
	ruling := compare.Gate(fivePercent, night(9, clean(90)), nil, history)
	if p := *ruling.Changes[0].P; p <= 0.025 || p > 0.05 {
		t.Fatalf("p is %g, which shows nothing", p)
	}
	wantRuling(t, ruling, "regressed: fell 10%")
}

func TestAHistoryHoldsOnlyLikeMachines(t *testing.T) {
	// The five runs on the slower machine are older than the last twenty.
	var history []analysis.Report
	for day := range 30 {
		if day < 5 {
			history = append(history, night(day, on("Xeon", rated("a", 60))))
		} else {
			history = append(history, night(day, on("EPYC", rated("a", 100))))
		}
	}
	judge := func(model string, rate float64, history []analysis.Report) analysis.Ruling {
		return compare.Gate(fivePercent, night(99, on(model, rated("a", rate))), nil, history)
	}
	wantRuling(t, judge("Xeon", 60, history))
	wantRuling(t, judge("Xeon", 50, history), "regressed: from 60 req/s over 5 earlier runs")
	wantRuling(t, judge("EPYC", 60, history), "regressed: from 100 req/s over 20 earlier runs")
	wantRuling(t, judge("Xeon", 60, history[2:]), "?too_few: the history has 3 on Xeon")
	wantRuling(t, judge("Graviton", 10, history), "?unlike_machines: ran on Graviton, and earlier runs on EPYC")
}

func TestControlsBridgeUnlikeMachinesOnlyWhereTheyScale(t *testing.T) {
	gate := analysis.Gate{MaxRegression: 0.05, Controls: []string{"x"}}
	judge := func(old, now, oldControl, control analysis.Result) analysis.Ruling {
		return compare.Gate(gate, night(1, on("Xeon", now), on("Xeon", control)), new(night(0, on("EPYC", old), on("EPYC", oldControl))), nil)
	}
	at := func(target string, rate float64) analysis.Result {
		return rated(target, slices.Repeat([]float64{rate}, 6)...)
	}
	wantRuling(t, judge(failing(0), having(at("a", 50), analysis.ErrorRate, 0), at("x", 200), at("x", 100)))
	wantRuling(t, judge(at("a", 100), at("a", 40), at("x", 200), at("x", 100)), "regressed: fell 20%")
	memory := func(r analysis.Result) analysis.Result { return having(r, analysis.PeakMemory, around(1e6)...) }
	wantRuling(t, judge(memory(at("a", 100)), memory(at("a", 50)), at("x", 200), at("x", 100)), "?unlike_machines: was not judged: memory")
	// A control that keeps up with the whole load has the same rate on any machine.
	idle := with(at("x", 200), keptUp)
	wantRuling(t, judge(at("a", 100), at("a", 50), idle, idle), "?unlike_machines: was not judged: sustained rate")
}

func TestAnErrorRateOfAPartOfTheLoadIsADoubt(t *testing.T) {
	gate := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: analysis.ErrorRate, Max: new(0.001)}}}
	partly := with(failing(0), func(r *analysis.Result) {
		r.Status, r.Reasons = analysis.Degraded, []analysis.Reason{{Code: "load_not_delivered", Message: "660 requests were never sent"}}
	})
	wantRuling(t, compare.Gate(gate, night(1, failing(0)), nil, nil))
	wantRuling(t, compare.Gate(gate, night(1, partly), nil, nil), "?load_not_delivered: covers only a part of the load: 660 requests")
}

package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// recentRuns is how many earlier runs of a result make its usual level.
	recentRuns = 20
	// enoughRuns is how many it takes to know how much the runs vary.
	enoughRuns = 5
	// drasticFactor is how many times worse or better a figure must be to count with fewer.
	drasticFactor = 3
)

// trial judges one result for regressions.
type trial struct {
	gate   analysis.Gate
	ruling *analysis.Ruling
	now    sighting
}

func judgeRegressions(g analysis.Gate, ruling *analysis.Ruling, run analysis.Report, baseline *analysis.Report, history []analysis.Report) {
	earlier := filter(history, func(r analysis.Report) bool { return r.Started.Before(run.Started) })
	switch {
	case baseline != nil && baseline.Started.Equal(run.Started):
		baseline = nil
		doubt(ruling, "no_baseline", "the baseline is the judged run itself, so no regression was judged against it")
	case len(earlier) == 0 && (baseline == nil || len(history) > 0):
		doubt(ruling, "no_history", "there is no earlier run in the history, so no regression was judged against it")
	}
	for _, control := range g.Controls {
		if !slices.ContainsFunc(resultsOf(run, control), analysis.Result.Measured) {
			doubt(ruling, "no_control", "the control %s has no figures in this run, so it cancels nothing", control)
		}
	}
	judged := filter(run.Results, func(r analysis.Result) bool {
		return r.Measured() && r.Kind != spec.Direct && !slices.Contains(g.Controls, r.Target)
	})
	for _, now := range judged {
		t := trial{g, ruling, sighting{&now, &run}}
		if baseline != nil {
			t.againstBaseline(baseline)
		}
		if len(earlier) > 0 {
			t.againstHistory(earlier)
		}
	}
	absent := filter(g.Metrics, func(m analysis.Metric) bool {
		return !slices.ContainsFunc(judged, func(r analysis.Result) bool { return hasMetric(r, m) })
	})
	switch {
	case !ruling.Passed():
	case judged == nil:
		doubt(ruling, "nothing_judged", "no result has figures, other than controls and the direct baseline")
	case absent != nil:
		doubt(ruling, "nothing_judged", "no result has %s, other than controls and the direct baseline", list(absent))
	}
}

func (t trial) metrics() []analysis.Metric {
	return filter(Metrics(), func(m analysis.Metric) bool { return len(t.gate.Metrics) == 0 || slices.Contains(t.gate.Metrics, m) })
}

func (t trial) againstBaseline(baseline *analysis.Report) {
	i, likeness := closest(*baseline, t.now.Target, *t.now.Result)
	if likeness == unrelated || !baseline.Results[i].Measured() {
		doubt(t.ruling, "no_baseline", "%s has no figures in the baseline", t.now.Subject())
		return
	}
	old := sighting{&baseline.Results[i], baseline}
	switch likeness {
	case sameTarget:
		doubt(t.ruling, "no_baseline", "%s is in the baseline only with other settings: %s", t.now.Subject(), differing(*old.Result, *t.now.Result))
	case sameNames:
		fail(t.ruling, "incomparable", "%s cannot be compared with the baseline: the fingerprints differ in %s", t.now.Subject(), differing(*old.Result, *t.now.Result))
	default:
		t.judge([]sighting{old}, false)
	}
}

func (t trial) againstHistory(history []analysis.Report) {
	var past []sighting
	why := ""
	for at := len(history) - 1; at >= 0; at-- {
		run := &history[at]
		switch i, likeness := closest(*run, t.now.Target, *t.now.Result); {
		case likeness < sameNames || !run.Results[i].Measured():
		case likeness > sameNames:
			past = append(past, sighting{&run.Results[i], run})
		case why == "":
			why = "the last one differs in " + differing(run.Results[i], *t.now.Result)
		}
	}
	if past == nil {
		doubt(t.ruling, "no_history", "%s", withNote(t.now.Subject().String()+" has no earlier run with its fingerprint", why))
		return
	}
	t.judge(past, true)
}

// judge compares each gated metric with the baseline's one result, or with those of the history, newest first.
func (t trial) judge(past []sighting, history bool) {
	var changes, untold []analysis.Change
	var unlike []string
	for _, metric := range t.metrics() {
		if !t.onBothSides(metric, past) {
			continue
		}
		if like, controls := t.yardstick(metric, past); like != nil {
			changes = append(changes, t.change(metric, like, controls, history))
		} else if !flawless(*t.now.Result, metric) {
			unlike = append(unlike, Title(metric))
		}
	}
	if unlike != nil {
		t.doubtMachines(unlike, past, history)
	}
	level := significance(changes)
	for _, c := range changes {
		if !setDelta(&c) {
			doubt(t.ruling, "from_zero", "%s", fromZero(c))
			continue
		}
		p := testDelta(c, 0)
		if history && len(c.Old.Rounds) < enoughRuns && (p == nil || *p > level || !drastic(c)) {
			p = nil
		}
		conclude(&c, p, level, t.gate.MaxRegression)
		if t.record(c, past[0].run); c.Finding == analysis.TooFew && !flawless(*t.now.Result, c.Metric) {
			untold = append(untold, c)
		}
	}
	if untold != nil {
		t.doubtTooFew(untold, past)
	}
}

// significance returns the level up to which the p of each of a result's changes is significant.
// Where nights differ by more than the largest regression, that holds back no false alarm. So
// against a history, the chance of one is divided among the metrics that could raise it.
func significance(changes []analysis.Change) float64 {
	sharing := filter(changes, func(c analysis.Change) bool {
		return c.History && (c.Metric != analysis.ErrorRate || max(c.Old.Max, c.New.Max) > errorRateFloor)
	})
	return alpha / float64(max(len(sharing), 1))
}

// drastic reports whether a move is too large for any run's luck, which a move of p99 never is.
func drastic(c analysis.Change) bool {
	smaller, larger := min(c.Old.Median, c.New.Median), max(c.Old.Median, c.New.Median)
	if c.Metric == analysis.ErrorRate {
		smaller = max(smaller, errorRateFloor)
	}
	return c.Metric != analysis.LatencyP99 && larger >= drasticFactor*smaller
}

// onBothSides reports whether this run and an earlier one have a metric, and doubts one that only one side has.
func (t trial) onBothSides(metric analysis.Metric, past []sighting) bool {
	had, has := slices.ContainsFunc(past, func(s sighting) bool { return hasMetric(*s.Result, metric) }), hasMetric(*t.now.Result, metric)
	switch {
	case has && !had && !flawless(*t.now.Result, metric):
		doubt(t.ruling, "no_figure", "%s had no %s before", t.now.Subject(), Title(metric))
	case !has && slices.ContainsFunc(past[:min(len(past), recentRuns)], func(s sighting) bool { return hasMetric(*s.Result, metric) }):
		doubt(t.ruling, "no_figure", "%s, though it had one before", lacking(*t.now.Result, metric))
	}
	return had && has
}

// yardstick returns the recent results that a metric can be judged against, oldest
// first: those that the returned controls scale, or else those on like machines.
func (t trial) yardstick(metric analysis.Metric, past []sighting) (like []sighting, controls []string) {
	recent := func(keep func(sighting) bool) (kept []sighting) {
		for _, s := range past {
			if len(kept) < recentRuns && hasMetric(*s.Result, metric) && keep(s) {
				kept = append(kept, s)
			}
		}
		slices.Reverse(kept)
		return kept
	}
	controls = filter(t.gate.Controls, func(control string) bool { return t.now.pace(metric, []string{control}) != nil })
	if controls != nil {
		if like = recent(func(s sighting) bool { return s.pace(metric, controls) != nil }); like != nil {
			return like, controls
		}
		doubt(t.ruling, "no_control", "%s: %s was judged without %s, which had no such figure before", t.now.Subject(), Title(metric), list(controls))
	}
	return recent(t.onLikeMachine), nil
}

func (t trial) onLikeMachine(s sighting) bool { return onLikeMachine(t.now.Result, s.Result) }

// change returns both sides of a metric, without a finding.
func (t trial) change(metric analysis.Metric, past []sighting, controls []string, history bool) analysis.Change {
	c, _, _ := changeOf(*past[0].Result, *t.now.Result, metric)
	c.History, c.Controls = history, controls
	level := median(t.now.pace(metric, controls))
	earlier := collect(past, func(s sighting) []float64 { return s.scaled(metric, controls, level) })
	c.Old, c.New = NewSpread(earlier[0]), NewSpread(t.now.scaled(metric, controls, level))
	if history {
		medians := collect(earlier, median)
		c.Old, c.OldAtLeast = NewSpread(medians), boundAtMedian(medians, func(i int) bool { return comparesAsBound(*past[i].Result, metric) }) >= 0
	}
	return c
}

func (t trial) record(c analysis.Change, oldRun *analysis.Report) {
	t.ruling.Changes = append(t.ruling.Changes, c)
	// A loss is larger than it reads if the old rate, or the new latency, was in truth higher.
	understated := c.NewAtLeast
	if HigherIsBetter(c.Metric) {
		understated = c.OldAtLeast
	}
	switch {
	case c.Finding == analysis.TooFew:
	case c.Finding == analysis.Regressed:
		t.failRegressed(c, oldRun)
	case t.excess(c) > 0 && c.Finding == analysis.LowerBound:
		doubt(t.ruling, string(analysis.LowerBound), "%s, but a lower bound proves no loss", DescribeChange(c))
	case t.excess(c) > 0 && c.RoundsNeeded > 0:
		doubt(t.ruling, "noisy", "%s, but the figures vary too much to tell: it would take about %d rounds a side", DescribeChange(c), c.RoundsNeeded)
	case t.excess(c) > 0:
		doubt(t.ruling, "noisy", "%s, but the figures vary too much to tell", DescribeChange(c))
	case understated && !flawless(*t.now.Result, c.Metric):
		doubt(t.ruling, string(analysis.LowerBound), "%s, but a lower bound can hide a loss", DescribeChange(c))
	}
}

// excess is how far a loss goes beyond what the gate allows.
func (t trial) excess(c analysis.Change) float64 {
	return lossOf(c) - marginOf(c, t.gate.MaxRegression)
}

func (t trial) failRegressed(c analysis.Change, oldRun *analysis.Report) {
	allowed := percent(t.gate.MaxRegression)
	if c.Metric == analysis.ErrorRate {
		allowed = hundredths(marginOf(c, t.gate.MaxRegression)) + " points"
	}
	message := DescribeChange(c) + ", more than the " + allowed + " allowed"
	if t.now.Status == analysis.Degraded {
		message += "; it " + outcomeOf(*t.now.Result)
	}
	if warning := driftWarning(*oldRun, *t.now.run); warning != "" && !c.History && c.Controls == nil {
		message += "; " + warning
	}
	fail(t.ruling, string(analysis.Regressed), "%s", message)
}

// doubtMachines speaks once for the metrics of a result that only unlike machines had before.
func (t trial) doubtMachines(titles []string, past []sighting, history bool) {
	other, side := past[slices.IndexFunc(past, func(s sighting) bool { return !t.onLikeMachine(s) })], "the baseline"
	if history {
		side = "earlier runs"
	}
	doubt(t.ruling, unlikeMachines, "%s ran on %s, and %s on %s, so what no control scales was not judged: %s",
		t.now.Subject(), cpuModelsOf(t.now.Settings.Rig), side, cpuModelsOf(other.Settings.Rig), list(titles))
}

// doubtTooFew speaks once for all of a result's metrics, and gives the worst loss that it leaves unjudged.
func (t trial) doubtTooFew(untold []analysis.Change, past []sighting) {
	worst := slices.MaxFunc(untold, func(a, b analysis.Change) int { return cmp.Compare(t.excess(a), t.excess(b)) })
	message := fmt.Sprintf("too few rounds to tell: the baseline has %d and this run %d, and it takes 4 a side", len(worst.Old.Rounds), len(worst.New.Rounds))
	if worst.History {
		where := ""
		if worst.Controls == nil && len(filter(past, t.onLikeMachine)) < len(past) {
			where = " on " + cpuModelsOf(t.now.Settings.Rig).String()
		}
		message = fmt.Sprintf("too few earlier runs to tell: the history has %d%s, and it takes %d", len(worst.Old.Rounds), where, enoughRuns)
	}
	if t.excess(worst) > 0 {
		doubt(t.ruling, string(analysis.TooFew), "%s, but there are %s", DescribeChange(worst), message)
	} else {
		doubt(t.ruling, string(analysis.TooFew), "%s has %s", worst.Subject, message)
	}
}

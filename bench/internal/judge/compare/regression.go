package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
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

// regressionJudge judges one result for regressions.
type regressionJudge struct {
	gate   analysis.Gate
	ruling *analysis.Ruling
	now    runResult
}

func earlierRuns(history []analysis.Report, run analysis.Report) []analysis.Report {
	last := LastStarted(run)
	return seq.Filter(history, func(r analysis.Report) bool { return r.Started.Before(last) && !sameRun(r, run) })
}

// judgeRegressions judges absolute figures: all of a result without a pair, and of any other only those that the gate names and no pair measures.
func judgeRegressions(g analysis.Gate, ruling *analysis.Ruling, run analysis.Report, baseline *analysis.Report, history []analysis.Report) {
	judged := seq.Filter(run.Results, func(r analysis.Result) bool {
		return r.Measured() && r.Kind != spec.Direct && !slices.Contains(g.Controls, r.Target)
	})
	earlier := earlierRuns(history, run)
	past := earlier
	if baseline != nil {
		past = append(slices.Clone(earlier), *baseline)
	}
	redefined := seq.Filter(judged, func(r analysis.Result) bool { return pairMissesSpecChange(run, r, past) })
	for _, r := range redefined {
		doubt(ruling, "spec_changed", "the spec of %s has changed. Its pair cannot show that change, since both sides ran the new spec, so its figures are also judged against earlier runs. "+
			"To measure the change in a pair, keep the old spec as a target, and name it as the baseline", r.Subject())
	}
	unpaired, beyondPairs := seq.Filter(judged, func(r analysis.Result) bool { return !standsOnPair(run, r) }), UnpairedMetrics(g.Metrics)
	hasPairs := slices.ContainsFunc(BaselinePairs(run), analysis.Pair.Measured)
	if hasPairs && unpaired == nil && redefined == nil && beyondPairs == nil {
		return
	}
	noteUnpaired(ruling, unpaired)
	switch {
	case baseline != nil && sameRun(*baseline, run):
		baseline = nil
		doubt(ruling, "no_baseline", "the baseline is the judged run itself, so no regression was judged against it: give an earlier run as the baseline")
	case baseline == nil && history == nil && BaselinePairs(run) != nil:
		for _, r := range unpaired {
			doubt(ruling, "no_baseline", "%s was not judged for regressions, since it has no pair: give the gate a baseline or a history", r.Subject())
		}
	case baseline == nil && history == nil:
		doubt(ruling, "no_history", "the gate has no baseline and no history, so no regression was judged: give it one of them")
	case len(earlier) == 0 && (baseline == nil || len(history) > 0):
		doubt(ruling, "no_history", "there is no earlier run in the history, so no regression was judged against it. If this is not its first run, check the history's path")
	}
	for _, control := range g.Controls {
		if !slices.ContainsFunc(resultsOf(run, control), analysis.Result.Measured) {
			doubt(ruling, "no_control", "the control %s has no figures in this run, so it cannot show how fast the machine was: check its name and its status", control)
		}
	}
	for _, now := range judged {
		t := regressionJudge{g, ruling, runResult{&now, &run}}
		if standsOnPair(run, now) && !pairMissesSpecChange(run, now, past) {
			if beyondPairs == nil {
				continue
			}
			t.gate.Metrics = beyondPairs
		}
		if baseline != nil {
			t.againstBaseline(baseline)
		}
		if len(earlier) > 0 {
			t.againstHistory(earlier)
		}
	}
	absent := seq.Filter(g.Metrics, func(m analysis.Metric) bool {
		return !slices.ContainsFunc(judged, func(r analysis.Result) bool { return figure.Named(m).Has(r) })
	})
	switch {
	case !ruling.Passed():
	case judged == nil:
		doubt(ruling, "nothing_judged", "no regression was judged, since only controls and the target direct have figures")
	case absent != nil:
		doubt(ruling, "nothing_judged", "no result has %s, other than controls and the target direct: check the gate's metrics", phrase.List(absent))
	}
}

func (t regressionJudge) againstBaseline(baseline *analysis.Report) {
	i, match := closest(*baseline, nameIn(*baseline, *t.now.Result), *t.now.Result)
	if match == unrelated || !baseline.Results[i].Measured() {
		doubt(t.ruling, "no_baseline", "%s has no figures in the baseline, so it was not judged against it", t.now.Subject())
		return
	}
	old := runResult{&baseline.Results[i], baseline}
	switch {
	case old.sharesRounds(t.now):
		doubt(t.ruling, "no_baseline", "%s has some of the same rounds as the baseline, so it was not judged against that: give a baseline without this run", t.now.Subject())
	case match == sameTarget:
		doubt(t.ruling, "no_baseline", "%s was not judged against the baseline, which has it only with other settings: %s", t.now.Subject(), differing(*old.Result, *t.now.Result))
	case match == sameNames:
		fail(t.ruling, "incomparable", "%s cannot be compared with the baseline: the fingerprints differ in %s. Measure a new baseline with this run's settings", t.now.Subject(), differing(*old.Result, *t.now.Result))
	default:
		t.judge([]runResult{old}, false)
	}
}

func (t regressionJudge) againstHistory(history []analysis.Report) {
	var past []runResult
	why := ""
	for at := range slices.Backward(history) {
		run := &history[at]
		i, match := closest(*run, nameIn(*run, *t.now.Result), *t.now.Result)
		if match < sameNames {
			continue
		}
		switch old := (runResult{&run.Results[i], run}); {
		case !old.Measured() || !old.before(t.now):
		case match == sameNames:
			if why == "" {
				why = "the last one differs in " + differing(*old.Result, *t.now.Result)
			}
		case !slices.ContainsFunc(past, old.sharesRounds): // several gathered reports may hold the same rounds
			past = append(past, old)
		}
	}
	if past == nil {
		doubt(t.ruling, "no_history", "%s", phrase.WithNote(t.now.Subject().String()+" was not judged for regressions, since the history has no earlier run with its fingerprint", why))
		return
	}
	t.judge(past, true)
}

// judge compares each gated metric with the baseline's one result, or with those of the history, newest first.
func (t regressionJudge) judge(past []runResult, history bool) {
	var changes, tooFew []analysis.Change
	var unlike []string
	for _, f := range figure.Select(t.gate.Metrics...) {
		if !t.onBothSides(f, past) {
			continue
		}
		if like, controls := t.comparableRuns(f, past); like != nil {
			changes = append(changes, t.change(f, like, controls, history))
		} else if !f.Flawless(*t.now.Result) {
			unlike = append(unlike, f.Title)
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
		t.record(c, past[0].run)
		if c.Finding == analysis.TooFew && !figureOf(c).Flawless(*t.now.Result) {
			tooFew = append(tooFew, c)
		}
	}
	if tooFew != nil {
		t.doubtTooFew(tooFew, past)
	}
}

// significance returns the level up to which the p of each of a result's changes is significant.
// Where nights differ by more than the largest regression, that holds back no false alarm. So
// against a history, the chance of one is divided among the metrics that could raise it.
func significance(changes []analysis.Change) float64 {
	sharing := seq.Filter(changes, func(c analysis.Change) bool {
		return c.History && (!figureOf(c).InPoints() || max(c.Old.Max, c.New.Max) > figureOf(c).Floor)
	})
	return stats.Alpha / float64(max(len(sharing), 1))
}

// drastic reports whether a move is too large for any run's luck, which that of an erratic figure never is.
func drastic(c analysis.Change) bool {
	smaller, larger := min(c.Old.Median, c.New.Median), max(c.Old.Median, c.New.Median)
	if figureOf(c).InPoints() {
		smaller = max(smaller, figureOf(c).Floor)
	}
	return !figureOf(c).Erratic && larger >= drasticFactor*smaller
}

// onBothSides reports whether this run and an earlier one have a figure. If only one side has it, that is a doubt.
func (t regressionJudge) onBothSides(f *figure.Figure, past []runResult) bool {
	now := *t.now.Result
	last, has := slices.IndexFunc(past, func(s runResult) bool { return f.Has(*s.Result) }), f.Has(now)
	switch {
	case has && last < 0 && !f.Flawless(now):
		doubt(t.ruling, "no_figure", "%s had no %s before, so there is nothing to compare that with", now.Subject(), f.Title)
	case !has && last >= 0 && last < recentRuns:
		doubt(t.ruling, "no_figure", "%s, though it had one before", lacking(now, f))
	}
	return last >= 0 && has
}

// comparableRuns returns the recent results that a metric can be judged against, oldest
// first: those that the returned controls scale, or else those on like machines.
func (t regressionJudge) comparableRuns(f *figure.Figure, past []runResult) (like []runResult, controls []string) {
	recent := func(keep func(runResult) bool) (kept []runResult) {
		for _, s := range past {
			if len(kept) < recentRuns && f.Has(*s.Result) && keep(s) {
				kept = append(kept, s)
			}
		}
		slices.Reverse(kept)
		return kept
	}
	controls = seq.Filter(t.gate.Controls, func(control string) bool { return t.now.controlSpeed(f, []string{control}) != nil })
	if controls != nil {
		if like = recent(func(s runResult) bool { return s.controlSpeed(f, controls) != nil }); like != nil {
			return like, controls
		}
		doubt(t.ruling, "no_control", "%s: %s was judged without %s as a control, since the earlier runs lack the control's figure", t.now.Subject(), f.Title, phrase.List(controls))
	}
	return recent(t.onLikeMachine), nil
}

func (t regressionJudge) onLikeMachine(s runResult) bool {
	return onLikeMachine(t.now.Result, s.Result)
}

// change returns both sides of a metric, without a finding.
func (t regressionJudge) change(f *figure.Figure, past []runResult, controls []string, history bool) analysis.Change {
	c, _, _ := changeOf(*past[0].Result, *t.now.Result, f)
	c.History, c.Controls = history, controls
	level := stats.Median(t.now.controlSpeed(f, controls))
	earlier := seq.Map(past, func(s runResult) []float64 { return s.scaled(f, controls, level) })
	c.Old, c.New = stats.NewSpread(earlier[0]), stats.NewSpread(t.now.scaled(f, controls, level))
	if history {
		medians := seq.Map(earlier, stats.Median)
		c.Old, c.OldAtLeast = stats.NewSpread(medians), stats.MedianIsBound(medians, func(i int) bool { return comparesAsBound(*past[i].Result, f) })
	}
	return c
}

func (t regressionJudge) record(c analysis.Change, oldRun *analysis.Report) {
	t.ruling.Changes = append(t.ruling.Changes, c)
	// A loss is larger than it reads if the old rate, or the new latency, was in truth higher.
	understated := c.NewAtLeast
	if figureOf(c).Better == figure.Higher {
		understated = c.OldAtLeast
	}
	switch {
	case c.Finding == analysis.TooFew:
	case c.Finding == analysis.Regressed:
		t.failRegressed(c, oldRun)
	case t.excess(c) > 0 && c.Finding == analysis.LowerBound:
		doubt(t.ruling, string(analysis.LowerBound), "%s, but a lower bound proves no loss: see the report for what limited the measurement", describe(c))
	case t.excess(c) > 0 && c.RoundsNeeded > 0:
		doubt(t.ruling, "noisy", "%s, but the figures vary too much to tell: it would take about %d rounds a side", describe(c), c.RoundsNeeded)
	case t.excess(c) > 0:
		doubt(t.ruling, "noisy", "%s, but the figures vary too much to tell: pair the target with a baseline for a more exact answer", describe(c))
	case understated && !figureOf(c).Flawless(*t.now.Result):
		doubt(t.ruling, string(analysis.LowerBound), "%s, but a lower bound can hide a loss: see the report for what limited the measurement", describe(c))
	}
}

// excess is how far a loss goes beyond what the gate allows.
func (t regressionJudge) excess(c analysis.Change) float64 {
	return lossOf(c) - marginOf(c, t.gate.MaxRegression)
}

func (t regressionJudge) failRegressed(c analysis.Change, oldRun *analysis.Report) {
	allowed := phrase.Percent(t.gate.MaxRegression)
	if figureOf(c).InPoints() {
		allowed = figureOf(c).Difference(marginOf(c, t.gate.MaxRegression))
	}
	message := describe(c) + ", more than the " + allowed + " allowed"
	if figureOf(c).Unit == figure.Count && marginOf(c, t.gate.MaxRegression) < 1 {
		message = describe(c) + ", and no rise is allowed"
	}
	if t.now.Status == analysis.Degraded {
		message += "; it " + outcomeOf(*t.now.Result)
	}
	if warning := driftWarning(*oldRun, *t.now.run); warning != "" && !c.History && c.Controls == nil {
		message += "; " + warning
	}
	fail(t.ruling, string(analysis.Regressed), "%s", message)
}

// doubtMachines speaks once for the metrics of a result that only unlike machines had before.
func (t regressionJudge) doubtMachines(titles []string, past []runResult, history bool) {
	other, side := past[slices.IndexFunc(past, func(s runResult) bool { return !t.onLikeMachine(s) })], "the baseline"
	if history {
		side = "earlier runs"
	}
	doubt(t.ruling, unlikeMachines, "%s ran on %s, and %s on %s, so this was not judged: %s. Use a pair or a control to compare across models of CPU",
		t.now.Subject(), CPUModelsOf(t.now.Settings.Rig), side, CPUModelsOf(other.Settings.Rig), phrase.List(titles))
}

// doubtTooFew speaks once for all of a result's metrics, and gives the worst loss that it leaves unjudged.
func (t regressionJudge) doubtTooFew(tooFew []analysis.Change, past []runResult) {
	worst := slices.MaxFunc(tooFew, func(a, b analysis.Change) int { return cmp.Compare(t.excess(a), t.excess(b)) })
	message := fmt.Sprintf("too few rounds to tell: the baseline has %d and this run %d, and each needs at least 4", len(worst.Old.Rounds), len(worst.New.Rounds))
	if f := figureOf(worst); lacksRounds(*t.now.Result, f) || lacksRounds(*past[0].Result, f) {
		message = phrase.WithNote(message, renderAgain)
	}
	if worst.History {
		where := ""
		if worst.Controls == nil && len(seq.Filter(past, t.onLikeMachine)) < len(past) {
			where = " on " + CPUModelsOf(t.now.Settings.Rig).String()
		}
		message = fmt.Sprintf("too few earlier runs to tell: the history has %d%s, and it takes %d", len(worst.Old.Rounds), where, enoughRuns)
	}
	if t.excess(worst) > 0 {
		doubt(t.ruling, string(analysis.TooFew), "%s, but there are %s", describe(worst), message)
	} else {
		doubt(t.ruling, string(analysis.TooFew), "%s has %s", worst.Subject, message)
	}
}

// runResult is a result, with the run in which its controls are found.
type runResult struct {
	*analysis.Result
	run *analysis.Report
}

// controlSpeed returns the geometric mean of the controls in each round, or nil if one lacks a round
// of the metric, or has a figure that says nothing of this machine's speed. Without controls it is 1.
func (s runResult) controlSpeed(f *figure.Figure, controls []string) []float64 {
	own, _ := f.Spread(*s.Result)
	pace := slices.Repeat([]float64{1}, len(own.Rounds))
	for _, control := range controls {
		i, match := closest(*s.run, control, *s.Result)
		if match < sameSettings || !onLikeMachine(s.Result, &s.run.Results[i]) || f.InPoints() || f.Flawless(s.run.Results[i]) {
			return nil
		}
		spread, found := f.Spread(s.run.Results[i])
		if !found || spread.Min <= 0 || len(spread.Rounds) != len(pace) {
			return nil
		}
		for round, value := range spread.Rounds {
			pace[round] *= math.Pow(value, 1/float64(len(controls)))
		}
	}
	return pace
}

// scaled returns the rounds as they would be with the controls at level. Each is set
// against the same round of the controls, which keeps the rounds independent.
func (s runResult) scaled(f *figure.Figure, controls []string, level float64) []float64 {
	own, _ := f.Spread(*s.Result)
	values := s.controlSpeed(f, controls)
	for round, pace := range values {
		values[round] = stats.Tidy(own.Rounds[round] * level / pace)
	}
	return values
}

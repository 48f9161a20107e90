package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// pairedMetrics lists what a pair measures. Its throughput at saturation stands for the sustained rate.
var pairedMetrics = append([]analysis.Metric{analysis.SustainedRPS}, paired.Costs...)

// UnpairedMetrics returns those of the metrics that no pair measures.
func UnpairedMetrics(metrics []analysis.Metric) []analysis.Metric {
	return seq.Filter(metrics, func(m analysis.Metric) bool { return !slices.Contains(pairedMetrics, m) })
}

// BaselinePairs returns the pairs that set a target against its baseline, which are those that a gate judges.
func BaselinePairs(run analysis.Report) []analysis.Pair {
	return seq.Filter(run.Pairs, func(p analysis.Pair) bool { return !p.Ranking })
}

// PairOf returns the last pair in which a result's target and its baseline both have figures.
func PairOf(run analysis.Report, r analysis.Result) (analysis.Pair, bool) {
	for _, p := range slices.Backward(BaselinePairs(run)) {
		if p.Measured() && subjectOf(p, p.Target) == r.Subject() && p.Fingerprint == r.Fingerprint {
			return p, true
		}
	}
	return analysis.Pair{}, false
}

// standsOnPair reports whether a result was a side of a pair, which then speaks in place of its absolute figures.
// A target that only serves as another's baseline is taken not to change, as a control is.
func standsOnPair(run analysis.Report, r analysis.Result) bool {
	_, found := PairOf(run, r)
	return found || slices.ContainsFunc(BaselinePairs(run), func(p analysis.Pair) bool { return p.Measured() && subjectOf(p, p.Base) == r.Subject() })
}

// pairMissesSpecChange reports whether a result's spec differs from that of its last earlier result, while its pair ran the new one on both sides.
func pairMissesSpecChange(run analysis.Report, r analysis.Result, past []analysis.Report) bool {
	if p, found := PairOf(run, r); !found || p.BaseSide.Definition != r.Definition {
		return false
	}
	for _, earlier := range slices.Backward(past) {
		if i := slices.IndexFunc(earlier.Results, func(old analysis.Result) bool { return old.Subject() == r.Subject() && old.Measured() }); i >= 0 {
			old := earlier.Results[i].Definition
			return old != "" && old != r.Definition
		}
	}
	return false
}

func subjectOf(p analysis.Pair, side string) analysis.Subject {
	return analysis.Subject{Target: side, Profile: p.Profile, Limits: p.Limits}
}

func sideOutcome(s analysis.Side) string {
	return outcomeOf(analysis.Result{Status: s.Status, Reasons: s.Reasons})
}

func judgePairs(g analysis.Gate, r *analysis.Ruling, run analysis.Report, history []analysis.Report) {
	for _, p := range BaselinePairs(run) {
		subject := subjectOf(p, p.Target)
		own := seq.Filter(run.Results, func(res analysis.Result) bool { return res.Subject() == subject })
		switch status := p.TargetSide.Status; {
		case own != nil && !slices.ContainsFunc(own, analysis.Result.Measured): // its result has said why
		case status == analysis.Failed || status == analysis.Invalid:
			fail(r, string(status), "paired with %s, %s %s", p.Base, subject, sideOutcome(p.TargetSide))
		case !p.BaseSide.Measured():
			doubt(r, "no_baseline", "%s could not be paired, since its baseline %s %s", subject, p.Base, sideOutcome(p.BaseSide))
		case !p.TargetSide.Measured():
			fail(r, "missing", "paired with %s, %s %s", p.Base, subject, sideOutcome(p.TargetSide))
		default:
			judgeRatios(g, r, p)
			recallLoss(g, r, p, earlierRuns(history, run))
		}
	}
}

// pairedChanges returns a change for each gated metric that a pair has.
func pairedChanges(g analysis.Gate, p analysis.Pair) (changes []analysis.Change) {
	for _, metric := range pairedMetrics {
		ratio, has := p.Costs[metric]
		if metric == analysis.SustainedRPS {
			ratio, has = p.Ratio, true
		}
		if !has || ratio.Change == nil || len(g.Metrics) > 0 && !slices.Contains(g.Metrics, metric) {
			continue
		}
		c := analysis.Change{Subject: subjectOf(p, p.Target), Against: p.Base, Metric: metric, Paired: true, Delta: *ratio.Change, Interval: &ratio.Interval}
		c.Finding = paired.Find(ratio.Interval, figureOf(c).Better, allowedLoss(g, p, metric))
		if metric == analysis.SustainedRPS && p.Reason(analysis.HeldBack) != "" && c.Finding == analysis.Unchanged {
			c.Finding = analysis.Inconclusive
		}
		changes = append(changes, c)
	}
	return changes
}

// allowedLoss falls back on the effect that the pair was measured to decide. Its rounds stop
// once the throughput is decided, so the costs are not held to less than the usual share.
func allowedLoss(g analysis.Gate, p analysis.Pair, metric analysis.Metric) float64 {
	if metric == analysis.SustainedRPS {
		return cmp.Or(g.MaxRegression, p.MinEffect, DefaultMinEffect)
	}
	return cmp.Or(g.MaxRegression, max(p.MinEffect, DefaultMinEffect))
}

func judgeRatios(g analysis.Gate, r *analysis.Ruling, p analysis.Pair) {
	changes, subject := pairedChanges(g, p), subjectOf(p, p.Target)
	r.Changes = append(r.Changes, changes...)
	for _, c := range changes {
		allowed, isRate := allowedLoss(g, p, c.Metric), c.Metric == analysis.SustainedRPS
		switch held := p.Reason(analysis.HeldBack); {
		case c.Finding == analysis.Regressed:
			fail(r, string(analysis.Regressed), "%s, more than the %s allowed", describe(c), phrase.Percent(allowed))
		case c.Finding == analysis.Improved:
		case isRate && held != "":
			doubt(r, analysis.HeldBack, "%s against %s: %s", subject, p.Base, held)
		case isRate && (c.Interval.Low == nil || *c.Interval.Low <= -allowed), lossOf(c) > allowed:
			doubt(r, string(analysis.Inconclusive), "%s, so a loss of %s is neither shown nor ruled out; %s", describe(c), phrase.Percent(allowed), cure(p, c, allowed))
		}
	}
	for _, metric := range pairedMetrics {
		wanted := slices.Contains(g.Metrics, metric) || len(g.Metrics) == 0 && metric == analysis.SustainedRPS
		if wanted && !slices.ContainsFunc(changes, func(c analysis.Change) bool { return c.Metric == metric }) {
			doubt(r, "no_figure", "%s against %s: too few rounds measured its %s, so that was not judged", subject, p.Base, pairedTitle(metric))
		}
	}
}

// cure says what would settle an inconclusive change.
func cure(p analysis.Pair, c analysis.Change, allowed float64) string {
	switch {
	case p.Reason(analysis.Interrupted) != "":
		return "the pair was stopped before its end"
	case c.Metric != analysis.SustainedRPS:
		return "to get more rounds, give the pair more time or a smaller minimum effect"
	case allowed != p.MinEffect:
		return fmt.Sprintf("the pair was measured for a minimum effect of %s, so set that to %s", phrase.Percent(p.MinEffect), phrase.Percent(allowed))
	case p.SecondsNeeded == nil:
		return "the change is so close to that limit that more time would not settle it"
	}
	return fmt.Sprintf("the pair would need about %.0f seconds, so raise max_time or --max-time", *p.SecondsNeeded)
}

// recallLoss keeps a repeated run from passing without a word. Once a slower build is published, it is its own baseline.
func recallLoss(g analysis.Gate, r *analysis.Ruling, p analysis.Pair, history []analysis.Report) {
	build := BuildOf(p.TargetSide)
	if build == "" || build != BuildOf(p.BaseSide) {
		return
	}
	for _, run := range slices.Backward(history) {
		for _, old := range BaselinePairs(run) {
			if subjectOf(old, old.Target) != subjectOf(p, p.Target) || BuildOf(old.TargetSide) != build || BuildOf(old.BaseSide) == build {
				continue
			}
			if lost := seq.Filter(pairedChanges(g, old), func(c analysis.Change) bool { return c.Finding == analysis.Regressed }); lost != nil {
				doubt(r, "known_regression", "%s was paired with its own build, which regressed on %s: %s",
					p.Target, run.Started.UTC().Format("2 January 2006"), describe(lost[0]))
			}
			return
		}
	}
}

// BuildOf returns the commit that a side was built from, or else the checksum of its release, or "".
func BuildOf(s analysis.Side) string { return cmp.Or(s.Source.Commit, s.Source.SHA256) }

// noteUnpaired says why results are judged by figures that a slower machine moves, and what to do.
func noteUnpaired(r *analysis.Ruling, results []analysis.Result) {
	results = seq.Filter(results, func(res analysis.Result) bool { return res.Scenario == "" && !res.Settings.External })
	note := func(canBeHadAgain bool, advice string) {
		kept := seq.Filter(results, func(res analysis.Result) bool { return (res.Source.Commit+res.Source.SHA256 != "") == canBeHadAgain })
		if names := seq.Distinct(kept, func(res analysis.Result) string { return res.Target }); len(names) > 0 {
			message := fmt.Sprintf("%s had no pair, so a change in the machine's speed can look like a change in the target. %s", phrase.List(names), advice)
			r.Notes = append(r.Notes, analysis.Reason{Code: "unpaired", Message: message})
		}
	}
	note(true, "Give the run a history that holds an earlier build, or name a baseline")
	note(false, "To get a pair, name a baseline or give the target a source, since bench cannot fetch an earlier version of an installed program or an image")
}

func pairedTitle(metric analysis.Metric) string {
	if metric == analysis.SustainedRPS {
		return "throughput"
	}
	return figure.Named(metric).Title
}

// describePaired gives no figure of either side, since only their ratio is a result.
func describePaired(c analysis.Change) string {
	size := func(change float64) string { return phrase.Percent(math.Abs(change)) }
	low, high := c.Interval.Low, c.Interval.High
	var text string
	switch {
	case low == nil:
		text = "has too few paired rounds to be compared with " + c.Against
	case *low > 0:
		text = fmt.Sprintf("is %s higher than that of %s, between %s and %s", size(c.Delta), c.Against, size(*low), size(*high))
	case *high < 0:
		text = fmt.Sprintf("is %s lower than that of %s, between %s and %s", size(c.Delta), c.Against, size(*high), size(*low))
	default:
		text = fmt.Sprintf("is between %s lower and %s higher than that of %s", size(*low), size(*high), c.Against)
	}
	return fmt.Sprintf("%s: %s %s", c.Subject, pairedTitle(c.Metric), text)
}

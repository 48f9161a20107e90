package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func fail(r *analysis.Ruling, code, format string, args ...any) {
	r.Failures = append(r.Failures, analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)})
}

func doubt(r *analysis.Ruling, code, format string, args ...any) {
	r.Doubts = append(r.Doubts, analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)})
}

// ValidateGate returns every reason for which the gate makes no sense.
func ValidateGate(g analysis.Gate) error {
	errs := []error{checkShare("the largest regression", g.MaxRegression)}
	if slices.Contains(g.Require, "") || slices.Contains(g.Controls, "") {
		errs = append(errs, errors.New("a name in require or controls is empty: remove it"))
	}
	errs = append(errs, seq.Map(g.Metrics, figure.CheckName)...)
	return errors.Join(append(errs, seq.Map(g.Thresholds, checkThreshold)...)...)
}

// Gate rules on a run. A target that was paired with a baseline is judged by that pair. Any other is judged
// against the rounds of baseline, and against the spread between the runs of history, oldest first,
// where those are not nil. The run's own rounds are left out of both.
func Gate(g analysis.Gate, run analysis.Report, baseline *analysis.Report, history []analysis.Report) analysis.Ruling {
	ruling := analysis.Ruling{Failures: []analysis.Reason{}, Doubts: []analysis.Reason{}, Changes: []analysis.Change{}}
	if err := ValidateGate(g); err != nil {
		fail(&ruling, "bad_gate", "%v", err)
		return ruling
	}
	g = overVariants(g, run.Results)
	judgePairs(g, &ruling, run, history)
	judgePresence(&ruling, run, g.Require)
	for _, threshold := range g.Thresholds {
		judgeThreshold(&ruling, run, threshold)
	}
	for _, metric := range g.Metrics {
		if err := figure.CheckPart(metric, run.Results); err != nil {
			fail(&ruling, "bad_gate", "%v", err)
		}
	}
	if g.MaxRegression > 0 || len(g.Metrics) > 0 || baseline != nil || history != nil {
		g.MaxRegression = cmp.Or(g.MaxRegression, DefaultMinEffect)
		judgeRegressions(g, &ruling, run, baseline, history)
	}
	ruling.Changes = seq.Map(ruling.Changes, described)
	if g.RequireEvidence && len(ruling.Doubts) > 0 {
		fail(&ruling, "too_little_evidence", "the gate requires evidence, so it fails on what it could not judge: %s", ruling.Doubts[0].Message)
	}
	return ruling
}

const incomplete = "incomplete"

func judgePresence(r *analysis.Ruling, run analysis.Report, required []string) {
	if run.Incomplete != "" {
		fail(r, incomplete, "the run is incomplete: %s", run.Incomplete)
	}
	for _, res := range run.Results {
		switch {
		case res.Status == analysis.Failed || res.Status == analysis.Invalid:
			fail(r, string(res.Status), "%s %s", res.Subject(), outcomeOf(res))
		case res.Status != analysis.Skipped && !res.Measured():
			fail(r, "missing", "%s has the unknown status %q: if a newer bench wrote this report, upgrade bench", res.Subject(), res.Status)
		case res.Measured() && !didWork(res):
			fail(r, "missing", "%s is %s, but no figure shows that it served a request: measure it again", res.Subject(), res.Status)
		}
	}
	pairs := seq.Filter(BaselinePairs(run), func(p analysis.Pair) bool { return p.Measured() && p.Change != nil })
	for _, target := range required {
		switch results := resultsOf(run, target); {
		case len(results) == 0 && slices.ContainsFunc(pairs, func(p analysis.Pair) bool { return p.Base == target || p.Target == target }):
		case len(results) == 0:
			fail(r, "missing", "%s is required, and is not in the run: add it to the run's targets, or correct its name in the gate", target)
		case !slices.ContainsFunc(results, analysis.Result.Measured):
			fail(r, "missing", "%s is required, and has no figures: it %s", target, outcomeOf(results[0]))
		}
	}
	targets := seq.Filter(run.Results, func(res analysis.Result) bool { return res.Kind != spec.Direct })
	switch {
	case !r.Passed(), pairs != nil:
	case len(run.Results) == 0 && len(run.Bisections) > 0:
		fail(r, "missing", "this is a bisection, which no gate can pass; give the folder of a run or of a pair")
	case !slices.ContainsFunc(run.Results, analysis.Result.Measured):
		fail(r, "missing", "nothing was measured: the report says why each target was skipped")
	case targets != nil && !slices.ContainsFunc(targets, analysis.Result.Measured):
		fail(r, "missing", "nothing was measured but the target direct: the report says why each target was skipped")
	}
}

// didWork does not take the status on trust, since a stored report.json can call a result ok at 0 req/s.
func didWork(r analysis.Result) bool {
	rate, _ := figure.Sustained.Overall(r)
	took, _ := figure.TaskTime.Overall(r)
	return r.Counts.OK > 0 || rate > 0 || took > 0
}

func checkThreshold(t analysis.Threshold) error {
	unusable := func(bound *float64) bool { return bound != nil && (!(*bound >= 0) || math.IsInf(*bound, 0)) }
	noShare := func(bound *float64) bool { return bound != nil && *bound >= 1 }
	switch {
	case figure.CheckName(t.Metric) != nil:
		return figure.CheckName(t.Metric)
	case t.Min == nil && t.Max == nil:
		return fmt.Errorf("the threshold on %s has neither a minimum nor a maximum: give it min or max", t.Metric)
	case unusable(t.Min) || unusable(t.Max):
		return fmt.Errorf("the bounds on %s must be numbers from 0 up", t.Metric)
	case figure.Named(t.Metric).Unit == figure.Share && (noShare(t.Min) || noShare(t.Max)):
		return fmt.Errorf("a bound on %s must be a share below 1, such as 0.05 for 5%%", t.Metric)
	case t.Min != nil && t.Max != nil && *t.Min > *t.Max:
		return fmt.Errorf("the minimum of %s, %g, is above its maximum, %g", t.Metric, *t.Min, *t.Max)
	}
	return nil
}

// covers leaves out the results that by their nature lack the metric.
func covers(t analysis.Threshold, r analysis.Result) bool {
	return figure.Named(t.Metric).Applies(r) && matches(t, r)
}

// matches leaves out the target direct unless it is named.
func matches(t analysis.Threshold, r analysis.Result) bool {
	fits := func(want, got string) bool { return want == "" || want == got }
	return (t.Target == r.Target || t.Target == "" && r.Kind != spec.Direct) && fits(t.Profile, r.Profile) && fits(t.Scenario, r.Scenario) && fits(t.Limits, r.Limits)
}

func judgeThreshold(r *analysis.Ruling, run analysis.Report, t analysis.Threshold) {
	covered := seq.Filter(run.Results, func(r analysis.Result) bool { return covers(t, r) })
	name := phrase.WithNote("the threshold on "+string(t.Metric), phrase.JoinSet(t.Target, t.Profile, t.Scenario, t.Limits))
	switch {
	case len(covered) == 0:
		// Otherwise a misspelt name would pass for ever.
		advice := "check its names against the report"
		if err := figure.CheckPart(t.Metric, run.Results); err != nil {
			advice = err.Error()
		} else if len(run.Results) == 0 && len(run.Pairs) > 0 {
			advice = "a pair has only changes, and no figures for a threshold. Gate a bench run with a baseline, which has both"
		}
		fail(r, "threshold", "%s matches no result that has that metric: %s", name, advice)
	case !slices.ContainsFunc(covered, analysis.Result.Measured):
		fail(r, "threshold", "%s matches only results without figures: %s %s", name, covered[0].Subject(), outcomeOf(covered[0]))
	}
	f := figure.Named(t.Metric)
	for _, res := range seq.Filter(covered, analysis.Result.Measured) {
		if f.Part == figure.OfEvent {
			doubtEvents(r, res, name)
		} else if strings.HasPrefix(string(t.Metric), string(analysis.ErrorRate)) {
			// An error rate leaves out the requests that the rig could not carry.
			doubtReasons(r, res, name+" covers only a part of the load", "load_not_delivered")
		}
		value, found := f.Overall(res)
		atLeast := f.AtLeast(res)
		reading := fmt.Sprintf("%s: %s is %s", res.Subject(), f.Title, f.Unit.Format(value, atLeast))
		switch {
		case !found || f.AbsentIsZero && f.In(res) == nil:
			fail(r, "threshold", "%s, so it cannot meet its threshold", lacking(res, f))
		case t.Min != nil && value < *t.Min && atLeast:
			fail(r, "threshold", "%s, so it may be under the minimum of %s", reading, f.Unit.Format(*t.Min, false))
		case t.Min != nil && value < *t.Min:
			fail(r, "threshold", "%s, under the minimum of %s", reading, f.Unit.Format(*t.Min, false))
		case t.Max != nil && value > *t.Max:
			fail(r, "threshold", "%s, over the maximum of %s", reading, f.Unit.Format(*t.Max, false))
		case t.Max != nil && atLeast:
			fail(r, "threshold", "%s, so it may be over the maximum of %s", reading, f.Unit.Format(*t.Max, false))
		}
	}
}

// doubtReasons turns each reason of a result that has one of the codes into a doubt, which begins with what it leaves open.
func doubtReasons(r *analysis.Ruling, res analysis.Result, open string, codes ...string) {
	for _, reason := range res.Reasons {
		if slices.Contains(codes, reason.Code) {
			doubt(r, reason.Code, "%s: %s: %s", res.Subject(), open, reason.Message)
		}
	}
}

// eventCaveats are the codes of the reasons for which a result's events may have cost more than its figures say.
var eventCaveats = []string{"events_past_knee", "reload_cut_off", "load_not_delivered", "failures_between_events"}

// doubtEvents says where the figures of a result's events may be too good.
func doubtEvents(r *analysis.Ruling, res analysis.Result, threshold string) {
	if why := figure.UnprovenReload(res); why != "" {
		doubt(r, "reload_unproven", "%s: %s takes for granted that each reload happened, but %s", res.Subject(), threshold, why)
	}
	doubtReasons(r, res, threshold+" may not cover all that the events cost", eventCaveats...)
}

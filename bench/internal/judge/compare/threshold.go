package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func checkThreshold(t analysis.Threshold) error {
	unusable := func(bound *float64) bool { return bound != nil && (!(*bound >= 0) || math.IsInf(*bound, 0)) }
	noShare := func(bound *float64) bool { return bound != nil && *bound >= 1 }
	switch {
	case figure.CheckName(t.Metric) != nil:
		return figure.CheckName(t.Metric)
	case t.Min == nil && t.Max == nil:
		return fmt.Errorf("the threshold on %s has neither a minimum nor a maximum", t.Metric)
	case unusable(t.Min) || unusable(t.Max):
		return fmt.Errorf("the bounds on %s must be numbers from 0 up", t.Metric)
	case figure.Named(t.Metric).Unit == figure.Share && (noShare(t.Min) || noShare(t.Max)):
		return fmt.Errorf("a bound on %s must be a share below 1, such as 0.05 for 5%%", t.Metric)
	case t.Min != nil && t.Max != nil && *t.Min > *t.Max:
		return fmt.Errorf("the minimum of %s, %g, is above its maximum, %g", t.Metric, *t.Min, *t.Max)
	}
	return nil
}

// covers leaves out the direct baseline unless it is named, and results that by their nature lack the metric.
func covers(t analysis.Threshold, r analysis.Result) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	return figure.Named(t.Metric).Applies(r) && (t.Target == r.Target || t.Target == "" && r.Kind != spec.Direct) &&
		matches(t.Profile, r.Profile) && matches(t.Scenario, r.Scenario) && matches(t.Limits, r.Limits)
}

func judgeThreshold(r *analysis.Ruling, run analysis.Report, t analysis.Threshold) {
	covered := seq.Filter(run.Results, func(r analysis.Result) bool { return covers(t, r) })
	name := phrase.WithNote("the threshold on "+string(t.Metric), phrase.JoinSet(t.Target, t.Profile, t.Scenario, t.Limits))
	switch {
	case len(covered) == 0:
		// Otherwise a misspelt name would pass for ever.
		fail(r, "threshold", "%s matches no result that has that metric", name)
	case !slices.ContainsFunc(covered, analysis.Result.Measured):
		fail(r, "threshold", "%s matches only results without figures: %s %s", name, covered[0].Subject(), outcomeOf(covered[0]))
	}
	f := figure.Named(t.Metric)
	for _, res := range seq.Filter(covered, analysis.Result.Measured) {
		value, found := f.Overall(res)
		atLeast := f.AtLeast(res)
		reading := fmt.Sprintf("%s: %s is %s", res.Subject(), f.Title, f.Unit.Format(value, atLeast))
		switch {
		case !found:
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

package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Gate is what a run must meet. Whatever it says, a failed or invalid result fails it, and so does a run without figures.
type Gate struct {
	// Require names targets that must be present, with figures.
	Require    []string
	Thresholds []Threshold
	// MaxRegression is the largest loss, as a share, that passes; 0 judges no regression.
	MaxRegression float64
	// Metrics is what regressions are judged on; empty is every metric that a result has.
	Metrics []Metric
	// Controls names targets that are taken not to change. Each other target
	// is then judged by its ratio to them, which cancels the luck of the machine.
	Controls []string
	// RequireEvidence fails the gate where there is too little to judge by.
	RequireEvidence bool
}

// Threshold is an absolute bound on a metric, which only a figure can meet. An empty name matches every result.
type Threshold struct {
	Target, Profile, Scenario, Limits string
	Metric                            Metric
	Min, Max                          *float64
}

// Ruling is what a gate made of a run.
type Ruling struct {
	// Failures is empty if the run passed.
	Failures []Reason `json:"failures"`
	// Doubts says what there was too little evidence to judge.
	Doubts  []Reason `json:"doubts"`
	Changes []Change `json:"changes"`
}

// Passed reports whether nothing failed.
func (r Ruling) Passed() bool { return len(r.Failures) == 0 }

func (r *Ruling) fail(code, format string, args ...any) {
	r.Failures = append(r.Failures, Reason{code, fmt.Sprintf(format, args...)})
}

func (r *Ruling) doubt(code, format string, args ...any) {
	r.Doubts = append(r.Doubts, Reason{code, fmt.Sprintf(format, args...)})
}

// Validate returns every reason for which the gate makes no sense.
func (g Gate) Validate() error {
	errs := []error{checkShare("the largest regression", g.MaxRegression)}
	if g.MaxRegression == 0 && len(g.Controls)+len(g.Metrics) > 0 {
		errs = append(errs, errors.New("controls and metrics apply to regressions, so they need a largest regression"))
	}
	if slices.Contains(g.Require, "") || slices.Contains(g.Controls, "") {
		errs = append(errs, errors.New("the name of a required or a control target is empty"))
	}
	errs = append(errs, collect(g.Metrics, Metric.check)...)
	return errors.Join(append(errs, collect(g.Thresholds, Threshold.check)...)...)
}

func (m Metric) check() error {
	if !slices.Contains(Metrics(), m) {
		return fmt.Errorf("no metric is named %q; there are %s", m, list(Metrics()))
	}
	return nil
}

func (t Threshold) check() error {
	unusable := func(bound *float64) bool { return bound != nil && (!(*bound >= 0) || math.IsInf(*bound, 0)) }
	noShare := func(bound *float64) bool { return bound != nil && *bound >= 1 }
	switch {
	case t.Metric.check() != nil:
		return t.Metric.check()
	case t.Min == nil && t.Max == nil:
		return fmt.Errorf("the threshold on %s has neither a minimum nor a maximum", t.Metric)
	case unusable(t.Min) || unusable(t.Max):
		return fmt.Errorf("the bounds on %s must be numbers from 0 up", t.Metric)
	case t.Metric == ErrorRate && (noShare(t.Min) || noShare(t.Max)):
		return fmt.Errorf("a bound on %s must be a share below 1, such as 0.05 for 5%%", t.Metric)
	case t.Min != nil && t.Max != nil && *t.Min > *t.Max:
		return fmt.Errorf("the minimum of %s, %g, is above its maximum, %g", t.Metric, *t.Min, *t.Max)
	}
	return nil
}

// Judge rules on a run. Regressions are judged against the rounds of baseline,
// if it is not nil, and against the spread between the runs of history, oldest
// first. The run itself, known by when it started, is left out of both.
func (g Gate) Judge(run Report, baseline *Report, history []Report) Ruling {
	ruling := Ruling{Failures: []Reason{}, Doubts: []Reason{}, Changes: []Change{}}
	if err := g.Validate(); err != nil {
		ruling.fail("bad_gate", "%v", err)
		return ruling
	}
	ruling.judgePresence(run, g.Require)
	for _, threshold := range g.Thresholds {
		ruling.judgeThreshold(run, threshold)
	}
	if g.MaxRegression > 0 {
		g.judgeRegressions(&ruling, run, baseline, history)
	}
	if g.RequireEvidence && len(ruling.Doubts) > 0 {
		ruling.fail("too_little_evidence", "the gate requires evidence, and lacks it: %s", ruling.Doubts[0].Message)
	}
	return ruling
}

const incomplete = "incomplete"

func (r *Ruling) judgePresence(run Report, required []string) {
	if run.Incomplete != "" {
		r.fail(incomplete, "the run is incomplete: %s", run.Incomplete)
	}
	for _, res := range run.Results {
		switch {
		case res.Status == Failed || res.Status == Invalid:
			r.fail(string(res.Status), "%s %s", res.Subject(), res.outcome())
		case res.Status != Skipped && !res.Measured():
			r.fail("missing", "%s has the unknown status %q", res.Subject(), res.Status)
		case res.Measured() && !res.didWork():
			r.fail("missing", "%s is %s, but no figure shows that it served a request", res.Subject(), res.Status)
		}
	}
	for _, target := range required {
		switch results := run.of(target); {
		case len(results) == 0:
			r.fail("missing", "%s is required, and is not in the run", target)
		case !slices.ContainsFunc(results, Result.Measured):
			r.fail("missing", "%s is required, and has no figures: it %s", target, results[0].outcome())
		}
	}
	targets := filter(run.Results, func(res Result) bool { return res.Kind != spec.Direct })
	switch {
	case !r.Passed():
	case !slices.ContainsFunc(run.Results, Result.Measured):
		r.fail("missing", "nothing was measured")
	case targets != nil && !slices.ContainsFunc(targets, Result.Measured):
		r.fail("missing", "nothing was measured but the direct baseline")
	}
}

// didWork does not take the status on trust, since a stored report.json can call a result ok at 0 req/s.
func (r Result) didWork() bool {
	return r.Counts.OK > 0 || slices.ContainsFunc([]Metric{SustainedRPS, TaskTime}, func(m Metric) bool {
		spread, _ := r.spreadOf(m)
		return spread.Median > 0
	})
}

// covers leaves out the direct baseline unless it is named, and results that by their nature lack the metric.
func (t Threshold) covers(r Result) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	isTask := r.Task != nil || r.Settings.Scenario != nil && r.Settings.Scenario.Task != nil
	applies := t.Metric == CPUPerRequest || t.Metric == PeakMemory || isTask == (t.Metric == TaskTime)
	return applies && (t.Target == r.Target || t.Target == "" && r.Kind != spec.Direct) &&
		matches(t.Profile, r.Profile) && matches(t.Scenario, r.Scenario) && matches(t.Limits, r.Limits)
}

func (r *Ruling) judgeThreshold(run Report, t Threshold) {
	covered := filter(run.Results, t.covers)
	name := withNote("the threshold on "+string(t.Metric), joinSet(t.Target, t.Profile, t.Scenario, t.Limits))
	switch {
	case len(covered) == 0:
		// Otherwise a misspelt name would pass for ever.
		r.fail("threshold", "%s matches no result that has that metric", name)
	case !slices.ContainsFunc(covered, Result.Measured):
		r.fail("threshold", "%s matches only results without figures: %s %s", name, covered[0].Subject(), covered[0].outcome())
	}
	for _, res := range filter(covered, Result.Measured) {
		spread, found := res.spreadOf(t.Metric)
		value, atLeast := spread.Median, res.AtLeast(t.Metric)
		if t.Metric == ErrorRate {
			value = spread.Max
		}
		figure := fmt.Sprintf("%s: %s is %s", res.Subject(), t.Metric.Title(), t.Metric.bounded(value, atLeast))
		switch {
		case !found:
			r.fail("threshold", "%s, so it cannot meet its threshold", lacking(res, t.Metric))
		case t.Min != nil && value < *t.Min && atLeast:
			r.fail("threshold", "%s, so it may be under the minimum of %s", figure, t.Metric.format(*t.Min))
		case t.Min != nil && value < *t.Min:
			r.fail("threshold", "%s, under the minimum of %s", figure, t.Metric.format(*t.Min))
		case t.Max != nil && value > *t.Max:
			r.fail("threshold", "%s, over the maximum of %s", figure, t.Metric.format(*t.Max))
		case t.Max != nil && atLeast:
			r.fail("threshold", "%s, so it may be over the maximum of %s", figure, t.Metric.format(*t.Max))
		}
	}
}

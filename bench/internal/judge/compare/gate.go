package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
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
	if g.MaxRegression == 0 && len(g.Controls)+len(g.Metrics) > 0 {
		errs = append(errs, errors.New("controls and metrics apply to regressions, so they need a largest regression"))
	}
	if slices.Contains(g.Require, "") || slices.Contains(g.Controls, "") {
		errs = append(errs, errors.New("the name of a required or a control target is empty"))
	}
	errs = append(errs, seq.Map(g.Metrics, figure.CheckName)...)
	return errors.Join(append(errs, seq.Map(g.Thresholds, checkThreshold)...)...)
}

// Gate rules on a run. Regressions are judged against the rounds of baseline,
// if it is not nil, and against the spread between the runs of history, oldest
// first. The run itself, known by when it started, is left out of both.
func Gate(g analysis.Gate, run analysis.Report, baseline *analysis.Report, history []analysis.Report) analysis.Ruling {
	ruling := analysis.Ruling{Failures: []analysis.Reason{}, Doubts: []analysis.Reason{}, Changes: []analysis.Change{}}
	if err := ValidateGate(g); err != nil {
		fail(&ruling, "bad_gate", "%v", err)
		return ruling
	}
	judgePresence(&ruling, run, g.Require)
	for _, threshold := range g.Thresholds {
		judgeThreshold(&ruling, run, threshold)
	}
	if g.MaxRegression > 0 {
		judgeRegressions(g, &ruling, run, baseline, history)
		ruling.Changes = seq.Map(ruling.Changes, described)
	}
	if g.RequireEvidence && len(ruling.Doubts) > 0 {
		fail(&ruling, "too_little_evidence", "the gate requires evidence, and lacks it: %s", ruling.Doubts[0].Message)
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
			fail(r, "missing", "%s has the unknown status %q", res.Subject(), res.Status)
		case res.Measured() && !didWork(res):
			fail(r, "missing", "%s is %s, but no figure shows that it served a request", res.Subject(), res.Status)
		}
	}
	for _, target := range required {
		switch results := resultsOf(run, target); {
		case len(results) == 0:
			fail(r, "missing", "%s is required, and is not in the run", target)
		case !slices.ContainsFunc(results, analysis.Result.Measured):
			fail(r, "missing", "%s is required, and has no figures: it %s", target, outcomeOf(results[0]))
		}
	}
	targets := seq.Filter(run.Results, func(res analysis.Result) bool { return res.Kind != spec.Direct })
	switch {
	case !r.Passed():
	case !slices.ContainsFunc(run.Results, analysis.Result.Measured):
		fail(r, "missing", "nothing was measured")
	case targets != nil && !slices.ContainsFunc(targets, analysis.Result.Measured):
		fail(r, "missing", "nothing was measured but the direct baseline")
	}
}

// didWork does not take the status on trust, since a stored report.json can call a result ok at 0 req/s.
func didWork(r analysis.Result) bool {
	rate, _ := figure.Sustained.Overall(r)
	took, _ := figure.TaskTime.Overall(r)
	return r.Counts.OK > 0 || rate > 0 || took > 0
}

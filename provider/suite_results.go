package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// An outcome is all that a run says of one target.
type outcome struct {
	// Result is that of the profile, or sums up the scenarios without figures.
	analysis.Result
	scenarios map[string]analysis.Result
}

// outcomes has one element for each target, in the order of the report.
func outcomes(report analysis.Report) []outcome {
	var names []string
	byTarget := map[string][]analysis.Result{}
	for _, r := range report.Results {
		if byTarget[r.Target] == nil {
			names = append(names, r.Target)
		}
		byTarget[r.Target] = append(byTarget[r.Target], r)
	}
	all := make([]outcome, len(names))
	for i, name := range names {
		results := byTarget[name]
		all[i].Result = results[0]
		if results[0].Scenario == "" {
			continue
		}
		all[i] = outcome{sumUp(results), map[string]analysis.Result{}}
		for _, r := range results {
			all[i].scenarios[r.Scenario] = r
		}
	}
	return all
}

// sumUp leaves out the scenarios that a target skips, unless it ran none.
func sumUp(scenarios []analysis.Result) analysis.Result {
	isSkipped := func(r analysis.Result) bool { return r.Status == analysis.Skipped }
	if ran := slices.DeleteFunc(slices.Clone(scenarios), isSkipped); len(ran) > 0 {
		scenarios = ran
	}
	worstLast := []analysis.Status{analysis.OK, analysis.Degraded, analysis.Skipped, analysis.Failed, analysis.Invalid}
	sum := analysis.Result{Target: scenarios[0].Target, Status: analysis.OK}
	where := map[analysis.Reason][]string{}
	for _, r := range scenarios {
		if slices.Index(worstLast, r.Status) > slices.Index(worstLast, sum.Status) {
			sum.Status = r.Status
		}
		sum.Version, sum.Instance, sum.Output = cmp.Or(sum.Version, r.Version), cmp.Or(sum.Instance, r.Instance), cmp.Or(sum.Output, r.Output)
		sum.Checks = append(sum.Checks, r.Checks...)
		for _, reason := range r.Reasons {
			if where[reason] == nil {
				sum.Reasons = append(sum.Reasons, reason)
			}
			where[reason] = append(where[reason], r.Scenario)
		}
	}
	for i, reason := range sum.Reasons {
		if names := where[reason]; len(names) < len(scenarios) {
			sum.Reasons[i].Message = "in " + strings.Join(names, ", ") + ": " + reason.Message
		}
	}
	return sum
}

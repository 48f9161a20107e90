package verdict

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// Worst returns the first of the worst rounds, with the reasons of all and each check at its worst.
func Worst(rounds []analysis.Result) analysis.Result {
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b analysis.Result) int {
		return slices.Index(Severity, b.Status) - slices.Index(Severity, a.Status)
	})
	r := sorted[0]
	r.Checks, r.Reasons = worstChecks(sorted), []analysis.Reason{}
	for _, round := range sorted {
		for _, reason := range round.Reasons {
			if !HasReason(r, reason.Code) {
				reason.Message = inRounds(len(seq.Filter(rounds, func(r analysis.Result) bool { return HasReason(r, reason.Code) })), len(rounds)) + reason.Message
				r.Reasons = append(r.Reasons, reason)
			}
		}
	}
	return r
}

// outcomesByWeight orders outcomes, so that the worst of several stands.
var outcomesByWeight = []analysis.Outcome{analysis.Passed, analysis.NotChecked, analysis.Relaxed, analysis.Broken}

// WorstCheck returns the first of several results of one check that has their worst outcome, and how many have it.
func WorstCheck(all []analysis.CheckResult) (worst analysis.CheckResult, times int) {
	worst = slices.MaxFunc(all, func(a, b analysis.CheckResult) int {
		return slices.Index(outcomesByWeight, a.Outcome) - slices.Index(outcomesByWeight, b.Outcome)
	})
	return worst, len(seq.Filter(all, func(c analysis.CheckResult) bool { return c.Outcome == worst.Outcome }))
}

// worstChecks returns each check as its worst round had it. The rounds come worst first.
func worstChecks(rounds []analysis.Result) []analysis.CheckResult {
	checks := slices.Clone(rounds[0].Checks)
	for i, check := range checks {
		all := slices.Concat(seq.Map(rounds, func(r analysis.Result) []analysis.CheckResult {
			return seq.Filter(r.Checks, func(c analysis.CheckResult) bool { return c.Check == check.Check })
		})...)
		worst, times := WorstCheck(all)
		worst.Evidence = inRounds(times, len(rounds)) + worst.Evidence
		checks[i] = worst
	}
	return checks
}

// inRounds begins a sentence that holds for only some of the rounds.
func inRounds(some, all int) string {
	if some == all {
		return ""
	}
	return fmt.Sprintf("in %d of %d rounds: ", some, all)
}

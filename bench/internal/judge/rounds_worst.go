package judge

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// outcomesByWeight orders outcomes, so that the worst of several stands.
var outcomesByWeight = []analysis.Outcome{analysis.Passed, analysis.NotChecked, analysis.Relaxed, analysis.Broken}

// worstChecks returns each check as its worst round had it. The rounds come worst first.
func worstChecks(rounds []analysis.Result) []analysis.CheckResult {
	checks := slices.Clone(rounds[0].Checks)
	for i, check := range checks {
		all := slices.Concat(collect(rounds, func(r analysis.Result) []analysis.CheckResult {
			return filter(r.Checks, func(c analysis.CheckResult) bool { return c.Check == check.Check })
		})...)
		worst := slices.MaxFunc(all, func(a, b analysis.CheckResult) int {
			return slices.Index(outcomesByWeight, a.Outcome) - slices.Index(outcomesByWeight, b.Outcome)
		})
		worst.Evidence = inRounds(len(filter(all, func(c analysis.CheckResult) bool { return c.Outcome == worst.Outcome })), len(rounds)) + worst.Evidence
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

// takeWorst lets no median hide what went wrong in one round.
func takeWorst(r *analysis.Result, rounds []analysis.Result) {
	for _, round := range rounds {
		// A round that the rig held back also keeps the others from counting as the target's own pace.
		heldBack := AtLeast(round, analysis.SustainedRPS) && !keptUp(round) && !setItsOwnPace(round, analysis.SustainedRPS)
		if AtLeast(round, analysis.SustainedRPS) && !AtLeast(*r, analysis.SustainedRPS) || heldBack && setItsOwnPace(*r, analysis.SustainedRPS) {
			r.Bottleneck, r.BottleneckEvidence = round.Bottleneck, "In one round: "+round.BottleneckEvidence
		}
		if round.ErrorRate != nil && (r.ErrorRate == nil || *round.ErrorRate > *r.ErrorRate) {
			r.ErrorRate = round.ErrorRate
		}
		if round.Steal != nil && (r.Steal == nil || *round.Steal > *r.Steal) {
			r.Steal = round.Steal
		}
		if round.CollapsedToRPS != nil && (r.CollapsedToRPS == nil || *round.CollapsedToRPS < *r.CollapsedToRPS) {
			r.CollapsedToRPS = round.CollapsedToRPS
		}
		if round.Hold != nil && (r.Hold == nil || round.Hold.RefutedRPS > 0 && (r.Hold.RefutedRPS == 0 || round.Hold.OfferedRPS < r.Hold.OfferedRPS)) {
			r.Hold = round.Hold
		}
	}
}

package rounds

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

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

// takeWorst lets no median hide what went wrong in one round.
func takeWorst(r *analysis.Result, rounds []analysis.Result) {
	rate := figure.Sustained
	for _, round := range rounds {
		// A round that the rig held back also keeps the others from counting as the target's own pace.
		heldBack := rate.AtLeast(round) && !figure.KeptUp(round) && !rate.OwnPace(round)
		if rate.AtLeast(round) && !rate.AtLeast(*r) || heldBack && rate.OwnPace(*r) {
			r.Bottleneck, r.BottleneckEvidence = round.Bottleneck, "In one round: "+round.BottleneckEvidence
		}
		if round.Hold != nil && (r.Hold == nil || round.Hold.RefutedRPS > 0 && (r.Hold.RefutedRPS == 0 || round.Hold.OfferedRPS < r.Hold.OfferedRPS)) {
			r.Hold = round.Hold
		}
	}
}

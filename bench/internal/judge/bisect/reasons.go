package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/cpu"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// explain says why no commit is named, what to do then, and what else a reader must know.
func (s *Search) explain(b *analysis.Bisection, c conclusion, steps []judged) {
	note := func(code, format string, args ...any) {
		b.Reasons = append(b.Reasons, analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	base, commit := s.commit(c.step.Base).Short(), s.commit(c.step.Commit).Short()
	if s.halt.Cause != "" {
		note(Halted, "%s", s.halt.Cause)
	}
	const lossesDiffer = "the loss that was confirmed differs from the loss between the good and the bad commit"
	known := s.evidenceOf(c.step.Step)
	switch {
	case c.outcome == analysis.NoLoss && b.Loss.Change == nil: // the pair's own reason follows
	case c.outcome == analysis.NoLoss && c.step.verdict == unclear:
		note("unclear", "after %s, %s. Use a quieter machine, or two commits that differ more", phrase.Count(c.step.rounds, "round"), paired.Describe(base, commit, b.Loss))
	case c.outcome == analysis.NoLoss && c.step.isBelow(0):
		note("faster", "%s. The bad commit is the faster one, and a bisection searches only for a loss. Check that good and bad are the right way round", paired.Describe(base, commit, b.Loss))
	case c.outcome == analysis.NoLoss:
		note("no_loss", "%s. To search for a smaller loss, lower the minimum effect", paired.Describe(base, commit, b.Loss))
	case c.step.verdict == baseFailed:
		note(analysis.SideFailed, "%s has no figures: %s", base, whyNot(known.baseFailures[0]).Message)
	case c.step.verdict == analysis.StepSkipped:
		note(analysis.SideFailed, "%s has no figures: %s", commit, whyNot(*known.failure).Message)
	case c.outcome == analysis.Hidden:
		note("hidden", "bench cannot tell which of the suspects caused the loss, because it cannot measure some of them, or the commit at which their branch began. The steps say why")
	case c.outcome == analysis.Gradual:
		note("gradual", "the loss builds up over several commits. To find one of them, bisect between two of the commits that were measured")
	case c.outcome == analysis.Unconfirmed:
		note("unconfirmed", "the search ran twice, and each time it ended at a commit that did not show the expected loss against its parent. The last was %s. "+
			"The speed may differ from build to build, or come and go along the history", commit)
	}
	switch {
	case c.rest.isLoss():
		where := seq.Map(c.rest.causes(), func(side judged) string {
			return fmt.Sprintf("from %s to %s", s.commit(side.Base).Short(), s.commit(side.Commit).Short())
		})
		note("partial", "other commits lose throughput too. To find them, bisect %s", strings.Join(where, ", and "))
	case c.rest.isGain():
		note("regained", "other commits won back some of this loss. If a later commit undid this one, then yet another causes today's loss. To find it, bisect from the commit that undid this one")
	case !c.rest.isSettled():
		note("rest_unknown", lossesDiffer+", and it is not known whether other commits account for the difference")
	case c.rest.gap != 0:
		note("varied", lossesDiffer+", but no other commit was found to account for the difference. "+
			"What a change costs can depend on what else the machine does, so quote both figures")
	}
	if b.FirstBad != nil {
		for _, id := range s.history.reverting(c.suspects) {
			note("reverted", "commit %s says that it reverts this one, but is not shown to have won the loss back", s.commit(id).Short())
		}
	}
	if c.merge != "" {
		note("merged", "the loss came in with the merge %s", s.commit(c.merge).Short())
	} else if b.FirstBad != nil && len(s.history.commits[*b.FirstBad].Parents) > 1 {
		note("merge", "this is a merge whose branch is not slower by itself, so the loss comes from the two sides together")
	}
	if cpu.WasSearched(b.CPU) && whereTheTimeWent(*b) == "" {
		note("no_function", "no single function's CPU time explains the loss. It may be spread over many functions, hidden by work that moved between them, or spent in waiting")
	}
	if len(steps) > 0 {
		for _, p := range s.pairsOf(steps[0].Step) {
			for _, r := range p.show().Reasons {
				isKnown := slices.ContainsFunc(b.Reasons, func(known analysis.Reason) bool { return known.Code == r.Code })
				if !isKnown && (r.Code == analysis.HeldBack || r.Code == analysis.Alternated) {
					b.Reasons = append(b.Reasons, r)
				}
			}
		}
	}
	b.Reasons = append(b.Reasons, s.caveats(steps)...)
}

// caveats gives each reason once for which a side of some step was degraded.
func (s *Search) caveats(steps []judged) (all []analysis.Reason) {
	for _, step := range steps {
		for _, p := range s.pairsOf(step.Step) {
			shown := p.show()
			for _, side := range []analysis.Side{shown.BaseSide, shown.TargetSide} {
				if side.Status == analysis.Degraded {
					all = append(all, side.Reasons...)
				}
			}
		}
	}
	return seq.Map(seq.GroupBy(all, func(r analysis.Reason) string { return r.Code }), func(same []analysis.Reason) analysis.Reason { return same[0] })
}

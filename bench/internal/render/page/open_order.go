package page

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// sharedRank says with whom a result shares its rank and why, or is empty.
func (g group) sharedRank(res analysis.Result) string {
	if len(res.Tied) == 0 {
		return ""
	}
	peers := seq.Filter(g.Results, func(other analysis.Result) bool {
		return other.Target == res.Target || slices.Contains(res.Tied, other.Target)
	})
	return "shares its rank with " + textfmt.Listed(res.Tied, 3) + ". " + whyOpen(peers)
}

// contenders returns those of results, given best first, that may be first. It does not go by
// ranks alone, since a stored report.json can hold ranks that its rounds do not support.
func contenders(results []analysis.Result) []analysis.Result {
	last, few := 0, results[0].Rounds < rounds.ToRank
	for i, res := range results {
		if few || res.Rounds < rounds.ToRank || onlyBound(res) || slices.Contains(results[0].Tied, res.Target) {
			last = i
		}
	}
	return results[:last+1]
}

func onlyBound(res analysis.Result) bool { return figure.RankedBy(res).AtLeast(res) }

func targetOf(res analysis.Result) string { return res.Target }

func allKeptUp(results []analysis.Result) bool {
	return !slices.ContainsFunc(results, func(res analysis.Result) bool { return !figure.KeptUp(res) })
}

func fewestRounds(results []analysis.Result) int {
	return slices.Min(seq.Map(results, func(res analysis.Result) int { return res.Rounds }))
}

// whyOpen says why results, given best first, have no order, and what would give them one.
func whyOpen(results []analysis.Result) string {
	bounds := seq.Map(seq.Filter(results[1:], onlyBound), targetOf)
	fewest := fewestRounds(results)
	few := textfmt.When(fewest < rounds.ToRank, textfmt.Capitalised(roundsFallShort(fewest, "them")))
	switch {
	case allKeptUp(results):
		return textfmt.JoinNonEmpty(" ", few, "Each kept up until the load ended, so only a higher load can tell them apart.")
	case len(bounds) > 0:
		return textfmt.JoinNonEmpty(" ", few, "The order stays open while there is only a lower bound for "+textfmt.Listed(bounds, 3)+".")
	}
	return textfmt.Capitalised(roundsFallShort(fewest, "them"))
}

// roundsFallShort ends a sentence on targets that the rounds did not put in order.
func roundsFallShort(done int, targets string) string {
	switch {
	case done <= 1:
		return fmt.Sprintf("one round cannot rank %s: that takes %d rounds or more.", targets, rounds.ToRank)
	case done < rounds.ToRank:
		return fmt.Sprintf("%d rounds cannot rank %s: that takes %d or more.", done, targets, rounds.ToRank)
	}
	return fmt.Sprintf("%d rounds cannot tell %s apart; more rounds may.", done, targets)
}

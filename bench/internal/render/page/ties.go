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
	return "shares its rank with " + textfmt.Listed(res.Tied, 3) + ". " + g.whyOpen(g.peersOf(res))
}

// peersOf returns the results of a result's rank, with itself among them.
func (g group) peersOf(res analysis.Result) []analysis.Result {
	return seq.Filter(g.Results, func(other analysis.Result) bool {
		return other.Target == res.Target || slices.Contains(res.Tied, other.Target)
	})
}

// tieNotes explains each shared rank from a given one on.
func (g group) tieNotes(from int) []string {
	tied := seq.Filter(g.Results, func(res analysis.Result) bool { return len(res.Tied) > 0 && res.Rank != nil && *res.Rank >= from })
	return seq.Map(seq.GroupBy(tied, rankOf), func(peers []analysis.Result) string {
		return fmt.Sprintf("Rank %d is shared by %s. %s", *peers[0].Rank, textfmt.Listed(seq.Map(peers, targetOf), 3), g.whyOpen(peers))
	})
}

// contenders returns those of results, given best first, that may be first. Without pairs it does not go
// by ranks alone, since a stored report.json can hold ranks that its rounds do not support.
func (g group) contenders(results []analysis.Result) []analysis.Result {
	last, few, byPairs := 0, results[0].Rounds < rounds.ToRank, g.rankedByPairs()
	for i, res := range results {
		if !byPairs && (few || res.Rounds < rounds.ToRank || onlyBound(res)) || slices.Contains(results[0].Tied, res.Target) {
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
func (g group) whyOpen(results []analysis.Result) string {
	if why := g.whyPairsLeaveOpen(results); why != "" {
		return why
	}
	pairable := results[0].Profile != "" && g.managed() && len(g.settings.Profile.Events) == 0
	return whyRoundsLeaveOpen(results) + textfmt.When(pairable, " Paired rounds could also settle the order.")
}

func whyRoundsLeaveOpen(results []analysis.Result) string {
	bounds := seq.Map(seq.Filter(results[1:], onlyBound), targetOf)
	fewest := fewestRounds(results)
	few := textfmt.When(fewest < rounds.ToRank, roundsFallShort(fewest))
	switch {
	case allKeptUp(results) && results[0].Settings.External && figure.AtConstantRate(results[0].Settings):
		return "Each kept up with the rate, and bench cannot read their CPU use to rank them. To compare their latencies, use bench compare."
	case allKeptUp(results) && !figure.RankedByCost(results[0]):
		return textfmt.JoinNonEmpty(" ", few, "Each kept up until the load ended. A higher load may tell them apart.")
	case len(bounds) > 0:
		return textfmt.JoinNonEmpty(" ", few, "There is only a lower bound for "+textfmt.Listed(bounds, 3)+", so the true order may differ.")
	}
	return roundsFallShort(fewest)
}

// roundsFallShort says why so many rounds did not put targets in order. It begins with a word, since it may follow a number.
func roundsFallShort(done int) string {
	if done < rounds.ToRank {
		return fmt.Sprintf("After only %s, a gap may be chance. Ranking takes %d rounds or more.", textfmt.Plural(max(done, 1), "round"), rounds.ToRank)
	}
	return fmt.Sprintf("The gap is within the noise of these %d rounds. More rounds may settle it.", done)
}

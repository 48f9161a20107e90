package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// headline is a section's answer. It claims no more than the figures prove.
type headline struct {
	// Target is empty where nothing has a figure.
	Target, Verb, Score string
	// Paired takes their place where a pair has compared the first two.
	Paired     string
	Comparison string
}

func (g group) headline(unit string) headline {
	scored := seq.Filter(g.Results, func(res analysis.Result) bool {
		_, score := g.score(res)
		return score != nil
	})
	ranked := seq.Filter(scored, func(res analysis.Result) bool { return res.Kind != spec.Direct })
	if len(ranked) == 0 {
		ranked = scored // only the baseline has a figure
	}
	if len(ranked) == 0 {
		return headline{}
	}
	first := ranked[0]
	h := headline{Target: textfmt.Printable(first.Target), Verb: verbOf(first), Score: scoreIn(unit, first)}
	open := g.contenders(ranked)
	if len(ranked) > 1 {
		if p, found := g.pairOf(first, ranked[1]); found && showsOrder(p) {
			return g.pairedHeadline(p, first, ranked[1], open, unit)
		}
	}
	switch {
	case len(open) > 1:
		others := seq.Map(open[1:], func(res analysis.Result) string {
			return res.Target + " with " + strings.TrimSuffix(scoreIn(unit, res), " "+costUnit)
		})
		h.Comparison = "Also measured: " + textfmt.Listed(others, 3) + ". " + g.whyOpen(open)
	case len(ranked) > 1 && g.rankedByPairs():
		// Pairs with a third target may have put them in order, against their own rates.
		h.Comparison = "It is shown to be ahead of " + textfmt.Printable(ranked[1].Target) + "."
	case len(ranked) > 1:
		h.Comparison = lead(first, ranked[1], unit)
	}
	h.Comparison = textfmt.JoinNonEmpty(" ", h.Comparison, textfmt.When(len(open) == 1 || !allKeptUp(open), caveat(first)), latencyBeside(first),
		textfmt.When(first.Status == analysis.Degraded, "The figure is degraded; the table says why."))
	return h
}

// pairedHeadline takes the pair of the first two, and the results that may be first.
func (g group) pairedHeadline(p analysis.Pair, first, second analysis.Result, open []analysis.Result, unit string) headline {
	var order string
	switch {
	case len(open) > 1:
		order = "The first rank is shared by " + textfmt.Listed(seq.Map(open, targetOf), 3) + ". " + g.whyOpen(open)
	case p.Finding != analysis.Improved:
		order = "That alone does not rank them, but the run's other rounds do."
	}
	rates := fmt.Sprintf("Measured apart, which is less exact, %s %s %s and %s %s.",
		first.Target, verbOf(first), scoreIn(unit, first), second.Target, strings.TrimSuffix(scoreIn(unit, second), " "+costUnit))
	degraded := slices.Contains([]analysis.Status{p.BaseSide.Status, p.TargetSide.Status}, analysis.Degraded)
	return headline{Paired: textfmt.Printable(p.Description), Comparison: textfmt.JoinNonEmpty(" ", "That is from "+textfmt.Plural(p.Rounds, "paired round")+
		textfmt.When(degraded || p.Reason(analysis.HeldBack)+p.Reason(analysis.Alternated) != "", ", with a caveat that is given below")+".", order, textfmt.Printable(rates), latencyBeside(first))}
}

// scoreOf takes a result that has a score.
func scoreOf(res analysis.Result) float64 {
	_, score := Score(res)
	return score.Value
}

func verbOf(res analysis.Result) string {
	return cmp.Or(textfmt.When(figure.RankedByCost(res), "uses"), "sustains")
}

// latencyBeside gives the latency of a result that is ranked by cost, since the cheapest need not be the quickest.
func latencyBeside(res analysis.Result) string {
	p99 := figure.Named(analysis.LatencyP99).In(res)
	if p99 == nil || !figure.RankedByCost(res) {
		return ""
	}
	return "The p99 latency of " + textfmt.Printable(res.Target) + " is " + textfmt.When(p99.AtLeast, "at least ") + textfmt.Latency(p99.Value) + "."
}

func scoreIn(unit string, res analysis.Result) string {
	if figure.RankedByCost(res) {
		return textfmt.Latency(scoreOf(res)) + " " + unit
	}
	return textfmt.When(onlyBound(res), "at least ") + textfmt.Trimmed(scoreOf(res)) + " " + unit
}

// lead says how far first is ahead of second, which the rounds have shown it to be.
func lead(first, second analysis.Result, unit string) string {
	name := textfmt.Printable(second.Target)
	if figure.RankedByCost(first) {
		return fmt.Sprintf("The next, %s, uses %s.", name, textfmt.Latency(scoreOf(second)))
	}
	if onlyBound(first) || scoreOf(second) <= 0 {
		return fmt.Sprintf("That is more than %s, which sustains %s.", name, scoreIn(unit, second))
	}
	switch ratio := scoreOf(first) / scoreOf(second); {
	case ratio >= 2:
		return fmt.Sprintf("That is %.1f times as much as %s.", ratio, name)
	case ratio >= 1.01:
		return fmt.Sprintf("That is %.0f%% more than %s.", 100*(ratio-1), name)
	}
	return fmt.Sprintf("That is ahead of %s by less than 1%%.", name)
}

// caveat says why a rate is only a lower bound, or is empty.
func caveat(res analysis.Result) string {
	if !onlyBound(res) {
		return ""
	}
	name := textfmt.Printable(res.Target)
	switch *res.Bottleneck {
	case analysis.AtNone:
		return "The load ended before " + name + " reached its limit."
	case analysis.AtConnections:
		return "The connections ran out before " + name + " reached its limit; more of them would carry a higher rate."
	case analysis.AtUnknown:
		return "Nothing that was measured explains where " + name + " stopped, so that may not be its own limit."
	}
	return fmt.Sprintf("The %s gave out before %s did.", textfmt.Printable(string(*res.Bottleneck)), name)
}

// standing is a suite's answer. Like a headline, it claims no more than the figures prove.
type standing struct {
	// Leader is empty unless one target is first more often than any other.
	Leader, Score, Rest string
}

// winner returns the target that is shown to be first in a group. Where the group
// compares targets and none is, it returns the results that may be first instead.
func (g group) winner() (target string, open []analysis.Result) {
	ranked := seq.Filter(g.Results, func(res analysis.Result) bool { return res.Rank != nil && res.Measured() })
	if len(ranked) < 2 {
		return "", nil
	}
	open = g.contenders(ranked)
	if len(open) > 1 {
		return "", open
	}
	return ranked[0].Target, nil
}

func (s *sweep) standing() standing {
	wins, comparisons := map[string]int{}, 0
	// A comparison is left open by a lower bound, or else by its rounds, of which fewest is the lowest number.
	var byBound, byRounds, fewest int
	for _, g := range s.groups {
		switch target, open := g.winner(); {
		case target != "":
			wins[target]++
		case open == nil:
			continue
		case slices.ContainsFunc(open[1:], onlyBound):
			byBound++
		default:
			byRounds++
			fewest = min(cmp.Or(fewest, fewestRounds(open)), fewestRounds(open))
		}
		comparisons++
	}
	figures, lacking := s.countResults()
	switch {
	case figures == 0:
		return standing{Score: "No target has a figure", Rest: lacking}
	case comparisons == 0:
		measuredTargets := seq.Distinct(seq.Filter(s.results, analysis.Result.Measured), targetOf)
		return standing{Score: textfmt.Plural(figures, "result") + " for " + textfmt.Listed(measuredTargets, 3), Rest: lacking}
	}

	leaders := slices.SortedStableFunc(slices.Values(s.targets), func(a, b string) int { return cmp.Compare(wins[b], wins[a]) })
	leaders = slices.DeleteFunc(leaders, func(target string) bool { return wins[target] == 0 })
	out := standing{Score: "No target is shown to lead"}
	if len(leaders) == 1 || len(leaders) > 1 && wins[leaders[0]] > wins[leaders[1]] {
		out = standing{Leader: textfmt.Printable(leaders[0]), Score: fmt.Sprintf("%d of %s", wins[leaders[0]], textfmt.Plural(comparisons, "comparison"))}
		leaders = leaders[1:]
	}
	var others []string
	for i, target := range leaders {
		others = append(others, fmt.Sprintf("%s%s in %d", target, textfmt.When(i == 0, " is first"), wins[target]))
	}
	in := func(n int, text string) string {
		return textfmt.When(n > 0, "In "+textfmt.Plural(n, "comparison")+", "+text)
	}
	out.Rest = textfmt.JoinNonEmpty(" ", textfmt.When(len(others) > 0, textfmt.Listed(others, 4)+"."),
		in(byRounds, roundsFallShort(fewest, "the targets")), in(byBound, "a lower bound leaves the order open."), lacking)
	return out
}

// countResults counts the results with figures, and says what became of the others.
func (s *sweep) countResults() (figures int, lacking string) {
	byStatus := map[analysis.Status]int{}
	for _, res := range s.results {
		byStatus[res.Status]++
	}
	var parts []string
	for _, status := range []analysis.Status{analysis.Failed, analysis.Invalid, analysis.Skipped} {
		if n := byStatus[status]; n > 0 {
			parts = append(parts, textfmt.JoinNonEmpty(" ", strconv.Itoa(n), textfmt.When(status != analysis.Failed, english.PluralWord(n, "is", "are")), string(status)))
		}
	}
	lacking = textfmt.When(len(parts) > 0, "Of "+textfmt.Plural(len(s.results), "result")+", "+textfmt.Listed(parts, len(parts))+".")
	return byStatus[analysis.OK] + byStatus[analysis.Degraded], lacking
}

// Sentence is the standing as plain text.
func (s standing) Sentence() string {
	return textfmt.JoinNonEmpty(" ", textfmt.When(s.Leader != "", s.Leader+" is first in"), s.Score+".", s.Rest)
}

// sharedRank says with whom a result shares its rank and why, or is empty.
func (g group) sharedRank(res analysis.Result) string {
	if len(res.Tied) == 0 {
		return ""
	}
	peers := seq.Filter(g.Results, func(other analysis.Result) bool {
		return other.Target == res.Target || slices.Contains(res.Tied, other.Target)
	})
	return "shares its rank with " + textfmt.Listed(res.Tied, 3) + ". " + g.whyOpen(peers)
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
	return whyRoundsLeaveOpen(results) + textfmt.When(pairable, " They were not measured in paired rounds, which can also settle the order.")
}

func whyRoundsLeaveOpen(results []analysis.Result) string {
	bounds := seq.Map(seq.Filter(results[1:], onlyBound), targetOf)
	fewest := fewestRounds(results)
	few := textfmt.When(fewest < rounds.ToRank, textfmt.Capitalised(roundsFallShort(fewest, "them")))
	switch {
	case allKeptUp(results) && results[0].Settings.External && figure.AtConstantRate(results[0].Settings):
		return "Each held the rate, and bench cannot read their CPU to rank them. bench compare sets their latencies against each other."
	case allKeptUp(results) && !figure.RankedByCost(results[0]):
		return textfmt.JoinNonEmpty(" ", few, "Each kept up until the load ended; a higher load may tell them apart.")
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

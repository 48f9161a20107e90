package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const noFigures = "No target has a figure"

// headline is that of a profile. It names a winner only if the ranks do.
func (g group) headline(unit string) headline {
	scored := seq.Filter(g.Results, func(res analysis.Result) bool {
		_, score := g.score(res)
		return score != nil
	})
	ranked := seq.Filter(scored, func(res analysis.Result) bool { return res.Kind != spec.Direct })
	if len(ranked) == 0 {
		ranked = scored // only direct has a figure
	}
	if len(ranked) == 0 {
		return headline{Rest: noFigures}
	}
	first, open := ranked[0], g.contenders(ranked)
	var pair analysis.Pair
	if len(ranked) > 1 {
		pair, _ = g.pairOf(first, ranked[1])
	}
	switch {
	case len(open) > 1:
		return g.openHeadline(open, ranked[len(open):], pair, unit)
	case showsOrder(pair):
		return headline{
			Rest:   textfmt.Printable(pair.Description),
			Detail: textfmt.JoinNonEmpty(" ", "Measured one at a time, which is less exact, "+scoresOf(ranked[:2], unit), g.latencies(ranked[:2])),
			Sure:   fromPairs(pair) + textfmt.When(pair.Finding != analysis.Improved, " That alone does not rank them, but the run's other rounds do."),
		}
	}
	h := headline{Subject: textfmt.Printable(first.Target), Verb: verbOf(first), Rest: scoreIn(unit, first), Sure: howOften(ranked[:1])}
	switch {
	case len(ranked) > 1 && g.rankedByPairs():
		// Pairs with a third target may have put them in order, against their own rates.
		h.Detail, h.Sure = "It is ahead of "+textfmt.Printable(ranked[1].Target)+".", "Their order is shown by the run's rounds, but they have no paired interval against each other."
	case len(ranked) > 1:
		h.Detail, h.Sure = lead(first, ranked[1], unit), howOften(ranked[:2])+" The rounds show that the lead is more than noise."
	}
	h.Detail = textfmt.JoinNonEmpty(" ", h.Detail, g.latencies(seq.First(ranked, 2)))
	h.Sure = textfmt.JoinNonEmpty(" ", caveat(first), h.Sure)
	return h
}

// openHeadline takes the results that may be first, those that rank below them, and any pair of the first two.
func (g group) openHeadline(open, behind []analysis.Result, pair analysis.Pair, unit string) headline {
	among := "between " + textfmt.Listed(seq.Map(open, targetOf), 2)
	if len(open) > 2 {
		among = "among " + textfmt.When(len(behind) > 0, "the first ") + textfmt.Plural(len(open), "target")
	}
	h := headline{Rest: "No clear winner " + among, Detail: scoresOf(open, unit), Sure: g.whyOpen(open)}
	if showsOrder(pair) {
		h.Detail = textfmt.Printable(pair.Description) + ". Measured one at a time, which is less exact, " + h.Detail
		h.Sure = fromPairs(pair) + " " + h.Sure
	}
	h.Detail = textfmt.JoinNonEmpty(" ", h.Detail, g.latencies(open), textfmt.When(len(behind) > 0, "They rank above "+textfmt.Listed(seq.Map(behind, targetOf), 3)+"."))
	h.Sure = textfmt.JoinNonEmpty(" ", h.Sure, textfmt.When(!allKeptUp(open), caveat(open[0])))
	return h
}

func fromPairs(p analysis.Pair) string {
	degraded := slices.Contains([]analysis.Status{p.BaseSide.Status, p.TargetSide.Status}, analysis.Degraded)
	return "The range is a 95% interval from " + textfmt.Plural(p.Rounds, "paired round") + "." +
		textfmt.When(degraded || p.Reason(analysis.HeldBack)+p.Reason(analysis.Alternated) != "", " It has a caveat, which is given under “Paired rounds”.")
}

// howOften says how many rounds are behind some results, and for one result how far they lay apart.
func howOften(results []analysis.Result) string {
	fewest, most := fewestRounds(results), mostRounds(results)
	if most <= 1 {
		return "There was one round, so the run does not show how much the figures vary."
	}
	sentence := "The figures are medians of " + textfmt.When(fewest < most, fmt.Sprint(fewest, " to ")) + textfmt.Plural(most, "round")
	f, _ := Score(results[0])
	if spread, found := shownSpread(results[0], f); found && len(results) == 1 {
		sentence += ", which ranged from " + WithUnit(f.Unit, spread.Min, false) + " to " + WithUnit(f.Unit, spread.Max, false)
	}
	return sentence + "."
}

// mostInASentence is how many targets a sentence gives figures for.
const mostInASentence = 3

// scoresOf gives the figures of a few results, and the two ends of many.
func scoresOf(results []analysis.Result, unit string) string {
	short := func(res analysis.Result) string { return strings.TrimSuffix(scoreIn(unit, res), " "+costUnit) }
	if len(results) > mostInASentence {
		byScore := func(a, b analysis.Result) int { return cmp.Compare(scoreOf(a), scoreOf(b)) }
		low, high := slices.MinFunc(results, byScore), slices.MaxFunc(results, byScore)
		return textfmt.Printable(fmt.Sprintf("%s has the highest figure, %s, and %s the lowest, %s.", high.Target, scoreIn(unit, high), low.Target, short(low)))
	}
	parts := seq.Map(results, func(res analysis.Result) string { return res.Target + " " + short(res) })
	parts[0] = results[0].Target + " " + verbOf(results[0]) + " " + scoreIn(unit, results[0])
	return textfmt.Listed(parts, mostInASentence) + "."
}

// scoreOf takes a result that has a score.
func scoreOf(res analysis.Result) float64 {
	_, score := Score(res)
	return score.Value
}

func verbOf(res analysis.Result) string {
	return cmp.Or(textfmt.When(figure.RankedByCost(res), "uses"), "sustains")
}

// latencies gives the p99 of a few results under a load that does not rise, where the first in rank need not be the quickest.
func (g group) latencies(results []analysis.Result) string {
	var parts []string
	for _, res := range results {
		if p99 := figure.Named(analysis.LatencyP99).In(res); p99 != nil {
			parts = append(parts, textfmt.When(p99.AtLeast, "at least ")+textfmt.Latency(p99.Value)+textfmt.When(len(results) > 1, " for "+res.Target))
		}
	}
	return textfmt.When(g.steady() && parts != nil && len(results) <= mostInASentence, "The p99 latency is "+textfmt.Listed(parts, mostInASentence)+".")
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
		return "The connections ran out before " + name + " reached its limit. More of them would carry a higher rate."
	case analysis.AtOrigin:
		return "The origins reached their limit before " + name + " did."
	case analysis.AtUnknown:
		return "Nothing that was measured explains where " + name + " stopped, so that may not be its own limit."
	}
	return fmt.Sprintf("The %s reached its limit before %s did.", textfmt.Printable(string(*res.Bottleneck)), name)
}

// outcome is the headline of a group that is still in the order of its ranks.
func (g group) outcome(unit string) headline {
	if len(g.rankingPairs()) == 0 {
		g = g.asShown() // the best figure of a tie is no winner
	}
	return g.headline(unit)
}

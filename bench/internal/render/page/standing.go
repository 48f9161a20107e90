package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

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

// tallyOfWins is how a suite's comparisons came out. A comparison is one scenario under one set of limits.
type tallyOfWins struct {
	comparisons int
	won         map[string][]group
	// ahead counts the comparisons that the rounds left open, by the target with the best figure.
	ahead map[string]int
	// A comparison is left open by a lower bound, or else by its rounds, of which fewest is the lowest number.
	byBound, byRounds, fewest int
}

func (s *sweep) countWins() tallyOfWins {
	t := tallyOfWins{won: map[string][]group{}, ahead: map[string]int{}}
	for _, g := range s.groups {
		switch target, open := g.winner(); {
		case target != "":
			t.won[target] = append(t.won[target], g)
		case open == nil:
			continue
		case slices.ContainsFunc(open[1:], onlyBound):
			t.byBound++
		default:
			t.byRounds++
			if target := bestFigure(g, open); target != "" {
				t.ahead[target]++
			}
			t.fewest = min(cmp.Or(t.fewest, fewestRounds(open)), fewestRounds(open))
		}
		t.comparisons++
	}
	return t
}

// bestFigure returns the one target of some results that has a better figure than the others, or "".
func bestFigure(g group, results []analysis.Result) string {
	if slices.ContainsFunc(results, func(res analysis.Result) bool { _, score := g.score(res); return score == nil }) {
		return ""
	}
	byScore := slices.SortedFunc(slices.Values(results), func(a, b analysis.Result) int { return cmp.Compare(scoreOf(a), scoreOf(b)) })
	if f, _ := Score(results[0]); f.Better == figure.Higher {
		slices.Reverse(byScore)
	}
	return textfmt.When(scoreOf(byScore[0]) != scoreOf(byScore[1]), byScore[0].Target)
}

// standing is a suite's headline. It names a leader only if one target is first more often than any other.
func (s *sweep) standing() headline {
	measured, t := seq.Filter(s.results, analysis.Result.Measured), s.countWins()
	switch {
	case len(measured) == 0:
		return headline{Rest: noFigures}
	case t.comparisons == 0:
		return headline{Rest: textfmt.Plural(len(measured), "result") + " for " + textfmt.Listed(seq.Distinct(measured, targetOf), 3), Sure: howOften(measured)}
	}

	leaders := slices.SortedStableFunc(slices.Values(s.targets), func(a, b string) int { return len(t.won[b]) - len(t.won[a]) })
	leaders = slices.DeleteFunc(leaders, func(target string) bool { return t.won[target] == nil })
	h := headline{Rest: cmp.Or(textfmt.When(len(leaders) > 0, "No overall winner in "), "No clear winner in ") + textfmt.Plural(t.comparisons, "comparison")}
	if len(leaders) == 1 || len(leaders) > 1 && len(t.won[leaders[0]]) > len(t.won[leaders[1]]) {
		won := t.won[leaders[0]]
		h = headline{Subject: textfmt.Printable(leaders[0]), Verb: "is first in", Rest: fmt.Sprintf("%d of %s", len(won), textfmt.Plural(t.comparisons, "comparison")), Detail: margins(won)}
		leaders = leaders[1:]
	}
	for _, target := range seq.First(leaders, 3) {
		h.Detail = textfmt.JoinNonEmpty(" ", h.Detail, textfmt.Printable(target)+" is first in "+textfmt.Plural(len(t.won[target]), "comparison")+".")
	}
	if len(t.won) == 0 {
		h.Detail = t.asMeasured(s.targets)
	}
	open := func(n int) string { return "The order is open in " + textfmt.Plural(n, "comparison") }
	h.Sure = textfmt.JoinNonEmpty(" ",
		textfmt.When(len(t.won) > 0, howOften(measured)+" A target counts as first only where its rounds show it."),
		textfmt.When(t.byRounds > 0 && t.byRounds < t.comparisons, open(t.byRounds)+"."), textfmt.When(t.byRounds > 0, roundsFallShort(t.fewest)),
		textfmt.When(t.byBound > 0, open(t.byBound)+" where a figure is only a lower bound."))
	return h
}

// asMeasured says who had the best figures, where nobody is shown to be first.
func (t tallyOfWins) asMeasured(targets []string) string {
	targets = slices.SortedStableFunc(slices.Values(targets), func(a, b string) int { return t.ahead[b] - t.ahead[a] })
	var parts []string
	for _, target := range seq.Filter(targets, func(target string) bool { return t.ahead[target] > 0 }) {
		parts = append(parts, fmt.Sprintf("%s%s in %d", target, textfmt.When(parts == nil, " has the best figure"), t.ahead[target]))
	}
	return textfmt.When(parts != nil, "As measured, "+textfmt.Listed(parts, 3)+" of them.")
}

// margins says how far the winner of some groups is ahead of the next target.
func margins(won []group) string {
	var factors []float64
	bound := false
	for _, g := range won {
		ranked := seq.Filter(g.Results, func(res analysis.Result) bool { _, score := g.score(res); return res.Rank != nil && score != nil })
		if len(ranked) < 2 || min(scoreOf(ranked[0]), scoreOf(ranked[1])) <= 0 {
			return ""
		}
		ratio := scoreOf(ranked[0]) / scoreOf(ranked[1])
		factors, bound = append(factors, max(ratio, 1/ratio)), bound || onlyBound(ranked[0])
	}
	least, most := fmt.Sprintf("%.2f", slices.Min(factors)), fmt.Sprintf("%.2f", slices.Max(factors))
	return "There it beats the next target by a factor of " + cmp.Or(textfmt.When(bound, "at least "+least), least+textfmt.When(most != least, " to "+most)) + "."
}

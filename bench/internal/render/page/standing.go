package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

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
	open = contenders(ranked)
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
			parts = append(parts, textfmt.JoinNonEmpty(" ", strconv.Itoa(n), textfmt.When(status != analysis.Failed, isOrAre(n)), string(status)))
		}
	}
	lacking = textfmt.When(len(parts) > 0, "Of "+textfmt.Plural(len(s.results), "result")+", "+textfmt.Listed(parts, len(parts))+".")
	return byStatus[analysis.OK] + byStatus[analysis.Degraded], lacking
}

func isOrAre(n int) string { return cmp.Or(textfmt.When(n == 1, "is"), "are") }

// Sentence is the standing as plain text.
func (s standing) Sentence() string {
	return textfmt.JoinNonEmpty(" ", textfmt.When(s.Leader != "", s.Leader+" is first in"), s.Score+".", s.Rest)
}

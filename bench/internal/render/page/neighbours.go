package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// neighbours is the pairs that gave a ranking its order.
type neighbours struct {
	intervalChart
	// Of names the figure that the pairs compare.
	Of        string
	Sentences []string
	// Notes gives the caveats of the pairs and of their sides.
	Notes []note
}

func (g group) neighbours() neighbours {
	n := neighbours{Of: "throughput"}
	var rows []intervalRow
	for _, p := range g.rankingPairs() {
		target, base := textfmt.Printable(p.Target), textfmt.Printable(p.Base)
		row := newIntervalRow(target, "against "+base+", "+textfmt.Plural(p.Rounds, "round"), shownRatio(p), p.MinEffect)
		better, worse := "faster", "slower"
		if p.ByCost {
			n.Of, better, worse = "CPU per request", "less CPU", "more CPU"
		}
		row.Said = cmp.Or(map[analysis.Finding]string{
			analysis.Improved: better, analysis.Regressed: worse, analysis.Unchanged: "within " + textfmt.Percent(p.MinEffect),
		}[p.Finding], row.Said)
		rows, n.Sentences = append(rows, row), append(n.Sentences, textfmt.Printable(p.Description))
		notes := reasonNotes(p.Reasons)
		for _, side := range sidesOf(p).Results {
			// The pair's own reason speaks for a side without figures.
			if side.Measured() {
				notes = append(notes, seq.Map(g.newReasons(side), func(r analysis.Reason) note { return note{Text: textfmt.Printable(side.Target + ": " + r.Message)} })...)
			}
		}
		n.Notes = append(n.Notes, seq.Map(notes, func(of note) note { return note{target + " against " + base, of.Text} })...)
	}
	n.intervalChart = newIntervalChart(rows)
	return n
}

// newReasons returns those reasons of a pair's side that the ranking has not given for its target already.
func (g group) newReasons(side analysis.Result) []analysis.Reason {
	return seq.Filter(side.Reasons, func(reason analysis.Reason) bool {
		return !slices.ContainsFunc(g.Results, func(res analysis.Result) bool {
			return res.Target == side.Target && slices.Contains(res.Reasons, reason)
		})
	})
}

// rankingPairs returns the pairs of the group's results from the top down, each with the higher of its two as the target,
// and with the ratio that it was measured for.
func (g group) rankingPairs() (pairs []analysis.Pair) {
	place := func(target string) int {
		return slices.IndexFunc(g.Results, func(res analysis.Result) bool { return res.Target == target })
	}
	for _, p := range g.pairs {
		p.Ratio = p.Deciding()
		switch base, target := place(p.Base), place(p.Target); {
		case !p.Ranking || base < 0 || target < 0:
		case base < target:
			pairs = append(pairs, inverted(p))
		default:
			pairs = append(pairs, p)
		}
	}
	slices.SortStableFunc(pairs, func(a, b analysis.Pair) int {
		return cmp.Or(place(a.Target)-place(b.Target), place(a.Base)-place(b.Base))
	})
	return pairs
}

// inverted swaps a pair's sides, and drops what cannot be turned with them.
func inverted(p analysis.Pair) analysis.Pair {
	p.Base, p.Target, p.BaseSide, p.TargetSide, p.Interval = p.Target, p.Base, p.TargetSide, p.BaseSide, paired.Invert(p.Interval)
	p.Finding = cmp.Or(map[analysis.Finding]analysis.Finding{analysis.Improved: analysis.Regressed, analysis.Regressed: analysis.Improved}[p.Finding], p.Finding)
	p.Description, p.Costs, p.Steps = paired.Describe(p.Base, p.Target, shownRatio(p).Interval), nil, nil
	if p.ByCost {
		p.Description = paired.DescribeCost(p.Base, p.Target, p.Interval)
	}
	return p
}

// decidingPairs returns those of rankingPairs that compare the figure which ranks.
func (g group) decidingPairs() []analysis.Pair {
	return seq.Filter(g.rankingPairs(), func(p analysis.Pair) bool { return p.ByCost == g.byCost() })
}

// pairOf returns the pair of two results, given in the ranking's order.
func (g group) pairOf(above, below analysis.Result) (analysis.Pair, bool) {
	pairs := g.decidingPairs()
	i := slices.IndexFunc(pairs, func(p analysis.Pair) bool { return p.Target == above.Target && p.Base == below.Target })
	if i < 0 {
		return analysis.Pair{}, false
	}
	return pairs[i], true
}

func showsOrder(p analysis.Pair) bool { return shownRatio(p).Low != nil }

func (g group) rankedByPairs() bool { return slices.ContainsFunc(g.decidingPairs(), showsOrder) }

// whyPairsLeaveOpen says why the pairs did not part results that share a rank. It is empty if none of them were paired.
func (g group) whyPairsLeaveOpen(results []analysis.Result) string {
	among := func(target string) bool { return slices.Contains(seq.Map(results, targetOf), target) }
	pairs := seq.Filter(g.decidingPairs(), func(p analysis.Pair) bool { return among(p.Base) && among(p.Target) })
	if len(pairs) == 0 {
		return ""
	}
	i := slices.IndexFunc(pairs, func(p analysis.Pair) bool { return p.Finding != analysis.Improved })
	if i < 0 {
		return "The paired rounds did not put all of them in order."
	}
	p := pairs[i]
	both := textfmt.Listed([]string{p.Target, p.Base}, 2)
	switch {
	case p.Finding == analysis.Unchanged:
		return "Paired rounds show " + both + " to be within " + textfmt.Percent(p.MinEffect) + " of each other."
	case p.Finding == analysis.Regressed:
		return "The paired rounds disagree on the order."
	case p.RigBound():
		return "In the paired rounds of " + both + ", something other than the targets may have set the pace."
	case !p.Measured():
		return "The paired rounds of " + both + " gave no figures."
	}
	return "The paired rounds of " + both + " ended before they settled the order."
}

// ratesNote says how far one of the group's rates can be trusted, and why they may not fall from row to row. It is empty without pairs.
func (g group) ratesNote() string {
	rates := seq.Map(seq.Filter(g.Results, func(res analysis.Result) bool {
		_, score := Score(res)
		return res.Rank != nil && score != nil
	}), scoreOf)
	if g.byCost() {
		return textfmt.When(!slices.IsSorted(rates) && g.rankedByPairs(), "The order is that of the paired rounds. The costs in the table disagree with it, but they were measured at different moments and are less exact.")
	}
	falling := slices.IsSortedFunc(rates, func(a, b float64) int { return cmp.Compare(b, a) })
	return textfmt.JoinNonEmpty(" ", g.noiseNote(), textfmt.When(!falling && g.rankedByPairs(),
		"The order is that of the paired rounds. The rates in the table disagree with it, but they were measured at different moments and are less exact."))
}

// noiseNote goes by the noisiest pair.
func (g group) noiseNote() string {
	var noise float64
	for _, p := range g.pairs {
		if p.Noise != nil && !p.RigBound() && !p.ByCost {
			noise = max(noise, *p.Noise)
		}
	}
	within := phrase.Percent(noise)
	if noise > 0.5 {
		within = fmt.Sprintf("a factor of %.1f", 1+noise) // no rate is over 100% lower
	}
	return textfmt.When(noise > 0, "The paired rounds show how noisy this machine is: 19 times in 20, the rate from one ramp is within "+within+" of the target's usual rate.")
}

// Claim is a sentence on what pairs show under a profile and limits.
type Claim struct {
	analysis.Subject
	Text string
}

// PairClaims sums up a report's pairs: first those that were asked for, then those of each ranking.
// It names no finding, since a gate may allow another loss than a pair was measured for.
func PairClaims(r analysis.Report) (claims []Claim) {
	for _, p := range AskedPairs(r) {
		claims = append(claims, Claim{sidesOf(p).Results[1].Subject(), sentenceOf(p)})
	}
	for _, g := range groupsOf(r) {
		for _, text := range textfmt.NonEmpty(append(seq.Map(g.rankingPairs(), sentenceOf), g.noiseNote())...) {
			claims = append(claims, Claim{g.Results[0].Subject(), text})
		}
	}
	return claims
}

// sentenceOf names a pair's reasons, where there is no room for their messages.
func sentenceOf(p analysis.Pair) string {
	return phrase.WithNote(textfmt.Printable(p.Description), phrase.List(seq.Map(reasonNotes(p.Reasons), func(n note) string { return n.Subject })))
}

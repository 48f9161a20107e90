package rounds

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

func pairOf(base, target string, change, radius float64, edits ...func(*analysis.Pair)) analysis.Pair {
	p := analysis.Pair{Base: base, Target: target, Profile: "p", Ranking: true}
	p.Interval = analysis.Interval{Change: &change, Low: new(change - radius), High: new(change + radius)}
	p.Finding = paired.Find(p.Interval, figure.Higher, 0.01)
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func underProfile(target string, rounds ...float64) analysis.Result {
	r := contender(target, analysis.AtTarget, rounds...)
	r.Profile = "p"
	return r
}

func ranksOf(results []analysis.Result) string {
	return strings.Join(seq.Map(results, func(r analysis.Result) string { return fmt.Sprint(r.Target, *r.Rank) }), " ")
}

func TestPairsSettleTheOrder(t *testing.T) {
	held := func(p *analysis.Pair) {
		p.Finding, p.Reasons = analysis.Inconclusive, []analysis.Reason{{Code: analysis.HeldBack, Message: "the rig"}}
	}
	for name, c := range map[string]struct {
		pairs []analysis.Pair
		// due is the neighbours that are yet to be paired, the lower first.
		want, due string
	}{
		"no pairs":            {nil, "a1 b1 c1", "ba cb"},
		"as the ramps had it": {[]analysis.Pair{pairOf("b", "a", 0.04, 0.02), pairOf("c", "b", 0.3, 0.1)}, "a1 b2 c3", ""},
		"a lucky ramp":        {[]analysis.Pair{pairOf("b", "a", -0.04, 0.02), pairOf("c", "b", 0.3, 0.1)}, "b1 a2 c3", "ca"},
		"too close to tell":   {[]analysis.Pair{pairOf("b", "a", 0.01, 0.02), pairOf("c", "b", 0.3, 0.1)}, "a1 b1 c3", ""},
		"both behind one":     {[]analysis.Pair{pairOf("b", "a", -0.1, 0.05), pairOf("c", "b", 0.12, 0.05)}, "b1 a2 c2", "ca"},
		"too small to count":  {[]analysis.Pair{pairOf("b", "a", 0.005, 0.002), pairOf("c", "b", 0.3, 0.1)}, "a1 b1 c3", ""},
		"held back":           {[]analysis.Pair{pairOf("b", "a", -0.04, 0.02, held)}, "a1 b1 c1", "cb"},
		"of other limits":     {[]analysis.Pair{pairOf("b", "a", -0.04, 0.02, func(p *analysis.Pair) { p.Limits = "other" })}, "a1 b1 c1", "ba cb"},
		"with a baseline":     {[]analysis.Pair{pairOf("b", "a", -0.04, 0.02, func(p *analysis.Pair) { p.Ranking = false })}, "a1 b1 c1", "ba cb"},
	} {
		report := analysis.Report{Pairs: c.pairs, Results: Rank([]analysis.Result{underProfile("a", 1620), underProfile("b", 1000), underProfile("c", 700)}, c.pairs...)}
		due := strings.Join(seq.Map(Unpaired(report), func(two [2]analysis.Result) string { return two[0].Target + two[1].Target }), " ")
		if got := ranksOf(report.Results); got != c.want || due != c.due {
			t.Errorf("%s: the ranks are %s with %q to pair, want %s with %q", name, got, due, c.want, c.due)
		}
	}
}

func TestRoundsOfOneRunAreComparedRoundByRound(t *testing.T) {
	results := []analysis.Result{underProfile("a", 21000, 11000, 17500, 20400), underProfile("b", 18950, 9850, 15800, 18300)}
	if got := ranksOf(Rank(results)); got != "a1 b1" {
		t.Errorf("rounds of separate runs rank as %s", got)
	}
	for i := range results {
		results[i].Order = []analysis.Place{{Round: 1}, {Round: 2}, {Round: 3}, {Round: 4}}
	}
	if got := ranksOf(Rank(results)); got != "a1 b2" {
		t.Errorf("rounds of one run rank as %s", got)
	}
}

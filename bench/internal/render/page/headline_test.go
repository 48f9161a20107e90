package page

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestHeadlineClaimsOnlyWhatWasMeasured(t *testing.T) {
	target := func(name string, rate float64, bottleneck analysis.Bottleneck) analysis.Result {
		return analysis.Result{Target: name, Status: analysis.OK, Rounds: 4, Figures: analysis.Figures{SustainedRPS: &rate, Bottleneck: &bottleneck}}
	}
	// open gives two results one rank.
	open := func(rounds int, first, second analysis.Result) []analysis.Result {
		first.Rounds, first.Tied, second.Rounds, second.Tied = rounds, []string{second.Target}, rounds, []string{first.Target}
		return []analysis.Result{first, second}
	}
	a, b := target("a", 1200, analysis.AtTarget), target("b", 1000, analysis.AtTarget)
	once := a
	once.Rounds = 1
	for _, c := range []struct {
		results []analysis.Result
		want    headline
	}{
		{[]analysis.Result{a, b}, headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "That is 20% more than b."}},
		{[]analysis.Result{a, target("b", 400, analysis.AtTarget)}, headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "That is 3.0 times as much as b."}},
		{[]analysis.Result{a, target("b", 1199, analysis.AtTarget)}, headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "That is ahead of b by less than 1%."}},
		{[]analysis.Result{a, target("b", 0, analysis.AtTarget)}, headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "That is more than b, which sustains 0 req/s."}},
		{open(1, a, b), headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "Also measured: b with 1,000 req/s. One round cannot rank them: that takes 4 rounds or more."}},
		{[]analysis.Result{once, b}, headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "Also measured: b with 1,000 req/s. One round cannot rank them: that takes 4 rounds or more."}},
		{open(3, a, b), headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "Also measured: b with 1,000 req/s. 3 rounds cannot rank them: that takes 4 or more."}},
		{open(6, a, b), headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "Also measured: b with 1,000 req/s. 6 rounds cannot tell them apart; more rounds may."}},
		{
			open(6, a, target("b", 1000, analysis.AtOrigin)),
			headline{Target: "a", Verb: "sustains", Score: "1,200 req/s", Comparison: "Also measured: b with at least 1,000 req/s. The order stays open while there is only a lower bound for b."},
		},
		{
			open(6, target("a", 1000, analysis.AtNone), target("b", 1000, analysis.AtNone)),
			headline{Target: "a", Verb: "sustains", Score: "at least 1,000 req/s", Comparison: "Also measured: b with at least 1,000 req/s. Each kept up until the load ended; a higher load may tell them apart."},
		},
		{
			[]analysis.Result{target("a", 3000, analysis.AtGenerator), b},
			headline{Target: "a", Verb: "sustains", Score: "at least 3,000 req/s", Comparison: "That is more than b, which sustains 1,000 req/s. The generator gave out before a did."},
		},
		{
			[]analysis.Result{target("a", 894, analysis.AtConnections)},
			headline{Target: "a", Verb: "sustains", Score: "at least 894 req/s", Comparison: "The connections ran out before a reached its limit; more of them would carry a higher rate."},
		},
		{
			[]analysis.Result{target("a", 894, analysis.AtUnknown)},
			headline{Target: "a", Verb: "sustains", Score: "at least 894 req/s", Comparison: "Nothing that was measured explains where a stopped, so that may not be its own limit."},
		},
		{[]analysis.Result{simulatedBaseline(95000, RampSettings(1)), b}, headline{Target: "b", Verb: "sustains", Score: "1,000 req/s", Comparison: ""}},
		{EveryStatus().Results[5:], headline{}},
	} {
		if got := (group{Results: c.results}).headline("req/s"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

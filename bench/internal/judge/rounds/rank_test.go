package rounds

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func contender(target string, bottleneck analysis.Bottleneck, rounds ...float64) analysis.Result {
	spread := stats.NewSpread(rounds)
	return analysis.Result{
		Target: target, Kind: spec.Proxy, Status: analysis.OK, Rounds: len(rounds),
		Figures: analysis.Figures{SustainedRPS: &spread.Median, Bottleneck: &bottleneck}, Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: spread},
	}
}

// timedTask has runs that lie within 1 ms of each round's median.
func timedTask(target string, rounds ...float64) analysis.Result {
	spread := stats.NewSpread(rounds)
	return analysis.Result{
		Target: target, Kind: spec.Service, Status: analysis.OK, Rounds: len(rounds), Spread: map[analysis.Metric]analysis.Spread{analysis.TaskTime: spread},
		Figures: analysis.Figures{Task: &analysis.Task{MedianMillis: spread.Median, MinMillis: spread.Min - 1, MaxMillis: spread.Max + 1}},
	}
}

func TestDifferentRanksTakeEvidence(t *testing.T) {
	fast := contender("a", analysis.AtTarget, 900, 910, 920, 930)
	slow := func(bottleneck analysis.Bottleneck) analysis.Result {
		return contender("b", bottleneck, 500, 510, 520, 530)
	}
	for name, test := range map[string]struct {
		results []analysis.Result
		want    string
	}{
		"one round":                 {[]analysis.Result{contender("a", analysis.AtTarget, 100), contender("b", analysis.AtTarget, 900)}, "b1 a1"},
		"three rounds":              {[]analysis.Result{contender("a", analysis.AtTarget, 900, 910, 920), contender("b", analysis.AtTarget, 1, 2, 3)}, "a1 b1"},
		"three against five":        {[]analysis.Result{contender("a", analysis.AtTarget, 900, 910, 920, 930, 940), contender("b", analysis.AtTarget, 1, 2, 3)}, "a1 b1"},
		"four rounds":               {[]analysis.Result{slow(analysis.AtTarget), fast}, "a1 b2"},
		"four that overlap":         {[]analysis.Result{fast, contender("b", analysis.AtTarget, 500, 510, 520, 905)}, "a1 b1"},
		"five with one overlap":     {[]analysis.Result{contender("a", analysis.AtTarget, 90, 91, 92, 93, 83.5), contender("b", analysis.AtTarget, 80, 81, 82, 83, 84)}, "a1 b2"},
		"above a generator's limit": {[]analysis.Result{fast, slow(analysis.AtGenerator)}, "a1 b1"},
		"above too few connections": {[]analysis.Result{fast, slow(analysis.AtConnections)}, "a1 b1"},
		"above an unknown limit":    {[]analysis.Result{fast, slow(analysis.AtUnknown)}, "a1 b1"},
		"a lower bound ahead":       {[]analysis.Result{contender("a", analysis.AtNone, 900, 910, 920, 930), slow(analysis.AtTarget)}, "a1 b2"},
		"a lower bound comes last":  {[]analysis.Result{fast, slow(analysis.AtTarget), contender("c", analysis.AtOrigin, 1, 2, 3, 4)}, "a1 b1 c1"},
		"two behind a leader":       {[]analysis.Result{fast, slow(analysis.AtTarget), contender("c", analysis.AtTarget, 495, 505, 515, 525)}, "a1 b2 c2"},
		"a task's runs":             {[]analysis.Result{timedTask("a", 500), timedTask("b", 100)}, "b1 a1"},
		"a task's rounds":           {[]analysis.Result{timedTask("a", 500, 501, 502, 503), timedTask("b", 100, 101, 102, 103)}, "b1 a2"},
		"no rate":                   {[]analysis.Result{{Target: "0", Status: analysis.Degraded}, fast}, "a1 0"},
	} {
		got := seq.Map(Rank(test.results), func(r analysis.Result) string {
			if r.Rank == nil {
				return r.Target
			}
			return fmt.Sprint(r.Target, *r.Rank)
		})
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}

func TestIdenticalTargetsShareARank(t *testing.T) {
	t.Parallel()
	const runs = 2000
	random := rand.New(rand.NewPCG(9, 7))
	sizes := []int{2, 3, 5}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for _, targets := range sizes {
		var shares []float64
		for rounds := 1; rounds <= 8; rounds++ {
			split := 0.0
			for range runs {
				results := make([]analysis.Result, targets)
				for i := range results {
					rates := seq.Map(make([]float64, rounds), func(float64) float64 { return 1000 * (1 + 0.1*random.NormFloat64()) })
					results[i] = contender(fmt.Sprint(i), analysis.AtTarget, rates...)
				}
				if *Rank(results)[targets-1].Rank > 1 {
					split++
				}
			}
			shares = append(shares, 100*split/runs)
		}
		t.Logf("%d targets, 1 to 8 rounds: different ranks in %.1f of 100 runs", targets, shares)
		// The bound is 5, which so many runs measure to within 1.
		if slices.Max(shares[:ToRank-1]) > 0 || slices.Max(shares) > 6 {
			t.Error("want none with too few rounds, and about 5 at most")
		}
	}
}

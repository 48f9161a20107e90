package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func contender(target string, bottleneck Bottleneck, rounds ...float64) Result {
	spread := NewSpread(rounds)
	return Result{
		Target: target, Kind: spec.Proxy, Status: OK, Rounds: len(rounds),
		Figures: Figures{SustainedRPS: &spread.Median, Bottleneck: &bottleneck}, Spread: map[Metric]Spread{SustainedRPS: spread},
	}
}

// timedTask has runs that lie within 1 ms of each round's median.
func timedTask(target string, rounds ...float64) Result {
	spread := NewSpread(rounds)
	return Result{
		Target: target, Kind: spec.Service, Status: OK, Rounds: len(rounds), Spread: map[Metric]Spread{TaskTime: spread},
		Figures: Figures{Task: &Task{MedianMillis: spread.Median, MinMillis: spread.Min - 1, MaxMillis: spread.Max + 1}},
	}
}

func TestDifferentRanksTakeEvidence(t *testing.T) {
	fast := contender("a", AtTarget, 900, 910, 920, 930)
	slow := func(bottleneck Bottleneck) Result { return contender("b", bottleneck, 500, 510, 520, 530) }
	for name, test := range map[string]struct {
		results []Result
		want    string
	}{
		"one round":                 {[]Result{contender("a", AtTarget, 100), contender("b", AtTarget, 900)}, "b1 a1"},
		"three rounds":              {[]Result{contender("a", AtTarget, 900, 910, 920), contender("b", AtTarget, 1, 2, 3)}, "a1 b1"},
		"three against five":        {[]Result{contender("a", AtTarget, 900, 910, 920, 930, 940), contender("b", AtTarget, 1, 2, 3)}, "a1 b1"},
		"four rounds":               {[]Result{slow(AtTarget), fast}, "a1 b2"},
		"four that overlap":         {[]Result{fast, contender("b", AtTarget, 500, 510, 520, 905)}, "a1 b1"},
		"five with one overlap":     {[]Result{contender("a", AtTarget, 90, 91, 92, 93, 83.5), contender("b", AtTarget, 80, 81, 82, 83, 84)}, "a1 b2"},
		"above a generator's limit": {[]Result{fast, slow(AtGenerator)}, "a1 b1"},
		"above too few connections": {[]Result{fast, slow(AtConnections)}, "a1 b1"},
		"above an unknown limit":    {[]Result{fast, slow(AtUnknown)}, "a1 b1"},
		"a lower bound ahead":       {[]Result{contender("a", AtNone, 900, 910, 920, 930), slow(AtTarget)}, "a1 b2"},
		"a lower bound comes last":  {[]Result{fast, slow(AtTarget), contender("c", AtOrigin, 1, 2, 3, 4)}, "a1 b1 c1"},
		"two behind a leader":       {[]Result{fast, slow(AtTarget), contender("c", AtTarget, 495, 505, 515, 525)}, "a1 b2 c2"},
		"a task's runs":             {[]Result{timedTask("a", 500), timedTask("b", 100)}, "b1 a1"},
		"a task's rounds":           {[]Result{timedTask("a", 500, 501, 502, 503), timedTask("b", 100, 101, 102, 103)}, "b1 a2"},
		"no rate":                   {[]Result{{Target: "0", Status: Degraded}, fast}, "a1 0"},
	} {
		got := collect(rank(test.results), func(r Result) string {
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
	for _, targets := range []int{2, 3, 5} {
		var shares []float64
		for rounds := 1; rounds <= 8; rounds++ {
			split := 0.0
			for range runs {
				results := make([]Result, targets)
				for i := range results {
					rates := collect(make([]float64, rounds), func(float64) float64 { return 1000 * (1 + 0.1*random.NormFloat64()) })
					results[i] = contender(fmt.Sprint(i), AtTarget, rates...)
				}
				if *rank(results)[targets-1].Rank > 1 {
					split++
				}
			}
			shares = append(shares, 100*split/runs)
		}
		t.Logf("%d targets, 1 to 8 rounds: different ranks in %.1f of 100 runs", targets, shares)
		// The bound is 5, which so many runs measure to within 1.
		if slices.Max(shares[:RoundsToRank-1]) > 0 || slices.Max(shares) > 6 {
			t.Error("want none with too few rounds, and about 5 at most")
		}
	}
}

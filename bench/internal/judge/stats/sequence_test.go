package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// everMisses returns the share of tries in which an interval leaves out 0, after any of n values or at the last look.
func everMisses(n int, draw func(*rand.Rand) float64) float64 {
	const tries = 2000
	random, missed := rand.New(rand.NewPCG(1, 2)), 0
	for range tries {
		var values []float64
		for range n {
			values = append(values, draw(random))
			mean, deviation := stat.PopMeanStdDev(values, nil)
			if off := math.Abs(mean); off > SequenceRadius(deviation, len(values)) || len(values) == n && off > LastRadius(deviation, n) {
				missed++
				break
			}
		}
	}
	return float64(missed) / tries
}

func TestSequenceHoldsUnderRepeatedLooks(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{
		"normal":      (*rand.Rand).NormFloat64,
		"heavy tails": func(r *rand.Rand) float64 { return r.NormFloat64() / math.Abs(r.NormFloat64()) },
		"calm and rough": func(r *rand.Rand) float64 {
			return r.NormFloat64() * []float64{1, 1, 1, 10}[r.IntN(4)]
		},
	} {
		for _, n := range []int{5, 15, 200} {
			if share := everMisses(n, draw); share > Alpha {
				t.Errorf("%s, %d values: the truth was left out in %.1f%% of the tries", name, n, 100*share)
			}
		}
	}
	// An interval that never errs would be wider than it need be.
	if share := everMisses(200, (*rand.Rand).NormFloat64); share < Alpha/2 {
		t.Errorf("the truth was left out in only %.1f%% of the tries", 100*share)
	}
}

// The last look's values are those of a table of Student's t at 98.75%, over the root of n-1.
func TestRadii(t *testing.T) {
	for n, want := range map[int][2]float64{4: {math.Inf(1), math.Inf(1)}, 5: {4.117, 3.495 / 2}, 10: {1.457, 2.685 / 3}, 50: {0.5239, 2.312 / 7}} {
		for i, got := range []float64{SequenceRadius(1, n), LastRadius(1, n)} {
			if got != want[i] && !(math.Abs(got/want[i]-1) < 0.002) {
				t.Errorf("after %d values radius %d is %.4f, want %v", n, i, got, want[i])
			}
		}
	}
}

func TestPairedTestSeesThroughDrift(t *testing.T) {
	old := []float64{21000, 11000, 17500, 20400, 12500}
	slower := []float64{18950, 9850, 15800, 18300, 11280}
	if shift, p := PairedTest(old, slower); math.Abs(math.Expm1(shift)+0.1) > 0.002 || *p > 0.001 || *RankTest(old, slower) < Alpha {
		t.Errorf("a loss of 10%% reads as %.3f with p = %v, and unpaired with p = %v", math.Expm1(shift), *p, *RankTest(old, slower))
	}
	if _, p := PairedTest(old, old); *p != 1 {
		t.Errorf("equal rounds have p = %v", *p)
	}
	if _, p := PairedTest(old[:3], slower[:3]); p != nil {
		t.Errorf("three rounds have p = %v", *p)
	}
}

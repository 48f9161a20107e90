package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// everMisses returns the share of tries in which the interval leaves out 0 at any of 200 looks.
func everMisses(draw func(*rand.Rand) float64) float64 {
	const tries, looks = 2000, 200
	random, missed := rand.New(rand.NewPCG(1, 2)), 0
	for range tries {
		var values []float64
		for range looks {
			values = append(values, draw(random))
			if mean, radius := Sequence(values); math.Abs(mean) > radius {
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
		if share := everMisses(draw); share > Alpha {
			t.Errorf("%s: the truth was left out in %.1f%% of the tries", name, 100*share)
		}
	}
	// An interval that never errs would be wider than it need be.
	if share := everMisses((*rand.Rand).NormFloat64); share < Alpha/4 {
		t.Errorf("the truth was left out in only %.1f%% of the tries", 100*share)
	}
}

func TestSequenceRadius(t *testing.T) {
	for n, want := range map[int]float64{4: math.Inf(1), 5: 4.226, 10: 1.290, 50: 0.4745} {
		if got := SequenceRadius(1, n); got != want && math.Abs(got-want) > 0.002*want {
			t.Errorf("after %d values the radius is %.4f, want %v", n, got, want)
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

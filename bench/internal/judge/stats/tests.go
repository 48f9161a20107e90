package stats

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// Alpha is the chance of a false finding that a test may take.
const Alpha = 0.05

// RankTest is the two-sided Mann-Whitney test. It returns nil where no outcome
// could be significant, as with three rounds a side.
func RankTest(a, b []float64) *float64 {
	if orders := combin.GeneralizedBinomial(float64(len(a)+len(b)), float64(len(a))); 2/orders > Alpha {
		return nil
	}
	return new(min(benchmath.AssumeNothing.Compare(sampleOf(a), sampleOf(b)).P, 1))
}

// leastPairs is as many as RankTest needs a side. Fewer say too little of their own scatter.
const leastPairs = 4

// PairedTest is Student's two-sided test of each value of b against the one of a that was measured with it. Shift is their
// mean difference. It works on logarithms, unless a value is 0 or less. With too few pairs, p is nil.
func PairedTest(a, b []float64) (shift float64, p *float64) {
	if slices.Min(a) > 0 && slices.Min(b) > 0 {
		a, b = seq.Map(a, math.Log), seq.Map(b, math.Log)
	}
	shift, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(b)), b, a), nil)
	switch n := float64(len(a)); {
	case n < leastPairs:
		return shift, nil
	case Tidy(shift) == 0:
		return shift, new(1.0)
	default:
		// Rounds that happen to agree exactly are no proof that the next would.
		t := distuv.StudentsT{Sigma: max(deviation, leastDeviation) / math.Sqrt(n), Nu: n - 1}
		return shift, new(2 * t.Survival(math.Abs(shift)))
	}
}

// leastDeviation is the scatter that PairedTest assumes where it sees less.
const leastDeviation = 1e-6

const (
	// leastDrift is the deviation between runs that is assumed where the history shows less.
	leastDrift = 0.01
	// Among manyRuns or more, one that lies strayRun deviations from their median is left out.
	manyRuns, strayRun = 8, 6
)

// DriftTest returns the chance that one more run like the earlier ones lands as far
// from them as latest did. It works on logarithms, unless a value is 0. It needs two earlier runs.
func DriftTest(earlier []float64, latest float64) *float64 {
	switch {
	case len(earlier) < 2:
		return nil
	case latest > 0 && slices.Min(earlier) > 0:
		return PredictionTest(seq.Map(earlier, math.Log), math.Log(latest), leastDrift)
	}
	return PredictionTest(earlier, latest, leastDrift*cmp.Or(Median(earlier), 1))
}

// PredictionTest is the two-sided test behind Student's prediction interval. It takes
// the earlier values to deviate by leastDeviation or more, and needs two of them.
func PredictionTest(earlier []float64, latest, leastDeviation float64) *float64 {
	if len(earlier) < 2 {
		return nil
	}
	usual := withoutOutliers(earlier, leastDeviation)
	mean, deviation := stat.MeanStdDev(usual, nil)
	n := float64(len(usual))
	t := distuv.StudentsT{Sigma: max(deviation, leastDeviation) * math.Sqrt(1+1/n), Nu: n - 1}
	return new(2 * t.Survival(math.Abs(latest-mean)))
}

// withoutOutliers keeps one bad night from widening the spread, and so hiding the next.
func withoutOutliers(values []float64, leastDeviation float64) []float64 {
	if len(values) < manyRuns {
		return values
	}
	centre := Median(values)
	distance := func(x float64) float64 { return math.Abs(x - centre) }
	deviation := max(Median(seq.Map(values, distance))/distuv.UnitNormal.Quantile(0.75), leastDeviation)
	return seq.Filter(values, func(x float64) bool { return distance(x) <= strayRun*deviation })
}

// RoundsToResolve estimates how many rounds a side, scattered like a and b, a rank
// test needs to find a gap four times in five, where it allows chance on one side.
func RoundsToResolve(a, b []float64, gap, chance float64) float64 {
	// The efficiency is that of a rank test against Student's, on normal data.
	const power, efficiency = 0.8, 3 / math.Pi
	variance := func(values []float64) float64 {
		if len(values) < 2 {
			return 0
		}
		return stat.Variance(values, nil)
	}
	z := distuv.UnitNormal.Quantile(1-chance) + distuv.UnitNormal.Quantile(power)
	// The last term makes up for the normal approximation, which is too hopeful for few rounds.
	return math.Ceil((z*z*(variance(a)+variance(b))/(gap*gap) + z*z/4) / efficiency)
}

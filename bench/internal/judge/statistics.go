package judge

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// alpha is the chance of a false finding that a test may take.
const alpha = 0.05

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func sampleOf(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// NewSpread summarises one value or more, given in the order that they were measured.
func NewSpread(values []float64) analysis.Spread {
	// A tiny error rate must not be tidied to 0.
	s := analysis.Spread{Rounds: values, Median: cmp.Or(tidy(median(values)), median(values)), Min: slices.Min(values), Max: slices.Max(values)}
	if interval := benchmath.AssumeNothing.Summary(sampleOf(values), 1-alpha); len(interval.Warnings) == 0 {
		s.Low, s.High = &interval.Lo, &interval.Hi
	}
	return s
}

// tidy drops the noise that arithmetic leaves in a figure's last digits.
func tidy(x float64) float64 { return math.Round(x*1e6) / 1e6 }

// boundAtMedian returns a value that is only a lower bound and so makes the
// median one too, or -1. A bound above the median could not move it.
func boundAtMedian(values []float64, atLeast func(int) bool) int {
	order := orderOf(values)
	upper := values[order[len(order)/2]]
	for _, i := range slices.Backward(order) {
		if values[i] <= upper && atLeast(i) {
			return i
		}
	}
	return -1
}

// orderOf returns the indexes of values, from the lowest value to the highest.
func orderOf(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// rankTest is the two-sided Mann-Whitney test. It returns nil where no outcome
// could be significant, as with three rounds a side.
func rankTest(a, b []float64) *float64 {
	if orders := combin.GeneralizedBinomial(float64(len(a)+len(b)), float64(len(a))); 2/orders > alpha {
		return nil
	}
	return new(min(benchmath.AssumeNothing.Compare(sampleOf(a), sampleOf(b)).P, 1))
}

const (
	// leastDrift is the deviation between runs that is assumed where the history shows less.
	leastDrift = 0.01
	// Among manyRuns or more, one that lies strayRun deviations from their median is left out.
	manyRuns, strayRun = 8, 6
)

// driftTest returns the chance that one more run like the earlier ones lands as far
// from them as latest did. It works on logarithms, unless a value is 0. It needs two earlier runs.
func driftTest(earlier []float64, latest float64) *float64 {
	switch {
	case len(earlier) < 2:
		return nil
	case latest > 0 && slices.Min(earlier) > 0:
		return predictionTest(collect(earlier, math.Log), math.Log(latest), leastDrift)
	}
	return predictionTest(earlier, latest, leastDrift*cmp.Or(median(earlier), 1))
}

// predictionTest is the two-sided test behind Student's prediction interval. It takes
// the earlier values to deviate by leastDeviation or more, and needs two of them.
func predictionTest(earlier []float64, latest, leastDeviation float64) *float64 {
	if len(earlier) < 2 {
		return nil
	}
	usual := withoutStrays(earlier, leastDeviation)
	mean, deviation := stat.MeanStdDev(usual, nil)
	n := float64(len(usual))
	t := distuv.StudentsT{Sigma: max(deviation, leastDeviation) * math.Sqrt(1+1/n), Nu: n - 1}
	return new(2 * t.Survival(math.Abs(latest-mean)))
}

// withoutStrays keeps one bad night from widening the spread, and so hiding the next.
func withoutStrays(values []float64, leastDeviation float64) []float64 {
	if len(values) < manyRuns {
		return values
	}
	centre := median(values)
	distance := func(x float64) float64 { return math.Abs(x - centre) }
	deviation := max(median(collect(values, distance))/distuv.UnitNormal.Quantile(0.75), leastDeviation)
	return filter(values, func(x float64) bool { return distance(x) <= strayRun*deviation })
}

// roundsToResolve estimates how many rounds a side, scattered like a and b, a rank
// test needs to find a gap four times in five, where it allows chance on one side.
func roundsToResolve(a, b []float64, gap, chance float64) float64 {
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

func collect[T, U any](items []T, read func(T) U) []U {
	values := make([]U, len(items))
	for i, item := range items {
		values[i] = read(item)
	}
	return values
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

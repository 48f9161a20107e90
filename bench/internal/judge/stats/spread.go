package stats

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// NewSpread summarises one value or more, given in the order that they were measured.
func NewSpread(values []float64) analysis.Spread {
	// A tiny error rate must not be tidied to 0.
	s := analysis.Spread{Rounds: values, Median: cmp.Or(Tidy(Median(values)), Median(values)), Min: slices.Min(values), Max: slices.Max(values)}
	if interval := benchmath.AssumeNothing.Summary(sampleOf(values), 1-Alpha); len(interval.Warnings) == 0 {
		s.Low, s.High = &interval.Lo, &interval.Hi
	}
	return s
}

func sampleOf(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// Middle returns the median of a figure, or nil if a round lacks it: the
// median of the others would flatter a target that sometimes falls short.
func Middle[R any](rounds []R, read func(R) *float64) *float64 {
	if values := seq.Every(rounds, read); values != nil {
		return new(Tidy(Median(values)))
	}
	return nil
}

// MiddleCount is Middle for a whole number.
func MiddleCount[R any](rounds []R, read func(R) *int64) *int64 {
	if values := seq.Every(rounds, read); values != nil {
		return new(int64(math.Round(Median(seq.Map(values, func(n int64) float64 { return float64(n) })))))
	}
	return nil
}

// MedianIsBound reports whether a value that is only a lower bound makes the median one too. A bound above the median could not move it.
func MedianIsBound(values []float64, atLeast func(int) bool) bool {
	upper := slices.Sorted(slices.Values(values))[len(values)/2]
	for i, value := range values {
		if value <= upper && atLeast(i) {
			return true
		}
	}
	return false
}

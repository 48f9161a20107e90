// Package stats has the arithmetic of figures, their spread over rounds, and the tests of significance. It imports analysis and seq.
package stats

import (
	"cmp"
	"math"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// Ratio is 0 where there is no whole.
func Ratio[T ~int64 | float64](part, whole T) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Round keeps figures to a precision that a reader can use.
func Round(x float64) float64 { return math.Round(x*100) / 100 }

// RoundCores keeps a ten-thousandth of a core.
func RoundCores(cpu float64) float64 { return math.Round(cpu*1e4) / 1e4 }

// Tidy drops the noise that arithmetic leaves in a figure's last digits.
func Tidy(x float64) float64 { return math.Round(x*1e6) / 1e6 }

// Median takes one value or more.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Millis returns a time in milliseconds.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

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

// MedianOf returns the median of a figure, or nil if a round lacks it: the
// median of the others would flatter a target that sometimes falls short.
func MedianOf[R any](rounds []R, read func(R) *float64) *float64 {
	if values := seq.Every(rounds, read); values != nil {
		return new(Tidy(Median(values)))
	}
	return nil
}

// MedianCount is MedianOf for a whole number.
func MedianCount[R any](rounds []R, read func(R) *int64) *int64 {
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

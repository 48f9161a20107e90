// Package stats has the arithmetic of figures, their spread over rounds, and the tests of significance. It imports analysis and seq.
package stats

import (
	"math"
	"slices"
	"time"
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

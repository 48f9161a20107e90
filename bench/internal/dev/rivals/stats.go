//go:build linux

package main

import (
	"math"
	"slices"
)

// absent stands for a figure that a round does not have. It survives division.
var absent = math.NaN()

// present returns the finite values in ascending order.
func present(values []float64) []float64 {
	kept := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	slices.Sort(kept)
	return kept
}

func median(values []float64) float64 {
	sorted := present(values)
	if len(sorted) == 0 {
		return absent
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratios divides round by round, which cancels what both runs of a round suffered alike.
func ratios(values, baseline []float64) []float64 {
	out := make([]float64, len(values))
	for i := range values {
		out[i] = values[i] / baseline[i]
	}
	return out
}

// rotation returns the order of n tools in a round, so that each goes first in turn.
func rotation(n, round int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = (i + round) % n
	}
	return order
}

package compare

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// runResult is a result, with the run in which its controls are found.
type runResult struct {
	*analysis.Result
	run *analysis.Report
}

// controlSpeed returns the geometric mean of the controls in each round, or nil if one lacks a round
// of the metric, or has a figure that says nothing of this machine's speed. Without controls it is 1.
func (s runResult) controlSpeed(f *figure.Figure, controls []string) []float64 {
	own, _ := f.Spread(*s.Result)
	pace := slices.Repeat([]float64{1}, len(own.Rounds))
	for _, control := range controls {
		i, match := closest(*s.run, control, *s.Result)
		if match < sameSettings || !onLikeMachine(s.Result, &s.run.Results[i]) || f.InPoints() || f.Flawless(s.run.Results[i]) {
			return nil
		}
		spread, found := f.Spread(s.run.Results[i])
		if !found || spread.Min <= 0 || len(spread.Rounds) != len(pace) {
			return nil
		}
		for round, value := range spread.Rounds {
			pace[round] *= math.Pow(value, 1/float64(len(controls)))
		}
	}
	return pace
}

// scaled returns the rounds as they would be with the controls at level. Each is set
// against the same round of the controls, which keeps the rounds independent.
func (s runResult) scaled(f *figure.Figure, controls []string, level float64) []float64 {
	own, _ := f.Spread(*s.Result)
	values := s.controlSpeed(f, controls)
	for round, pace := range values {
		values[round] = stats.Tidy(own.Rounds[round] * level / pace)
	}
	return values
}

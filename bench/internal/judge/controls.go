package judge

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// sighting is a result, with the run in which its controls are found.
type sighting struct {
	*analysis.Result
	run *analysis.Report
}

// showsSpeed reports whether a control's figure depends on the speed of its machine.
func showsSpeed(r analysis.Result, metric analysis.Metric) bool {
	return metric != analysis.ErrorRate && (metric != analysis.SustainedRPS || !keptUp(r))
}

// pace returns the geometric mean of the controls in each round, or nil if one lacks a round
// of the metric, or has a figure that says nothing of this machine's speed. Without controls it is 1.
func (s sighting) pace(metric analysis.Metric, controls []string) []float64 {
	own, _ := spreadOf(*s.Result, metric)
	pace := slices.Repeat([]float64{1}, len(own.Rounds))
	for _, control := range controls {
		i, likeness := closest(*s.run, control, *s.Result)
		if likeness < sameSettings || !onLikeMachine(s.Result, &s.run.Results[i]) || !showsSpeed(s.run.Results[i], metric) {
			return nil
		}
		spread, found := spreadOf(s.run.Results[i], metric)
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
func (s sighting) scaled(metric analysis.Metric, controls []string, level float64) []float64 {
	own, _ := spreadOf(*s.Result, metric)
	values := s.pace(metric, controls)
	for round, pace := range values {
		values[round] = tidy(own.Rounds[round] * level / pace)
	}
	return values
}

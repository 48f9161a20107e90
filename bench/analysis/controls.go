package analysis

import (
	"math"
	"slices"
)

// sighting is a result, with the run in which its controls are found.
type sighting struct {
	*Result
	run *Report
}

// showsSpeed reports whether a control's figure depends on the speed of its machine.
func (r Result) showsSpeed(metric Metric) bool {
	return metric != ErrorRate && (metric != SustainedRPS || !r.keptUp())
}

// pace returns the geometric mean of the controls in each round, or nil if one lacks a round
// of the metric, or has a figure that says nothing of this machine's speed. Without controls it is 1.
func (s sighting) pace(metric Metric, controls []string) []float64 {
	own, _ := s.spreadOf(metric)
	pace := slices.Repeat([]float64{1}, len(own.Rounds))
	for _, control := range controls {
		i, likeness := s.run.closest(control, *s.Result)
		if likeness < sameSettings || !s.onLikeMachine(&s.run.Results[i]) || !s.run.Results[i].showsSpeed(metric) {
			return nil
		}
		spread, found := s.run.Results[i].spreadOf(metric)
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
func (s sighting) scaled(metric Metric, controls []string, level float64) []float64 {
	own, _ := s.spreadOf(metric)
	values := s.pace(metric, controls)
	for round, pace := range values {
		values[round] = tidy(own.Rounds[round] * level / pace)
	}
	return values
}

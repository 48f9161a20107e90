package stage

import (
	"cmp"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Firing is one occurrence of an event.
type Firing struct {
	Name   string
	Action spec.Action
	// At is on the schedule's clock.
	At, Duration, Delay time.Duration
	// Origin counts from 0.
	Origin int
}

// Firings returns every occurrence of the stage's events, in order.
func (s Stage) Firings() (firings []Firing) {
	for _, e := range s.Events {
		for i := range e.Firings(s.Schedule.Duration) {
			firings = append(firings, Firing{e.Name, e.Action, e.At + time.Duration(i)*e.Every, e.Duration, e.Delay, max(e.Origin-1, 0)})
		}
	}
	slices.SortStableFunc(firings, func(a, b Firing) int { return cmp.Compare(a.At, b.At) })
	return firings
}

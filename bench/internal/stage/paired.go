package stage

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// leastPairedWarmup lets a server open its upstream connections.
	leastPairedWarmup = 200 * time.Millisecond
	// saturatedTimeout is the least that a request gets where every connection queues behind all the others.
	saturatedTimeout = 5 * time.Second
)

// Saturated returns the main load of a paired round: a closed loop of a ramp's requests, on its connections.
func (s Stage) Saturated(length time.Duration) Stage {
	saturated := s.after(Main, result.Pairing, result.Schedule{Closed: true, Duration: length})
	// At full speed, a fifth of the time warms a server more than the ramp's own warm-up does.
	saturated.Warmup = result.Schedule{Closed: true, Duration: max(s.Warmup.Duration/5, leastPairedWarmup)}
	saturated.Timeout, saturated.Deadline, saturated.Capture.Samples = max(s.Timeout, saturatedTimeout), 0, true
	return saturated
}

// AtRate returns the load of a paired round that gives both sides the same work.
func (s Stage) AtRate(rate float64, length time.Duration) Stage {
	steady := s.after(Steady, result.Pairing, constant(rate, length))
	steady.Capture.Samples = true
	return steady
}

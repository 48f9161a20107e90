package stage

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// underKnee leaves room for the cost of sampling, and for a machine that has slowed a little.
	underKnee = 0.8
	// leastSampledWarmup keeps a fresh instance's first allocations out of its profile.
	leastSampledWarmup = 500 * time.Millisecond
)

// UnderKnee returns a load of a ramp's requests, just under a capacity, during which the target's CPU is sampled.
func (s Stage) UnderKnee(capacity float64, length time.Duration) Stage {
	rate := max(underKnee*capacity, 1)
	sampled := s.after(Sampled, result.Sampling, constant(rate, length))
	sampled.Warmup = constant(rate, max(s.Warmup.Duration, leastSampledWarmup))
	// A request that is given up would cost CPU and not be counted.
	sampled.Timeout, sampled.Deadline, sampled.Capture.CPUProfile = max(s.Timeout, saturatedTimeout), 0, true
	return sampled
}

package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// limitByServiceTime tells too few connections from a queue inside the target. Both
// leave no connection free, but only the queue makes each request take longer.
func (m Measured) limitByServiceTime(s span) (analysis.Bottleneck, string) {
	if s.OK == 0 {
		return analysis.AtTarget, "Nothing was seen to run out of CPU, and the target answered nothing."
	}
	loaded := s.Service.Mean()
	unloaded, queueFactor := m.unloadedServiceTime()
	inFlight := float64(s.OK) * stats.Ratio(loaded, s.to.Sub(s.from))
	times := fmt.Sprintf("a request took %v at the limit, and %v without load", phrase.Duration(loaded), phrase.Duration(unloaded))
	switch slowdown := stats.Ratio(loaded, unloaded); {
	case slowdown >= queueFactor:
		return analysis.AtTarget, "Nothing was seen to run out of CPU, but requests queued inside the target: " + times + "."
	case m.warmupRate() >= 1.5*stats.Ratio(float64(s.OK), s.to.Sub(s.from).Seconds()):
		return analysis.AtTarget, fmt.Sprintf("Nothing was seen to run out of CPU, but the target slowed down: the same connections carried %s req/s in the warm-up.", phrase.Number(m.warmupRate()))
	case slowdown > 0 && slowdown <= 1.2 && inFlight >= 0.8*float64(m.Profile.Connections):
		return analysis.AtConnections, fmt.Sprintf("Every connection was in use, and the target had not slowed down: %s. Use more than %s to find its limit.", times, phrase.Count(m.Profile.Connections, "connection"))
	}
	return analysis.AtUnknown, "Nothing that was read explains the limit. Nothing was seen to run out of CPU, and " + times + "."
}

// warmupRate leaves out the replies that may have come after the warm-up's end.
func (m Measured) warmupRate() float64 {
	return stats.Ratio(float64(m.main.Warmup.OK-int64(m.Profile.Connections)), m.Profile.Warmup.Seconds())
}

// unloadedServiceTime returns how long a request takes when the target has little to
// do, and how many times that shows a queue. The quickest reply is only a rough stand-in.
func (m Measured) unloadedServiceTime() (usual time.Duration, queueFactor float64) {
	below := m.belowKnee()
	if !m.Steady() {
		if means := meanServiceTimes(below[:len(below)/2], 1); means != nil {
			return time.Duration(stats.Median(means)), 1.5
		}
	}
	usual, _ = result.Merge(m.main.Windows...).Service.Quantile(0)
	queueFactor = 3
	if n := len(m.lights); n > 0 && m.served(m.lights[n-1]) {
		// The median leaves out requests that still waited behind the load, and the first on cold connections.
		usual, _ = m.lights[n-1].total.Service.Quantile(0.5)
		queueFactor = 1.5
	}
	// A target that has slowed down for good is slow under a light load too.
	if means := meanServiceTimes(m.Windows, m.Second()); means != nil {
		usual = min(usual, time.Duration(slices.Min(means)))
	}
	return usual, queueFactor
}

// meanServiceTimes returns the mean of each group of windows that had only successes.
func meanServiceTimes(windows []result.Window, group int) (means []float64) {
	for part := range slices.Chunk(windows, group) {
		if w := result.Merge(part...); w.OK > 0 && w.Errors() == 0 && !w.Service.IsZero() {
			means = append(means, float64(w.Service.Mean()))
		}
	}
	return means
}

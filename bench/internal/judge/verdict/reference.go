package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// ReferenceSpan returns the windows whose offered rate counts as the reference rate.
func (m Measured) ReferenceSpan() (from, to int) {
	ramp, reference := m.main.Offered, m.Profile.Reference
	if ramp.From == ramp.To {
		return 0, len(m.Windows)
	}
	if m.Workload == workload.Scenario && reference.Rate == 0 {
		return 0, len(m.belowKnee())
	}
	windowAt := func(rate float64) int {
		return min(max(int(math.Round((rate-ramp.From)/(ramp.To-ramp.From)*float64(m.WindowsIn(ramp.Duration)))), 0), m.WindowsIn(ramp.Duration))
	}
	to = max(windowAt(reference.Rate*(1+reference.Band)), 1)
	return min(windowAt(reference.Rate*(1-reference.Band)), to-1), to
}

// noReference says why there is no latency or cost to give, or returns "".
func (m Measured) noReference() string {
	ramp := m.main.Offered
	from, to := m.ReferenceSpan()
	s := capacity.NewSeries(m.main.Load)
	judged := min(to, s.Length())
	failed := m.failedRates()
	switch {
	case ramp.Closed:
		return ""
	case len(failed) > 0 && slices.Min(failed) <= m.Offered(float64(from+to)/2):
		return fmt.Sprintf("it failed a hold at %s req/s, and the reference rate is at least that high", phrase.Number(slices.Min(failed)))
	case to == 0:
		return "it was overloaded from the start of the ramp"
	case to <= len(m.Windows) && (!m.Capacity.Behind || m.Capacity.Knee >= (from+to)/2) && s.KeptUp(min(from, judged), judged, capacity.HeldShare):
		return ""
	}
	why := fmt.Sprintf("it did not hold the reference rate of %s req/s", phrase.Number(cmp.Or(m.Profile.Reference.Rate, m.Offered(float64(to)))))
	if ramp.From < ramp.To {
		why += fmt.Sprintf(", which is measured while the ramp rises from %s to %s", phrase.Number(m.Offered(float64(from))), phrase.Number(m.Offered(float64(to))))
	}
	return why
}

// LatencyOf merges the latency of windows.
func LatencyOf(windows []result.Window) result.Histogram {
	return result.MergeHistograms(seq.Map(windows, func(w result.Window) result.Histogram { return w.Latency })...)
}

// timed returns the windows that the latency is taken from.
func (m Measured) timed() []result.Window {
	if (m.Workload == workload.Scenario || m.Events.Firings != nil) && m.Steady() {
		return m.main.Windows // the slowest replies come in the drain
	}
	return m.atReference()
}

func (m Measured) atReference() []result.Window {
	from, to := m.ReferenceSpan()
	return m.Windows[min(from, len(m.Windows)):min(to, len(m.Windows))]
}

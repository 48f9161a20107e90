package verdict

import (
	"fmt"
	"math"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// atLowRates adds up the requests that met no overload: the asked ones, and those of a light load that had no failure.
func (m Measured) atLowRates() result.Counts {
	low := capacity.Sum(m.askedOf(m.main.Windows))
	if _, tries := m.latestLoad(); len(tries) > 0 {
		if light := tries[len(tries)-1].total; light.OK == light.Scheduled {
			low.Add(light.Counts)
		}
	}
	return low
}

// clearedAtLowRates reports whether clearly fewer requests failed at low rates than their share in a ramp would have made.
// With no failure there, that share must have made five, which chance hides less than once in a hundred times.
func (m Measured) clearedAtLowRates(ramp result.Counts) bool {
	low := m.atLowRates()
	expected := stats.Ratio(ramp.Errors(), ramp.OK+ramp.Errors()) * float64(low.Scheduled)
	return expected-float64(low.Errors()) >= math.Sqrt(5*max(expected, 5))
}

// shownOverloaded reports whether the target was at its CPU limit, or more load brought no more replies.
func (m Measured) shownOverloaded() bool {
	n := len(m.Windows)
	used, _ := m.usage[theTarget].over(m.at(0), m.at(n))
	early, late := capacity.Sum(m.Windows[:n/2]), capacity.Sum(m.Windows[n-n/2:])
	growth := stats.Ratio(late.Scheduled, early.Scheduled) - 1
	return m.atCPULimit(used) || growth >= 0.05 && stats.Ratio(late.OK, early.OK)-1 < growth/2
}

// noteOverloadedThroughout doubts a ramp that spent too little time below the target's limit to vouch for its result.
func noteOverloadedThroughout(r *analysis.Result, m Measured) {
	if m.Steady() || !m.Capacity.Behind {
		return
	}
	const code, advice = "overloaded_throughout", "Begin the ramp lower, or let it rise more slowly"
	_, held := m.lastHold()
	// What never got a connection must not thin out the failures.
	all, asked := capacity.Sum(m.main.Windows), capacity.Sum(m.askedOf(m.main.Windows))
	all.Scheduled = all.OK + all.Errors()
	if m.Facts.OverBudget(all.Errors(), all) && !m.Facts.OverBudget(asked.Errors(), asked) && !held && !m.clearedAtLowRates(all) {
		degradeOnce(r, code, fmt.Sprintf("too few requests (%s) were sent well below the target's limit to tell whether it also fails without overload. %s. These requests failed: %s",
			phrase.Number(m.atLowRates().Scheduled), advice, m.Facts.DescribeErrors(all)))
	}
	// With no second that it kept up in, a collapse leaves nothing to take the rate from.
	if first := capacity.NewSeries(m.main.Load).Level(0, min(m.Second(), len(m.Windows))); m.Capacity.Knee == 0 && first > 1.25*m.Capacity.RPS {
		degradeOnce(r, code, fmt.Sprintf("the target was overloaded from the start, and slowed down from %s req/s in its first second. It may sustain more than was measured. %s",
			phrase.Number(int64(first)), advice))
	}
}

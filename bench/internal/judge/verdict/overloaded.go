package verdict

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// clearedByLightLoad reports whether a light load had no failure, where the ramp's share would have made five.
func (m Measured) clearedByLightLoad() bool {
	_, tries := m.latestLoad()
	if len(tries) == 0 {
		return false
	}
	all, light := capacity.Sum(m.Windows), tries[len(tries)-1].total
	return light.OK == light.Scheduled && stats.Ratio(all.Errors(), all.OK+all.Errors())*float64(light.OK) >= 5
}

// shownOverloaded reports whether the target was at its CPU limit, or more load brought no more replies.
func (m Measured) shownOverloaded() bool {
	n := len(m.Windows)
	used, _ := m.usage[theTarget].over(m.at(0), m.at(n))
	early, late := capacity.Sum(m.Windows[:n/2]), capacity.Sum(m.Windows[n-n/2:])
	growth := stats.Ratio(late.Scheduled, early.Scheduled) - 1
	return m.atCPULimit(used) || growth >= 0.05 && stats.Ratio(late.OK, early.OK)-1 < growth/2
}

// noteOverloadedThroughout doubts a result of which nothing shows that its failures end with the overload.
func noteOverloadedThroughout(r *analysis.Result, m Measured) {
	_, held := m.LastHold()
	if all := capacity.Sum(m.Windows); capacity.Sum(m.asked()).Scheduled == 0 && m.Facts.OverBudget(all.Errors(), all) && !held && !m.clearedByLightLoad() {
		Note(r, analysis.Degraded, "overloaded_throughout", fmt.Sprintf("the ramp began above its capacity, so nothing shows that it serves without failures at a lower rate: begin lower. It had %s", m.Facts.DescribeErrors(all)))
	}
}

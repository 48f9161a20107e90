package judge

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// checkOverloadedThroughout judges a ramp that began above all that the target delivered.
// Its failures count unless something shows that overload caused them.
func (m measured) checkOverloadedThroughout() finding {
	if all := sum(m.windows); m.overBudget(all.Errors(), all) && !m.clearedByLightLoad() && !m.shownOverloaded() {
		return m.beyondBudget(all.Errors(), all, " failed with no sign of overload", all)
	}
	return unchecked("it was overloaded from the first second")
}

// clearedByLightLoad reports whether a light load had no failure, where the ramp's share would have made five.
func (m measured) clearedByLightLoad() bool {
	_, tries := m.latestLoad()
	if len(tries) == 0 {
		return false
	}
	all, light := sum(m.windows), tries[len(tries)-1].total
	return light.OK == light.Scheduled && ratio(all.Errors(), all.OK+all.Errors())*float64(light.OK) >= 5
}

// shownOverloaded reports whether the target was at its CPU limit, or more load brought no more replies.
func (m measured) shownOverloaded() bool {
	n := len(m.windows)
	used, _ := m.usage[theTarget].over(m.at(0), m.at(n))
	early, late := sum(m.windows[:n/2]), sum(m.windows[n-n/2:])
	growth := ratio(late.Scheduled, early.Scheduled) - 1
	return m.atCPULimit(used) || growth >= 0.05 && ratio(late.OK, early.OK)-1 < growth/2
}

// noteOverloadedThroughout doubts a result of which nothing shows that its failures end with the overload.
func noteOverloadedThroughout(r *analysis.Result, m measured) {
	_, held := m.standingHold()
	if all := sum(m.windows); sum(m.asked()).Scheduled == 0 && m.overBudget(all.Errors(), all) && !held && !m.clearedByLightLoad() {
		note(r, analysis.Degraded, "overloaded_throughout", fmt.Sprintf("the ramp began above its capacity, so nothing shows that it serves without failures at a lower rate: begin lower. It had %s", m.describeErrors(all)))
	}
}

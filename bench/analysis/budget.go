package analysis

import (
	"fmt"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// belowKnee returns the windows in which overload is no excuse: those offered
// clearly less than the target showed that it can do.
func (m measured) belowKnee() []result.Window {
	able := m.capacity.RPS
	if m.capacity.knee == 0 {
		// It never kept up. If it later did more than was first offered, overload was not why.
		s, length := newSeries(m.Ramp), 3*m.second()
		for at := 0; at+length <= s.length(); at += m.second() {
			able = max(able, s.level(at, at+length))
		}
	} else if !m.capacity.Behind {
		return m.windows
	}
	end := 0
	for end < len(m.windows) && m.offered(float64(end+1)) <= 0.9*able {
		end++
	}
	return m.windows[:end]
}

// evenLossEnd returns the window up to which the target, from its knee on, lost one
// steady share of a rising load, or 0. Overload does not do that: its share grows with the load.
func (m measured) evenLossEnd() (end int) {
	step := min(m.second(), max(len(m.windows)/8, 1))
	// The step at the knee itself is part before the loss began and part after.
	first := m.capacity.knee + step/2
	if m.steady() || !m.capacity.Behind || first+step > len(m.windows) {
		return 0
	}
	offered := func(at int) float64 { return m.offered(float64(at) + float64(step)/2) }
	kept := func(from, to int) float64 {
		c := sum(m.windows[from:to])
		return ratio(c.OK, c.OK+c.Errors())
	}
	for at := first + step; at+step <= len(m.windows); at += step {
		before, c := kept(first, at), sum(m.windows[at:at+step])
		noise := 0.01 + 3*math.Sqrt(before*(1-before)/float64(max(c.Scheduled, 1)))
		if math.Abs(ratio(c.OK, c.Scheduled)-before) > noise {
			break
		}
		// Overload would have cost it this much more by now.
		expected := kept(first, first+step) * (1 - offered(first)/offered(at))
		if expected > 2*noise && math.Abs(ratio(c.OK, c.Scheduled)-kept(first, first+step)) < expected/2 && float64(c.OK)/m.seconds(step) > offered(first) {
			end = at + step
		}
	}
	return end
}

// asked returns the windows of the first load at whose rate the target must not fail.
func (m measured) asked() []result.Window {
	if m.steady() || !m.capacity.Behind {
		return m.Ramp.Windows
	}
	return m.windows[:max(len(m.belowKnee()), m.evenLossEnd())]
}

// failures counts the requests that the target is to answer for. Under a steady load
// that includes those which were never answered, unless the rig held them back.
func (m measured) failures(c result.Counts) int64 {
	if !m.steady() || c.Unanswered() == 0 || m.rigFellBehind() {
		return c.Errors()
	}
	return c.Errors() + c.Unanswered()
}

// rigFellBehind reports whether a steady load was more than the rig could carry.
func (m measured) rigFellBehind() bool {
	bottleneck, _ := m.limitIn(stretchOf(m.Ramp, 0, len(m.windows)))
	return bottleneck != AtTarget && bottleneck != AtUnknown
}

func (m measured) overBudget(failed int64, of result.Counts) bool {
	return float64(failed) > m.Profile.ErrorBudget*float64(of.Scheduled)
}

// errorRate is over the rates that the target was asked to hold, and the hold that stands.
func (m measured) errorRate() *float64 {
	counts := sum(m.asked())
	failed := m.failures(counts)
	if hold, held := m.standingHold(); held {
		all := sum(hold.Windows)
		counts.Scheduled, failed = counts.Scheduled+all.Scheduled, failed+all.Errors()+all.Unanswered()
	}
	if sum(m.Ramp.Windows).OK == 0 {
		return new(1.0)
	} else if counts.Scheduled == 0 {
		return nil
	}
	return new(tidy(min(ratio(failed, counts.Scheduled), 1)))
}

// disturbed reports whether the machine took much of the time in which a window's failures were sent.
func (m measured) disturbed(window int) bool {
	from, to := m.at(max(window-1-m.windowsIn(m.Profile.Timeout), 0)), m.at(window+1)
	steal := m.stealBetween(from, to)
	return steal != nil && *steal >= heavySteal || m.takenByOthers(from, to) >= heavyContention
}

// excused reports whether the machine explains a failure of the budget. Timeouts
// follow from lost time. Other failures do only if the target did without them when left alone.
func (m measured) excused(windows []result.Window) bool {
	var calm, rough result.Counts
	var calmTime time.Duration
	for _, w := range windows {
		if m.disturbed(w.Index) {
			rough.Add(w.Counts)
		} else {
			calm.Add(w.Counts)
			calmTime += time.Duration(m.grid)
		}
	}
	excusable := overloadErrors(rough)
	if calmTime < time.Second || m.overBudget(calm.Errors(), calm) {
		excusable = rough.Failed[result.Timeout]
	}
	all := sum(windows)
	if m.failures(all) > all.Errors() {
		excusable += rough.Unanswered()
	}
	return excusable > 0 && !m.overBudget(m.failures(all)-excusable, all)
}

func (m measured) checkErrors() finding {
	all, asked := sum(m.Ramp.Windows), m.asked()
	counts, where := sum(asked), " below the knee"
	if len(asked) > len(m.belowKnee()) || m.steady() {
		where = ""
	}
	failed := m.failures(counts)
	switch refused, n := m.unexplained(); {
	case all.OK == 0:
		return broken("no request succeeded: %s", m.describeErrors(all))
	case m.overBudget(n, all):
		return m.beyondBudget(n, all, " were refused", refused)
	case counts.Scheduled == 0:
		return m.checkOverloadedThroughout()
	case !m.overBudget(failed, counts):
		return passed("%s of %s requests%s failed", number(failed), number(counts.Scheduled), where)
	case m.excused(asked):
		return unchecked(fmt.Sprintf("%s of %s requests%s failed while the machine was busy with other work", number(failed), number(counts.Scheduled), where))
	}
	return m.beyondBudget(failed, counts, where+" failed", counts)
}

func (m measured) beyondBudget(failed int64, of result.Counts, verb string, causes result.Counts) finding {
	return broken("%s of %s requests%s, over the budget of %.3g%%: %s", number(failed), number(of.Scheduled), verb, 100*m.Profile.ErrorBudget, m.describeErrors(causes))
}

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
	all, light := sum(m.windows), tries[len(tries)-1].Total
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
func (r *Result) noteOverloadedThroughout(m measured) {
	_, held := m.standingHold()
	if all := sum(m.windows); sum(m.asked()).Scheduled == 0 && m.overBudget(all.Errors(), all) && !held && !m.clearedByLightLoad() {
		r.note(Degraded, "overloaded_throughout", fmt.Sprintf("the ramp began above its capacity, so nothing shows that it serves without failures at a lower rate: begin lower. It had %s", m.describeErrors(all)))
	}
}

package judge

import (
	"fmt"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// belowKnee returns the windows in which overload is no excuse: those offered
// clearly less than the target showed that it can do.
func (m measured) belowKnee() []result.Window {
	able := m.capacity.RPS
	if m.capacity.knee == 0 {
		// It never kept up. If it later did more than was first offered, overload was not why.
		s, length := newSeries(m.main.Load), 3*m.second()
		for at := 0; at+length <= s.length(); at += m.second() {
			able = max(able, s.level(at, at+length))
		}
	} else if !m.capacity.Behind {
		return m.windows
	}
	return m.windows[:m.clearlyBelow(able)]
}

// clearlyBelow counts the ramp's windows that offered clearly less than a rate.
func (m measured) clearlyBelow(rate float64) (end int) {
	for end < len(m.windows) && m.offered(float64(end+1)) <= 0.9*rate {
		end++
	}
	return end
}

// servedCleanlyEnd returns the window up to which the ramp offered clearly less than the
// target went on to serve in full for a second. Failures before it were an outage, and no overload.
func (m measured) servedCleanlyEnd() int {
	for at := len(m.windows) - m.second(); at > m.capacity.knee; at-- {
		if c := sum(m.windows[at : at+m.second()]); c.OK > 0 && float64(c.OK) >= heldShare*float64(max(c.Scheduled, c.OK+c.Errors())) {
			return m.clearlyBelow(m.offered(float64(at) + float64(m.second())/2))
		}
	}
	return 0
}

// evenLossEnd returns the window up to which the target, from its knee on, lost one
// steady share of a rising load, or 0. Overload does not do that: its share grows with the load.
func (m measured) evenLossEnd() (end int) {
	step := min(m.second(), max(len(m.windows)/8, 1))
	// The knee can lie a little before the loss began.
	first := m.capacity.knee + step/2
	if first+step > len(m.windows) {
		return 0
	}
	offered := func(at int) float64 { return m.offered(float64(at) + float64(step)/2) }
	opening := sum(m.windows[first : first+step])
	kept := ratio(opening.OK, opening.OK+opening.Errors())
	noise := 0.01 + 3*math.Sqrt(2*kept*(1-kept)/float64(max(opening.Scheduled, 1)))
	for at := first + 1; at+step <= len(m.windows); at++ {
		c := sum(m.windows[at : at+step])
		moved := math.Abs(ratio(c.OK, c.Scheduled) - kept)
		// Overload would have cost it this much more by now.
		expected := kept * (1 - offered(first)/offered(at))
		if moved > max(noise, expected/2) {
			break
		} else if expected > max(1.5*noise, 0.1*kept) && moved < expected/3 {
			end = at + step
		}
	}
	return end
}

// asked returns the windows of the first load at whose rate the target must not fail.
func (m measured) asked() []result.Window {
	if m.steady() || !m.capacity.Behind {
		return m.main.Windows
	}
	return m.windows[:max(len(m.belowKnee()), m.servedCleanlyEnd(), m.evenLossEnd())]
}

// answerable adds up what the target is to answer for, and how much of that failed. Under a
// steady load that includes the requests which were never answered, unless the rig held them back.
func (m measured) answerable(windows []result.Window) (counts result.Counts, failed int64) {
	counts = sum(windows)
	switch {
	case !m.steady() || counts.Unanswered() == 0:
	case m.rigFellBehind():
		counts.Scheduled -= counts.Unanswered()
	default:
		failed = counts.Unanswered()
	}
	return counts, failed + counts.Errors()
}

// rigFellBehind reports whether a steady load was more than the rig could carry.
func (m measured) rigFellBehind() bool {
	bottleneck, _ := m.limitIn(wholeOf(m.main.Load))
	return bottleneck != analysis.AtTarget && bottleneck != analysis.AtUnknown
}

func (m measured) overBudget(failed int64, of result.Counts) bool {
	return float64(failed) > m.Profile.ErrorBudget*float64(of.Scheduled)
}

// errorRate is over the rates that the target was asked to hold, and its last hold.
func (m measured) errorRate() *float64 {
	counts, failed := m.answerable(m.asked())
	if hold, _ := m.standingHold(); !hold.Start.IsZero() {
		all := sum(hold.Windows)
		counts.Scheduled, failed = counts.Scheduled+all.Scheduled, failed+all.Failures()
	}
	switch all := sum(m.main.Windows); {
	case all.OK == 0:
		return new(1.0)
	case counts.Scheduled == 0 && m.checkErrors().outcome == analysis.Broken:
		counts, failed = all, all.Errors()
	case counts.Scheduled == 0:
		return nil
	}
	return new(tidy(min(ratio(failed, counts.Scheduled), 1)))
}

// disturbed reports whether the machine took much of the time in which a window's failures were sent.
func (m measured) disturbed(window int) bool {
	return m.crowded(m.at(max(window-1-m.windowsIn(m.Profile.Timeout), 0)), m.at(window+1))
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
	all, failed := m.answerable(windows)
	if failed > all.Errors() {
		excusable += rough.Unanswered()
	}
	return excusable > 0 && !m.overBudget(failed-excusable, all)
}

func (m measured) checkErrors() finding {
	all, asked, where := sum(m.main.Windows), m.asked(), " below the knee"
	if len(asked) > len(m.belowKnee()) || m.steady() {
		where = ""
	}
	counts, failed := m.answerable(asked)
	switch refused, n := m.unexplained(); {
	case all.OK == 0:
		return broken("no request succeeded: %s", m.describeErrors(all))
	case m.overBudget(n, all):
		return m.beyondBudget(n, all, " were refused", refused)
	case counts.Scheduled == 0:
		return m.checkOverloadedThroughout()
	case m.overBudget(failed, counts) && m.excused(asked):
		return unchecked(fmt.Sprintf("%s of %s requests%s failed while the machine was busy with other work", number(failed), number(counts.Scheduled), where))
	case m.overBudget(failed, counts):
		return m.beyondBudget(failed, counts, where+" failed", counts)
	}
	if why := m.lostPace(); why != "" {
		return broken("%s", why)
	}
	return passed("%s of %s requests%s failed", number(failed), number(counts.Scheduled), where)
}

func (m measured) beyondBudget(failed int64, of result.Counts, verb string, causes result.Counts) finding {
	return broken("%s of %s requests%s, over the budget of %.3g%%: %s", number(failed), number(of.Scheduled), verb, 100*m.Profile.ErrorBudget, m.describeErrors(causes))
}

package verdict

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// belowKnee returns the windows in which overload is no excuse: those offered
// clearly less than the target showed that it can do.
func (m Measured) belowKnee() []result.Window {
	able := m.Capacity.RPS
	if m.Capacity.Knee == 0 {
		// It never kept up. If it later did more than was first offered, overload was not why.
		s, length := capacity.NewSeries(m.main.Load), 3*m.Second()
		for at := 0; at+length <= s.Length(); at += m.Second() {
			able = max(able, s.Level(at, at+length))
		}
	} else if !m.Capacity.Behind {
		return m.Windows
	}
	return m.Windows[:m.clearlyBelow(able)]
}

// clearlyBelow counts the ramp's windows that offered clearly less than a rate.
func (m Measured) clearlyBelow(rate float64) (end int) {
	for end < len(m.Windows) && m.Offered(float64(end+1)) <= 0.9*rate {
		end++
	}
	return end
}

// servedCleanlyEnd returns the window up to which the ramp offered clearly less than the
// target went on to serve in full for a second. Failures before it were an outage, and no overload.
func (m Measured) servedCleanlyEnd() int {
	for at := len(m.Windows) - m.Second(); at > m.Capacity.Knee; at-- {
		if c := capacity.Sum(m.Windows[at : at+m.Second()]); c.OK > 0 && float64(c.OK) >= capacity.HeldShare*float64(max(c.Scheduled, c.OK+c.Errors())) {
			return m.clearlyBelow(m.Offered(float64(at) + float64(m.Second())/2))
		}
	}
	return 0
}

// evenLossEnd returns the window up to which the target, from its knee on, lost one
// steady share of a rising load, or 0. Overload does not do that: its share grows with the load.
func (m Measured) evenLossEnd() (end int) {
	step := min(m.Second(), max(len(m.Windows)/8, 1))
	// The knee can lie a little before the loss began.
	first := m.Capacity.Knee + step/2
	if first+step > len(m.Windows) {
		return 0
	}
	offered := func(at int) float64 { return m.Offered(float64(at) + float64(step)/2) }
	opening := capacity.Sum(m.Windows[first : first+step])
	kept := stats.Ratio(opening.OK, opening.OK+opening.Errors())
	noise := 0.01 + 3*math.Sqrt(2*kept*(1-kept)/float64(max(opening.Scheduled, 1)))
	for at := first + 1; at+step <= len(m.Windows); at++ {
		c := capacity.Sum(m.Windows[at : at+step])
		moved := math.Abs(stats.Ratio(c.OK, c.Scheduled) - kept)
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
func (m Measured) asked() []result.Window {
	if m.Steady() || !m.Capacity.Behind {
		return m.main.Windows
	}
	return m.Windows[:max(len(m.belowKnee()), m.servedCleanlyEnd(), m.evenLossEnd())]
}

// askedOf takes all windows of the first load, or an entry's part of them. It returns the asked ones, and what failed later of the requests that
// fell due in those. Otherwise requests that hang would fill the connections, and so make the very knee that excuses their timeouts.
func (m Measured) askedOf(all []result.Window) []result.Window {
	end := len(m.asked())
	asked, dueEnd := slices.Clip(all[:end]), end
	// The asked windows pass the knee if the target served more after it than at it. What fell due there still met an overload.
	if m.Capacity.Behind && m.Capacity.Knee > 0 {
		dueEnd = min(end, m.Capacity.Knee)
	}
	for _, w := range all[end:] {
		late := result.Window{Index: w.Index}
		for due, failures := range w.DueEarlier {
			if time.Duration(due)*result.WindowLength < time.Duration(dueEnd)*time.Duration(m.Grid) {
				late.Add(failures)
			}
		}
		// A class that the window lacks has been put down to an event.
		maps.DeleteFunc(late.Failed, func(class result.Class, _ int64) bool { return w.Failed[class] == 0 })
		if late.Errors() > 0 {
			asked = append(asked, late)
		}
	}
	return asked
}

// accountable adds up what the target is to answer for, and how much of that failed. Under a
// steady load that includes the requests which were never answered, unless the rig held them back.
func (m Measured) accountable(windows []result.Window) (counts result.Counts, failed int64) {
	counts = capacity.Sum(windows)
	switch {
	case !m.Steady() || counts.Unanswered() == 0:
	case m.rigFellBehind():
		counts.Scheduled -= counts.Unanswered()
	default:
		failed = counts.Unanswered()
	}
	return counts, failed + counts.Errors()
}

// unexcused leaves out the requests of each window in which an event explains failures, and keeps the failures that it does not explain.
// Counted as successes, those requests would thin out the failures that the target has all along.
func (m Measured) unexcused(windows []result.Window) []result.Window {
	return seq.Map(windows, func(w result.Window) result.Window {
		if m.Events.Explains(w.Index) {
			w.Scheduled, w.OK, w.Entries = w.Failures(), 0, nil
		}
		return w
	})
}

// ErrorRate returns the share of requests that failed at rates which the target was asked to hold, whatever explains them. It is nil if there were none.
func (m Measured) ErrorRate() *float64 {
	seen := partOf(m.Main().Windows, m.entry)
	hold, _ := m.lastHold()
	all, held := capacity.Sum(seen), capacity.Sum(partOf(hold.Windows, m.entry))
	counts, failed := m.accountable(m.askedOf(seen))
	asked, failed := counts.Scheduled+held.Scheduled, failed+held.Failures()
	switch {
	case all.OK == 0 && (m.entry == 0 || all.Scheduled > 0):
		return new(1.0)
	case asked == 0 && check.Errors.Test(m.Facts).Outcome == check.Broken:
		asked, failed = all.Scheduled, all.Errors()
	}
	if asked == 0 {
		return nil
	}
	return new(stats.Tidy(min(stats.Ratio(failed, asked), 1)))
}

// rigFellBehind reports whether a steady load was more than the rig could carry.
func (m Measured) rigFellBehind() bool {
	bottleneck, _ := m.limitIn(wholeOf(m.main.Load))
	return bottleneck != analysis.AtTarget && bottleneck != analysis.AtUnknown
}

// disturbed reports whether the machine took much of the time in which a window's failures were sent.
func (m Measured) disturbed(window int) bool {
	return m.contended(m.at(max(window-1-m.WindowsIn(m.Profile.Timeout), 0)), m.at(window+1))
}

// excused reports whether the machine explains a failure of the budget. Timeouts
// follow from lost time. Other failures do only if the target did without them when left alone.
func (m Measured) excused(windows []result.Window) bool {
	var calm, rough result.Counts
	var calmTime time.Duration
	for _, w := range windows {
		if m.disturbed(w.Index) {
			rough.Add(w.Counts)
		} else {
			calm.Add(w.Counts)
			calmTime += time.Duration(m.Grid)
		}
	}
	excusable := overloadErrors(rough)
	if calmTime < time.Second || m.Facts.OverBudget(calm.Errors(), calm) {
		excusable = rough.Failed[result.Timeout]
	}
	all, failed := m.accountable(windows)
	if failed > all.Errors() {
		excusable += rough.Unanswered()
	}
	return excusable > 0 && !m.Facts.OverBudget(failed-excusable, all)
}

// lostPace says how the target failed a steady load in a way that no count of failures shows, or returns "".
func (m Measured) lostPace() string {
	if !m.Steady() {
		return ""
	}
	if silent := capacity.MostlySilent(m.main.Load); silent != "" {
		return silent
	}
	if missed := capacity.MissedRate(m.main.Load); missed != "" && !m.rigFellBehind() && !m.contended(m.at(0), m.at(len(m.Windows))) {
		return missed
	}
	return ""
}

// failures sorts the failures of the main load for the check of the error budget.
func (m Measured) failures() (f check.Failures) {
	asked := m.askedOf(m.unexcused(m.main.Windows))
	f.Refused, f.Refusals = m.unexplained()
	f.Asked, f.Failed = m.accountable(asked)
	f.AllBelowKnee, f.LostPace = !m.Steady() && len(m.asked()) <= len(m.belowKnee()), m.lostPace()
	f.Excused = m.Facts.OverBudget(f.Failed, f.Asked) && m.excused(asked)
	f.Entry = m.entryOverBudget()
	if f.Asked.Scheduled == 0 && !m.clearedAtLowRates(capacity.Sum(m.Windows)) && !m.shownOverloaded() {
		f.Unexplained = capacity.Sum(m.Windows)
	}
	return f
}

// overloadErrors counts the failures that an honest server shows when it has too much to do.
func overloadErrors(c result.Counts) int64 {
	n := c.Failed[result.Timeout] + c.Failed[result.Reset] + c.Failed[result.Refused] + c.Failed[result.Connect] + c.Failed[result.Truncated] + c.Failed[result.Write]
	var serverErrors int64
	for status, count := range c.WrongStatuses(0) {
		if status/100 == 5 {
			serverErrors += count
		}
	}
	for status, count := range c.GRPCStatuses {
		if !catalog.BlamesCall(status) {
			serverErrors += count
		}
	}
	return n + min(serverErrors, c.Failed[result.Status])
}

// refusals counts the replies that blame the request: redirects, 4xx, and their like in gRPC.
func (m Measured) refusals(c result.Counts) (refused result.Counts, n int64) {
	refused.Unexpected, refused.GRPCStatuses = map[int]int64{}, map[int]int64{}
	for status, count := range c.WrongStatuses(m.Facts.Status) {
		if status >= 300 && status < 500 {
			refused.Unexpected[status] = count
			n += count
		}
	}
	for status, count := range c.GRPCStatuses {
		if catalog.BlamesCall(status) {
			refused.GRPCStatuses[status] = count
			n += count
		}
	}
	return refused, n
}

// unexplained counts the replies of the ramp that no overload explains, even past the knee.
// A proxy may shed load with 408 or 429. An application's rate limiter makes a knee of its own.
func (m Measured) unexplained() (refused result.Counts, n int64) {
	all := capacity.Sum(m.main.Windows)
	if m.Workload == workload.Profile {
		all.Unexpected = all.WrongStatuses(m.Facts.Status)
		delete(all.Unexpected, http.StatusRequestTimeout)
		delete(all.Unexpected, http.StatusTooManyRequests)
	}
	return m.refusals(all)
}

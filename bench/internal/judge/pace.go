package judge

import (
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// endGrace is the longest pause that the end of a load may cut off without that counting.
const endGrace = 500 * time.Millisecond

// keptPace reports whether a constant load's replies kept up with its requests: over all of it or,
// since slow replies are always some way behind, over its second half.
func (s series) keptPace(share float64) bool {
	n := s.length()
	for end := n; end >= max(n-s.windowsIn(endGrace), n-n/4); end-- {
		if s.keptUp(0, end, share) || s.keptUp(n/2, end, share) {
			return true
		}
	}
	return false
}

// mostlySilent says so if a load went without a success for over half of its time in one piece. Few
// requests fail meanwhile if they wait for a connection or have a long timeout, so no count shows it.
func mostlySilent(l result.Load) string {
	windows := complete(l.Windows)
	var gap, longest time.Duration
	for _, w := range windows {
		if gap += l.WindowSpan(); w.OK > 0 {
			gap = 0
		}
		longest = max(longest, gap)
	}
	length := time.Duration(len(windows)) * l.WindowSpan()
	if longest <= length/2 || longest < max(time.Second, 10*usualGap(l)) {
		return ""
	}
	return fmt.Sprintf("no request succeeded for %v of its %v", longest, length)
}

// usualGap is how long a load may go without a reply if nothing is wrong.
func usualGap(l result.Load) time.Duration {
	service := result.Merge(l.Windows...).Service
	if l.Offered.Closed {
		usual, _ := service.Quantile(0.5)
		return usual
	}
	quickest, _ := service.Quantile(0)
	return max(quickest, time.Duration(float64(time.Second)/l.Offered.To))
}

// missedRate says so if a constant load fell ever further behind, even though the drain answered it in the end.
func missedRate(l result.Load) string {
	s := newSeries(l)
	backlog := s.scheduled(0, s.length()) - s.ok(0, s.length())
	if l.Offered.Closed || backlog <= l.Offered.To*endGrace.Seconds() || s.keptPace(heldShare) {
		return ""
	}
	return fmt.Sprintf("it answered only %s of the %s req/s that it was asked to hold", number(delivered(l)), number(l.Offered.To))
}

// lostPace says how the target failed a steady load in a way that no count of failures shows, or returns "".
func (m measured) lostPace() string {
	if !m.steady() {
		return ""
	}
	if silent := mostlySilent(m.main.Load); silent != "" {
		return silent
	}
	if missed := missedRate(m.main.Load); missed != "" && !m.rigFellBehind() && !m.crowded(m.at(0), m.at(len(m.windows))) {
		return missed
	}
	return ""
}

package analysis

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

// silence returns how long a load went without a success, in gaps that its usual reply or its own rate does not explain.
func silence(l result.Load) (total time.Duration) {
	all := result.Merge(l.Windows...)
	usual, _ := all.Service.Quantile(0.5)
	shortest := max(time.Second, 10*usual)
	if l.Offered.To > 0 {
		shortest = max(shortest, time.Duration(10/l.Offered.To*float64(time.Second)))
	}
	windows := complete(l.Windows)
	var gap time.Duration
	for i, w := range windows {
		if w.OK == 0 {
			gap += l.WindowSpan()
		}
		if w.OK > 0 || i == len(windows)-1 {
			if gap >= shortest {
				total += gap
			}
			gap = 0
		}
	}
	return total
}

// mostlySilent says so if over half of a load passed without a success. Few requests
// fail meanwhile if they wait for a connection or have a long timeout, so no count shows it.
func mostlySilent(l result.Load) string {
	length := time.Duration(len(complete(l.Windows))) * l.WindowSpan()
	if silent := silence(l); silent > length/2 {
		return fmt.Sprintf("no request succeeded for %v of its %v", silent, length)
	}
	return ""
}

// missedRate says so if a constant load fell ever further behind, even though the drain answered it in the end.
func missedRate(l result.Load) string {
	s := newSeries(l)
	backlog := s.scheduled(0, s.length()) - s.ok(0, s.length())
	if l.Offered.To == 0 || backlog <= l.Offered.To*endGrace.Seconds() || s.keptPace(heldShare) {
		return ""
	}
	return fmt.Sprintf("it answered only %s of the %s req/s that it was asked to hold", number(delivered(l)), number(l.Offered.To))
}

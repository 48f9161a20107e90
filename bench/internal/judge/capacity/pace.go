package capacity

import (
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// endGrace is the longest pause that the end of a load may cut off without that counting.
const endGrace = 500 * time.Millisecond

// KeptPace reports whether a constant load's replies kept up with its requests: over all of it or,
// since slow replies are always some way behind, over its second half.
func (s Series) KeptPace(share float64) bool {
	n := s.Length()
	for end := n; end >= max(n-s.WindowsIn(endGrace), n-n/4); end-- {
		if s.KeptUp(0, end, share) || s.KeptUp(n/2, end, share) {
			return true
		}
	}
	return false
}

// MostlySilent says so if a load went without a success for over half of its time in one piece. Few
// requests fail meanwhile if they wait for a connection or have a long timeout, so no count shows it.
func MostlySilent(l result.Load) string {
	windows := Complete(l.Windows)
	var gap, longest time.Duration
	for _, w := range windows {
		gap += l.WindowSpan()
		if w.OK > 0 {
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

// MissedRate says so if a constant load fell ever further behind, even though the drain answered it in the end.
func MissedRate(l result.Load) string {
	s := NewSeries(l)
	backlog := s.scheduled(0, s.Length()) - s.ok(0, s.Length())
	if l.Offered.Closed || backlog <= l.Offered.To*endGrace.Seconds() || s.KeptPace(HeldShare) {
		return ""
	}
	return fmt.Sprintf("it answered only %s of the %s req/s that it was asked to hold", phrase.Number(Delivered(l)), phrase.Number(l.Offered.To))
}

// Delivered returns the mean rate of ok while a load lasted.
func Delivered(l result.Load) float64 {
	if s := NewSeries(l); s.Length() > 0 {
		return s.rate(0, s.Length())
	}
	return stats.Ratio(float64(Sum(l.Windows).OK), l.Offered.Duration.Seconds())
}

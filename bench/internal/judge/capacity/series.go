package capacity

import (
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// baselineWindows is how many of a load's first windows show its quickest reply.
const baselineWindows = 100

// Grid is the length of a load's windows: 100 ms, or more in a long load that was condensed.
type Grid time.Duration

// GridOf returns the grid of a load.
func GridOf(l result.Load) Grid { return Grid(l.WindowSpan()) }

// Seconds returns how long some windows last.
func (g Grid) Seconds(windows int) float64 { return float64(windows) * time.Duration(g).Seconds() }

// WindowsIn returns how many whole windows fit into a time.
func (g Grid) WindowsIn(d time.Duration) int { return int(d / time.Duration(g)) }

// Second returns the fewest windows that last a second.
func (g Grid) Second() int { return max(g.WindowsIn(time.Second), 1) }

// OfferedAt returns the offered rate at a position counted in windows.
func (g Grid) OfferedAt(ramp result.Schedule, windows float64) float64 {
	if ramp.Duration == 0 {
		return ramp.From
	}
	return ramp.From + (ramp.To-ramp.From)*windows*time.Duration(g).Seconds()/ramp.Duration.Seconds()
}

// Complete leaves out the partial window, which is no evidence of a rate.
func Complete(windows []result.Window) []result.Window {
	if n := len(windows); n > 0 && windows[n-1].Partial {
		return windows[:n-1]
	}
	return windows
}

// Series holds running totals, so that any span of windows adds up at once.
type Series struct {
	Grid
	scheduledUpTo, okUpTo []int64
	// delay is the windows that even the quickest reply takes. Replies are
	// moved back by it, so that a slow server does not look as if it fell behind.
	delay int
}

// NewSeries adds up the complete windows of a load.
func NewSeries(l result.Load) Series {
	windows := Complete(l.Windows)
	quickest := result.MaxLatency
	for _, w := range seq.First(windows, baselineWindows) {
		if least, atLeast := w.Service.Quantile(0); w.OK > 0 && !w.Service.IsZero() && !atLeast {
			quickest = min(quickest, least)
		}
	}
	s := Series{Grid: GridOf(l), scheduledUpTo: []int64{0}, okUpTo: []int64{0}}
	if quickest < result.MaxLatency {
		s.delay = min(s.WindowsIn(quickest.Round(l.WindowSpan())), len(windows)-1)
	}
	for i, w := range windows[s.delay:] {
		s.scheduledUpTo = append(s.scheduledUpTo, s.scheduledUpTo[i]+windows[i].Scheduled)
		s.okUpTo = append(s.okUpTo, s.okUpTo[i]+w.OK)
	}
	return s
}

// Length counts the windows.
func (s Series) Length() int { return len(s.okUpTo) - 1 }

func (s Series) scheduled(from, to int) float64 {
	return float64(s.scheduledUpTo[to] - s.scheduledUpTo[from])
}

func (s Series) ok(from, to int) float64 { return float64(s.okUpTo[to] - s.okUpTo[from]) }

// edgeRequests is how many requests may cross the edge of a span without that meaning anything.
const edgeRequests = 2

// KeptUp reports whether at least the given share of a span's requests was answered.
func (s Series) KeptUp(from, to int, share float64) bool {
	ok, scheduled := s.ok(from, to), s.scheduled(from, to)
	return ok >= share*scheduled || ok > 0 && ok+edgeRequests >= scheduled
}

// share returns how much of a span's load was answered. Catching up earns no more than 1.
func (s Series) share(from, to int) float64 {
	if s.KeptUp(from, to, 1) {
		return 1
	}
	return s.ok(from, to) / s.scheduled(from, to)
}

func (s Series) rate(from, to int) float64 { return s.ok(from, to) / s.Seconds(to-from) }

// Level returns the usual rate of ok in a span: the median of its seconds,
// which neither a stall nor a burst moves. A span that is short, or mostly without a reply, only has its mean.
func (s Series) Level(from, to int) float64 {
	block := max(s.Second(), 4*s.delay)
	var rates []float64
	for at := from; at+block <= to; at += block {
		rates = append(rates, s.rate(at, at+block))
	}
	if len(rates) < 3 || stats.Median(rates) == 0 {
		return s.rate(from, to)
	}
	return stats.Median(rates)
}

// bestSecond returns the highest rate that was delivered for a second. Catching up earns no more than was offered.
func (s Series) bestSecond() (best float64) {
	length := min(s.Second(), s.Length())
	for at := 0; length > 0 && at+length <= s.Length(); at++ {
		best = max(best, min(s.ok(at, at+length), s.scheduled(at, at+length))/s.Seconds(length))
	}
	return best
}

// Sum adds up the counts of windows.
func Sum(windows []result.Window) result.Counts {
	var total result.Counts
	for _, w := range windows {
		total.Add(w.Counts)
	}
	return total
}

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
	return fmt.Sprintf("no request succeeded for %v in a row, in a load of %v", longest, length)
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

// BestSecond returns the highest rate of ok that a load delivered for a second.
func BestSecond(l result.Load) float64 { return NewSeries(l).bestSecond() }

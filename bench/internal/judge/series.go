package judge

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// baselineWindows is how many of a load's first windows show its quickest reply.
const baselineWindows = 100

// grid is the length of a load's windows: 100 ms, or more in a long load that was condensed.
type grid time.Duration

func gridOf(l result.Load) grid { return grid(l.WindowSpan()) }

func (g grid) seconds(windows int) float64 { return float64(windows) * time.Duration(g).Seconds() }

// windowsIn returns how many whole windows fit into a time.
func (g grid) windowsIn(d time.Duration) int { return int(d / time.Duration(g)) }

// second returns the fewest windows that last a second.
func (g grid) second() int { return max(g.windowsIn(time.Second), 1) }

// offeredAt returns the offered rate at a position counted in windows.
func (g grid) offeredAt(ramp result.Schedule, windows float64) float64 {
	if ramp.Duration == 0 {
		return ramp.From
	}
	return ramp.From + (ramp.To-ramp.From)*windows*time.Duration(g).Seconds()/ramp.Duration.Seconds()
}

// complete leaves out the partial window, which is no evidence of a rate.
func complete(windows []result.Window) []result.Window {
	if n := len(windows); n > 0 && windows[n-1].Partial {
		return windows[:n-1]
	}
	return windows
}

// series holds running totals, so that any span of windows adds up at once.
type series struct {
	grid
	scheduledUpTo, okUpTo []int64
	// delay is the windows that even the quickest reply takes. Replies are
	// moved back by it, so that a slow server does not look as if it fell behind.
	delay int
}

func newSeries(l result.Load) series {
	windows := complete(l.Windows)
	quickest := result.MaxLatency
	for _, w := range windows[:min(len(windows), baselineWindows)] {
		if least, atLeast := w.Service.Quantile(0); w.OK > 0 && !w.Service.IsZero() && !atLeast {
			quickest = min(quickest, least)
		}
	}
	s := series{grid: gridOf(l), scheduledUpTo: []int64{0}, okUpTo: []int64{0}}
	if quickest < result.MaxLatency {
		s.delay = min(s.windowsIn(quickest.Round(l.WindowSpan())), len(windows)-1)
	}
	for i, w := range windows[s.delay:] {
		s.scheduledUpTo = append(s.scheduledUpTo, s.scheduledUpTo[i]+windows[i].Scheduled)
		s.okUpTo = append(s.okUpTo, s.okUpTo[i]+w.OK)
	}
	return s
}

func (s series) length() int { return len(s.okUpTo) - 1 }

func (s series) scheduled(from, to int) float64 {
	return float64(s.scheduledUpTo[to] - s.scheduledUpTo[from])
}

func (s series) ok(from, to int) float64 { return float64(s.okUpTo[to] - s.okUpTo[from]) }

// straddlers is how many requests may cross the edge of a span without that meaning anything.
const straddlers = 2

// keptUp reports whether at least the given share of a span's requests was answered.
func (s series) keptUp(from, to int, share float64) bool {
	ok, scheduled := s.ok(from, to), s.scheduled(from, to)
	return ok >= share*scheduled || ok > 0 && ok+straddlers >= scheduled
}

// share returns how much of a span's load was answered. Catching up earns no more than 1.
func (s series) share(from, to int) float64 {
	if s.keptUp(from, to, 1) {
		return 1
	}
	return s.ok(from, to) / s.scheduled(from, to)
}

func (s series) rate(from, to int) float64 { return s.ok(from, to) / s.seconds(to-from) }

// level returns the usual rate of ok in a span: the median of its seconds,
// which neither a stall nor a burst moves. A span that is short, or mostly without a reply, only has its mean.
func (s series) level(from, to int) float64 {
	block := max(s.second(), 4*s.delay)
	var rates []float64
	for at := from; at+block <= to; at += block {
		rates = append(rates, s.rate(at, at+block))
	}
	if len(rates) < 3 || median(rates) == 0 {
		return s.rate(from, to)
	}
	return median(rates)
}

// bestSecond returns the highest rate that was delivered for a second. Catching up earns no more than was offered.
func (s series) bestSecond() (best float64) {
	length := min(s.second(), s.length())
	for at := 0; length > 0 && at+length <= s.length(); at++ {
		best = max(best, min(s.ok(at, at+length), s.scheduled(at, at+length))/s.seconds(length))
	}
	return best
}

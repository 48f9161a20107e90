// Package capacity finds the rate that a load showed a server to sustain, and whether it kept pace. It imports result, seq and stats.
package capacity

import (
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// HeldShare of a span's requests must be answered for the rate to count as held.
	HeldShare = 0.95
	// collapsedShare is the share below which a target is clearly past its knee.
	collapsedShare = 0.75
	// burstCredit is how much work a server can take on beyond its limit without having held a higher rate.
	burstCredit = 150 * time.Millisecond
)

// Estimate is what a load showed of a server's limit.
type Estimate struct {
	// RPS is the rate of ok that the server held where it fell behind for good
	// or, if it collapsed there, the highest that it held before.
	RPS float64
	// Behind is false if the load ended first, which makes RPS a lower bound.
	Behind bool

	// Knee is the window at which it fell behind, and Settled the end of the stretch after it.
	Knee, Settled int
	// AfterCollapse is the rate in that stretch, if it collapsed.
	AfterCollapse *float64
	// DroppedAtEnd is set if the rate fell too late to tell a limit from a pause.
	DroppedAtEnd bool
}

// Sustained finds the capacity that a load showed. There is none without a complete window.
func Sustained(l result.Load) (c Estimate, found bool) {
	s := NewSeries(l)
	n := s.Length()
	switch {
	case n == 0:
		return c, false
	case l.Offered.Closed: // a closed loop is always at the limit
		c = Estimate{RPS: s.Level(0, n), Behind: true, Settled: n}
		// Replies that come in bursts make single seconds coarse. The mean is finer, unless a stall has moved it.
		if mean := s.rate(0, n); math.Abs(mean-c.RPS) <= 0.05*c.RPS {
			c.RPS = mean
		}
	case l.Offered.From < l.Offered.To:
		c = s.onRamp(l)
	case s.KeptUp(0, n, HeldShare):
		c = Estimate{RPS: l.Offered.To * s.share(0, n), Knee: n, Settled: n}
	default:
		c = Estimate{RPS: min(s.Level(0, n), l.Offered.To), Behind: true, Settled: n}
	}
	switch ok := Sum(l.Windows).OK; {
	case s.ok(0, n) == 0 && ok > 0: // every reply came in the drain
		c.RPS = stats.Ratio(float64(ok), l.Elapsed.Seconds())
	case !l.Offered.Closed:
		c.RPS = min(c.RPS, s.bestSecond())
	}
	return c, true
}

func (s Series) onRamp(l result.Load) Estimate {
	ramp, n := l.Offered, s.Length()
	knee, step := s.findKnee(ramp)
	c := Estimate{Knee: knee, Settled: min(knee+max(5*s.Second(), s.WindowsIn(ramp.Duration)/30), n)}
	if knee == 0 {
		c.RPS, c.Behind = s.Level(0, c.Settled), true
		return c
	}
	share := s.share(knee-step, knee)
	c.RPS = s.OfferedAt(ramp, float64(knee)) * share
	// That assumes that replies rose with the load to the end of the step, so its last windows must bear it out.
	if tail := min(step, 3); !s.KeptUp(knee-tail, knee, share) {
		c.RPS = max(s.rate(knee-step, knee), s.OfferedAt(ramp, float64(knee))*s.share(knee-tail, knee))
	}
	c.Behind = n-knee >= step && !s.KeptUp(knee, n, share-0.01)
	if c.Behind && n-knee < 3*step && s.rate(knee, n) < 0.97*c.RPS {
		// So short a drop may be a pause that the end of the ramp cut off. It was one if the drain made
		// up for it. Within the last second, the drain may not even try.
		rest := Sum(l.Windows[knee:])
		lost := rest.Errors()
		if n-knee > s.Second() {
			lost += rest.Unanswered()
		}
		c.DroppedAtEnd = lost <= rest.Scheduled/100
		c.Behind = !c.DroppedAtEnd
	}
	if !c.Behind {
		c.Knee, c.Settled = n, n
	} else if plateau := s.Level(knee, c.Settled); isCollapse(ramp, c.RPS, plateau) {
		c.AfterCollapse = &plateau
	} else {
		// Seconds at the limit measure it better than the instant of reaching it.
		c.RPS = plateau
	}
	return c
}

// isCollapse tells a server that fell from peak to plateau from one that only
// passed its limit briefly, on the credit of a queue or a token bucket.
func isCollapse(ramp result.Schedule, peak, plateau float64) bool {
	slope := (ramp.To - ramp.From) / ramp.Duration.Seconds()
	servedAbovePlateau := (peak - plateau) * (peak - plateau) / (2 * slope)
	return plateau < 0.97*peak && servedAbovePlateau > burstCredit.Seconds()*plateau
}

// findKnee returns the window at which the server fell behind for good, or 0 if
// it never kept up, and the length of the steps that it was judged in.
func (s Series) findKnee(ramp result.Schedule) (knee, step int) {
	step = min(max(s.WindowsIn(ramp.Duration)/15, 1), s.Second(), max(s.Length()/3, 1))
	if s.Length() < 3 && s.KeptUp(0, s.Length(), HeldShare) {
		return s.Length(), step
	}
	// Searching from the end passes over start-up lag, and every dip that the server came back from.
	for from := s.Length() - 3*step; from >= 0; from-- {
		if s.held(from, step) {
			return s.refine(from, step), step
		}
	}
	// A steep ramp can pass the knee within its first three steps.
	for short := min(step-1, s.Length()/3); short > 0; short-- {
		if s.held(0, short) && s.OfferedAt(ramp, float64(3*short)) >= 2*ramp.From {
			return s.refine(0, short), short
		}
	}
	return 0, step
}

// held demands persistence: three steps answered as a whole, and two of them
// by themselves, so that one burst cannot carry the span.
func (s Series) held(from, step int) bool {
	good := 0
	for at := from; at < from+3*step; at += step {
		if s.KeptUp(at, at+step, 0.9) {
			good++
		}
	}
	return good >= 2 && s.ok(from, from+3*step) > 0 && s.KeptUp(from, from+3*step, HeldShare)
}

// refine finds the window, in or just after the last held span, from which the
// server loses ground against how it did in that span's first step.
func (s Series) refine(from, step int) int {
	pace := s.share(from, from+step) - 0.01
	knee, best := from+step, 0.0
	for at := from + step; at <= min(from+4*step, s.Length()); at++ {
		lead := s.ok(from+step, at) - pace*s.scheduled(from+step, at)
		best = max(best, lead)
		if lead >= best-edgeRequests {
			knee = at
		}
	}
	return knee
}

// Collapsed reports whether a ramp that is under way has been far behind for
// so long that the rest of it would show nothing. That is at least the timeout, so that each request from below the knee has an outcome.
func Collapsed(l result.Load, timeout time.Duration) bool {
	s := NewSeries(l)
	second := s.Second()
	patience := max(4, s.WindowsIn(l.Offered.Duration)/30/second, (s.WindowsIn(timeout)+second-1)/second) * second
	if s.Length() < patience {
		return false
	}
	for at := s.Length() - patience; at < s.Length(); at += second {
		if s.KeptUp(at, at+second, collapsedShare) {
			return false
		}
	}
	return true
}

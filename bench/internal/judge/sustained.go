package judge

import (
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// heldShare of a span's requests must be answered for the rate to count as held.
	heldShare = 0.95
	// collapsedShare is the share below which a target is clearly past its knee.
	collapsedShare = 0.75
	// burstCredit is how much work a server can take on beyond its limit without having held a higher rate.
	burstCredit = 150 * time.Millisecond
)

// Capacity is what a load showed of a server's limit.
type Capacity struct {
	// RPS is the rate of ok that the server held where it fell behind for good
	// or, if it collapsed there, the highest that it held before.
	RPS float64
	// Behind is false if the load ended first, which makes RPS a lower bound.
	Behind bool

	// knee is the window at which it fell behind, and settled the end of the stretch after it.
	knee, settled int
	// afterCollapse is the rate in that stretch, if it collapsed.
	afterCollapse *float64
	// droppedAtEnd is set if the rate fell too late to tell a limit from a pause.
	droppedAtEnd bool
}

// Sustained finds the capacity that a load showed. There is none without a complete window.
func Sustained(l result.Load) (c Capacity, found bool) {
	s := newSeries(l)
	n := s.length()
	switch {
	case n == 0:
		return c, false
	case l.Offered.Closed: // a closed loop is always at the limit
		c = Capacity{RPS: s.level(0, n), Behind: true, settled: n}
		// Replies that come in bursts make single seconds coarse. The mean is finer, unless a stall has moved it.
		if mean := s.rate(0, n); math.Abs(mean-c.RPS) <= 0.05*c.RPS {
			c.RPS = mean
		}
	case l.Offered.From < l.Offered.To:
		c = s.onRamp(l)
	case s.keptUp(0, n, heldShare):
		c = Capacity{RPS: l.Offered.To * s.share(0, n), knee: n, settled: n}
	default:
		c = Capacity{RPS: min(s.level(0, n), l.Offered.To), Behind: true, settled: n}
	}
	switch ok := sum(l.Windows).OK; {
	case s.ok(0, n) == 0 && ok > 0: // every reply came in the drain
		c.RPS = ratio(float64(ok), l.Elapsed.Seconds())
	case !l.Offered.Closed:
		c.RPS = min(c.RPS, s.bestSecond())
	}
	return c, true
}

func (s series) onRamp(l result.Load) Capacity {
	ramp, n := l.Offered, s.length()
	knee, step := s.findKnee(ramp)
	c := Capacity{knee: knee, settled: min(knee+max(5*s.second(), s.windowsIn(ramp.Duration)/30), n)}
	if knee == 0 {
		c.RPS, c.Behind = s.level(0, c.settled), true
		return c
	}
	share := s.share(knee-step, knee)
	c.RPS = s.offeredAt(ramp, float64(knee)) * share
	// That assumes that replies rose with the load to the end of the step, so its last windows must bear it out.
	if tail := min(step, 3); !s.keptUp(knee-tail, knee, share) {
		c.RPS = max(s.rate(knee-step, knee), s.offeredAt(ramp, float64(knee))*s.share(knee-tail, knee))
	}
	c.Behind = n-knee >= step && !s.keptUp(knee, n, share-0.01)
	if c.Behind && n-knee < 3*step && s.rate(knee, n) < 0.97*c.RPS {
		// So short a drop may be a pause that the end of the ramp cut off. It was one if the drain made
		// up for it. Within the last second, the drain may not even try.
		rest := sum(l.Windows[knee:])
		lost := rest.Errors()
		if n-knee > s.second() {
			lost += rest.Unanswered()
		}
		c.droppedAtEnd = lost <= rest.Scheduled/100
		c.Behind = !c.droppedAtEnd
	}
	if !c.Behind {
		c.knee, c.settled = n, n
	} else if plateau := s.level(knee, c.settled); isCollapse(ramp, c.RPS, plateau) {
		c.afterCollapse = &plateau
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
func (s series) findKnee(ramp result.Schedule) (knee, step int) {
	step = min(max(s.windowsIn(ramp.Duration)/15, 1), s.second(), max(s.length()/3, 1))
	if s.length() < 3 && s.keptUp(0, s.length(), heldShare) {
		return s.length(), step
	}
	// Searching from the end passes over start-up lag, and every dip that the server came back from.
	for from := s.length() - 3*step; from >= 0; from-- {
		if s.held(from, step) {
			return s.refine(from, step), step
		}
	}
	// A steep ramp can pass the knee within its first three steps.
	for short := min(step-1, s.length()/3); short > 0; short-- {
		if s.held(0, short) && s.offeredAt(ramp, float64(3*short)) >= 2*ramp.From {
			return s.refine(0, short), short
		}
	}
	return 0, step
}

// held demands persistence: three steps answered as a whole, and two of them
// by themselves, so that one burst cannot carry the span.
func (s series) held(from, step int) bool {
	good := 0
	for at := from; at < from+3*step; at += step {
		if s.keptUp(at, at+step, 0.9) {
			good++
		}
	}
	return good >= 2 && s.ok(from, from+3*step) > 0 && s.keptUp(from, from+3*step, heldShare)
}

// refine finds the window, in or just after the last held span, from which the
// server loses ground against how it did in that span's first step.
func (s series) refine(from, step int) int {
	pace := s.share(from, from+step) - 0.01
	knee, best := from+step, 0.0
	for at := from + step; at <= min(from+4*step, s.length()); at++ {
		lead := s.ok(from+step, at) - pace*s.scheduled(from+step, at)
		if best = max(best, lead); lead >= best-straddlers {
			knee = at
		}
	}
	return knee
}

// Collapsed reports whether a ramp that is under way has been far behind for
// so long that the rest of it would show nothing.
func Collapsed(l result.Load) bool {
	s := newSeries(l)
	second := s.second()
	patience := max(4, s.windowsIn(l.Offered.Duration)/30/second) * second
	if s.length() < patience {
		return false
	}
	for at := s.length() - patience; at < s.length(); at += second {
		if s.keptUp(at, at+second, collapsedShare) {
			return false
		}
	}
	return true
}

// Package schedule works out when each request falls due, which entry of a mix it is, and which thread sends it. It imports only result.
package schedule

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Never is later than any instant of a load.
const Never = time.Duration(math.MaxInt64 / 2)

// Total returns the number of requests in an open-loop schedule.
func Total(s result.Schedule) int64 { return int64(math.Round(area(s))) }

// area is the integral of the offered rate.
func area(s result.Schedule) float64 { return (s.From + s.To) / 2 * s.Duration.Seconds() }

// instant is when the integral of the rate reaches x. This form of the
// quadratic's root also holds for a flat ramp, and loses no digits near one.
func instant(s result.Schedule, x float64) time.Duration {
	if x <= 0 {
		return 0
	}
	slope := (s.To - s.From) / s.Duration.Seconds()
	seconds := 2 * x / (s.From + math.Sqrt(s.From*s.From+2*slope*x))
	return min(time.Duration(seconds*float64(time.Second)), s.Duration-1)
}

// Lane is one thread's part of a load. Connections are dealt to the threads in
// turn, and requests to the connections, so each thread's load matches its
// connections and together they make the one schedule.
type Lane struct{ Thread, Threads, Connections int }

// Share returns how many of n things, dealt in turn, go to this thread.
func (l Lane) Share(n int) int { return (n - l.Thread + l.Threads - 1) / l.Threads }

// Requests returns how many of the first n requests are this thread's.
func (l Lane) Requests(n int64) int64 {
	laps, rest := n/int64(l.Connections), n%int64(l.Connections)
	return laps*int64(l.Share(l.Connections)) + int64(l.Share(int(rest)))
}

// Cursor walks through a lane's requests in order. A copy walks on by itself,
// so a backlog is the gap between two cursors and takes no memory.
type Cursor struct {
	At time.Duration // when the current request is due; Never past the last

	schedule     result.Schedule
	lane         Lane
	index, total int64
	connection   int

	random   rand.PCG
	drawn    int64
	position float64 // of the last arrival drawn, along the integral
}

// NewCursor returns a cursor at a lane's first request.
func NewCursor(s result.Schedule, l Lane) Cursor {
	c := Cursor{schedule: s, lane: l, index: int64(l.Thread), connection: l.Thread, total: Total(s)}
	c.random.Seed(uint64(s.Seed), 0)
	c.locate()
	return c
}

// Index returns the current request's place in the whole schedule.
func (c *Cursor) Index() int64 { return c.index }

// Advance moves on to the lane's next request.
func (c *Cursor) Advance() {
	step := c.lane.Threads
	if c.connection+step >= c.lane.Connections {
		step = c.lane.Connections - c.connection + c.lane.Thread
		c.connection -= c.lane.Connections
	}
	c.connection += step
	c.index += int64(step)
	c.locate()
}

func (c *Cursor) locate() {
	switch {
	case c.index >= c.total:
		c.At = Never
	case c.schedule.Poisson:
		// Given their number, Poisson arrivals are uniform points in order.
		// Each is drawn as the least of those that remain.
		for ; c.drawn <= c.index; c.drawn++ {
			uniform := float64(c.random.Uint64()>>11+1) / (1 << 53)
			c.position -= (area(c.schedule) - c.position) * math.Expm1(math.Log(uniform)/float64(c.total-c.drawn))
		}
		c.At = instant(c.schedule, c.position)
	default:
		// Midpoints keep requests off the edges of windows, where rounding would move them.
		c.At = instant(c.schedule, float64(c.index)+0.5)
	}
}

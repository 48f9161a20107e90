// Package model is servers of known behaviour, as arithmetic on arrival times.
// The engine's tests run them on a simulated clock, and bench calibrate on a
// real one. It imports nothing of bench.
package model

import (
	"net/http"
	"time"
)

// Server says when and how it answers a request that arrives at the given
// time. Calls come one at a time, in order of arrival.
type Server func(arrival time.Duration) (answer time.Duration, status int)

func gap(rate float64) time.Duration { return time.Duration(float64(time.Second) / rate) }

// Delay answers every request after the same time.
func Delay(d time.Duration) Server {
	return func(arrival time.Duration) (time.Duration, int) { return arrival + d, http.StatusOK }
}

// Queue serves capacity requests a second, and makes the excess wait.
func Queue(capacity float64) Server {
	var free time.Duration
	return func(arrival time.Duration) (time.Duration, int) {
		free = max(free, arrival) + gap(capacity)
		return free, http.StatusOK
	}
}

// Refuse serves capacity requests a second, and answers the excess with an instant 503.
func Refuse(capacity float64) Server {
	const burst = 20 * time.Millisecond
	var free time.Duration
	return func(arrival time.Duration) (time.Duration, int) {
		if free > arrival+burst {
			return arrival, http.StatusServiceUnavailable
		}
		free = max(free, arrival) + gap(capacity)
		return arrival, http.StatusOK
	}
}

// Switch behaves as before until the given time, and as after from then on.
func Switch(before Server, at time.Duration, after Server) Server {
	return func(arrival time.Duration) (time.Duration, int) {
		if arrival < at {
			return before(arrival)
		}
		return after(arrival)
	}
}

// Stall lets nothing through to server for a while.
func Stall(server Server, at, length time.Duration) Server {
	return func(arrival time.Duration) (time.Duration, int) {
		if arrival >= at {
			arrival = max(arrival, at+length)
		}
		return server(arrival)
	}
}

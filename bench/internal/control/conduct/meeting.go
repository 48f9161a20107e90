package conduct

import (
	"context"
	"sync"
	"time"
)

// Meeting has two conductors begin each of their stages at one instant.
type Meeting struct {
	// offers carries a lead from the first to arrive, and starts the instant back to it.
	offers chan time.Duration
	starts chan time.Time
	left   chan struct{}
	leave  sync.Once
}

// NewMeeting returns a meeting that nobody has left.
func NewMeeting() *Meeting {
	return &Meeting{offers: make(chan time.Duration), starts: make(chan time.Time), left: make(chan struct{})}
}

// Leave lets the other conductor go on alone.
func (m *Meeting) Leave() { m.leave.Do(func() { close(m.left) }) }

// start waits for the other conductor, and returns an instant that gives both their lead. Without a meeting, it waits for nobody.
func (m *Meeting) start(ctx context.Context, lead time.Duration) time.Time {
	if m == nil {
		return time.Now().Add(lead)
	}
	select {
	case m.offers <- lead:
		return <-m.starts
	case other := <-m.offers:
		start := time.Now().Add(max(lead, other))
		m.starts <- start
		return start
	case <-m.left:
	case <-ctx.Done():
	}
	return time.Now().Add(lead)
}

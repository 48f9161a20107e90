package origin

import (
	"container/heap"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// timer is when the answer on a stream is due or, with stream 0, one of those that its connection holds.
type timer struct {
	due    time.Duration
	conn   *conn
	stream uint32
}

// timers is a heap, earliest first.
type timers []*timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].due < t[j].due }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(item any)     { *t = append(*t, item.(*timer)) }

// Pop leaves the timer behind the heap's end, for add to use again.
func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

func (t *timers) add(next timer) {
	room := slices.Grow(*t, 1)[:len(*t)+1][len(*t)]
	if room == nil {
		room = new(timer)
	}
	*room = next
	heap.Push(t, room)
}

// heldReply is output that waits for its time, or for that of the output before it.
type heldReply struct {
	due        time.Duration
	head, body []byte
}

func (l *loop) now() time.Duration { return time.Since(l.pool.began) }

// answer notes when an answer is due. A multiplexer holds it by itself, and for any other session the connection holds the next output.
func (l *loop) answer(c *conn, r protocol.Incoming) protocol.Answer {
	a := l.pool.answer(&l.prover, &c.client, r)
	if wait := l.pool.wait(c.origin, r); wait > 0 {
		due := l.now() + wait
		l.timers.add(timer{due, c, r.Stream})
		a.Held = r.Stream != 0
		if !a.Held {
			c.nextDue = due
		}
	}
	return a
}

// hold keeps output back. The head is copied into the room that an earlier one has left.
func (c *conn) hold(head, body []byte) bool {
	c.held = slices.Grow(c.held, 1)[:len(c.held)+1]
	last := &c.held[len(c.held)-1]
	*last = heldReply{c.nextDue, append(last.head[:0], head...), body}
	c.nextDue = 0
	return len(c.held) <= maxUnsent
}

// untilDue returns how long the loop may wait for its sockets.
func (l *loop) untilDue() time.Duration {
	if len(l.timers) == 0 {
		return stopCheck
	}
	return min(l.timers[0].due-l.now(), stopCheck)
}

// releaseDue sends the answers whose time has come.
func (l *loop) releaseDue() {
	if len(l.timers) == 0 {
		return
	}
	for now := l.now(); len(l.timers) > 0 && l.timers[0].due <= now; {
		t := *heap.Pop(&l.timers).(*timer)
		if c := t.conn; l.conns[c.fd] == c && (!l.release(c, t.stream, now) || c.finished()) {
			l.drop(c)
		}
	}
}

// release reports whether the connection is still sound.
func (l *loop) release(c *conn, stream uint32, now time.Duration) bool {
	if stream != 0 {
		c.session.(protocol.Multiplexer).Release(stream)
		return l.consume(c, nil)
	}
	for len(c.held) > 0 && c.held[0].due <= now {
		first, last := c.held[0], len(c.held)-1
		copy(c.held, c.held[1:])
		c.held[last], c.held = first, c.held[:last]
		if !c.reply(first.head, first.body) {
			return false
		}
	}
	return true
}

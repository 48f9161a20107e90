package engine

import (
	"errors"
	"io"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// writePerTurn keeps one upload from starving the schedule.
const writePerTurn = 2 << 20

// conn is one of a worker's connections, open or not.
type conn struct {
	entry[conn] // in one of the worker's queues, unless all its streams are taken
	id          int
	session     protocol.Client
	// waiting holds the requests that are assigned to it, and active those that its session has taken.
	waiting, active queue[request]
	// writing is the request that the write under way ends in, and lastWritten that of the one before, if any.
	writing, lastWritten *request
	// requestsLeft counts down to the planned close, and is negative if there is none.
	requestsLeft int
	dialed       time.Duration
	// Since it was opened, it has offered a stream, resumed a TLS session, and had a reply.
	established, resumed, served bool
	unwritten                    bool
	writeErr                     error
	// idleErr is why it was closed while idle, and is charged to the next request.
	idleErr error
	// own is the request that it uses first. Lying beside the connection, it costs no further trip to memory.
	own request
}

func (c *conn) idle() bool { return c.waiting.length+c.active.length == 0 }

// drop closes c at once, and leaves it down.
func (w *worker) drop(c *conn) {
	w.net.HangUp(c.id)
	w.leaveDown(c)
}

// retire closes an idle c in order, and leaves it down.
func (w *worker) retire(c *conn) {
	w.net.Shutdown(c.id, c.session.Goodbye())
	w.leaveDown(c)
}

func (w *worker) leaveDown(c *conn) {
	if c.established {
		w.established, w.lastOpen = w.established-1, w.now
	}
	c.established, c.unwritten, w.justTimed = false, false, false
	w.down.push(&c.entry, w.now)
}

// replace closes c and opens it again. Each call must follow a request, or it could spin.
func (w *worker) replace(c *conn) {
	w.drop(c)
	w.reopen(c)
}

// reopen dials ahead of the next request, so that no handshake holds that up, unless the other connections will carry all that remain.
func (w *worker) reopen(c *conn) {
	if c.waiting.length > 0 || w.quota > int64(w.free.length+w.dialing.length) && w.nextDue() < never {
		w.dial(c)
	}
}

// hasRoom reports whether an open connection can begin a request now.
func (w *worker) hasRoom(c *conn) bool {
	return c.active.length < w.streams && c.requestsLeft != 0 && c.session.Free() > 0
}

func (w *worker) beginWaiting(c *conn) {
	for c.waiting.head != nil && w.hasRoom(c) {
		c.waiting.head.item.begin()
	}
}

// advance follows every change to an open connection. It begins the requests that
// wait, writes what there is to write, and puts c in the queue that fits its session.
func (w *worker) advance(c *conn) {
	if !c.established && w.hasRoom(c) {
		w.establish(c)
	}
	w.beginWaiting(c)
	w.write(c)
	switch free := w.hasRoom(c); {
	case free && c.queue == &w.free:
		w.free.push(&c.entry, c.since) // to the back, so that connections take requests in turn
	case free:
		w.free.push(&c.entry, w.now)
	case c.active.length > 0:
		c.leave()
	default:
		w.withoutStream(c, c.session.Err())
	}
}

// withoutStream deals with a connection that has no request in flight, and takes none.
func (w *worker) withoutStream(c *conn, err error) {
	switch announced := errors.Is(err, io.EOF); {
	case err != nil && !c.established:
		w.dialFailed(c, err)
	case err != nil && !announced && !errors.Is(err, protocol.ErrSpent):
		w.replace(c)
	case err != nil || c.requestsLeft == 0:
		if announced && c.requestsLeft != 0 {
			w.countClose(c.queue == &w.free)
		}
		used := c.served || !c.idle()
		w.retire(c)
		if used || c.requestsLeft == 0 {
			w.reopen(c)
		}
	case c.queue != &w.dialing:
		// As in a handshake, the server must offer a stream in time.
		w.dialing.push(&c.entry, w.now)
	}
}

// write stops at an error. The connection's end is reported next, behind any reply that explains it.
func (w *worker) write(c *conn) {
	c.unwritten = false
	for budget := writePerTurn; c.writeErr == nil; {
		first, second := c.session.Output()
		if len(first)+len(second) == 0 {
			return
		}
		n := 0
		w.justTimed = false
		if budget > 0 {
			n, c.writeErr = w.net.Write(c.id, first, second)
		}
		if n == 0 {
			if c.writeErr == nil {
				w.net.AwaitRoom(c.id)
			}
			return
		}
		c.session.Wrote(n)
		budget, c.lastWritten, c.writing = budget-n, c.writing, nil
	}
}

func (w *worker) Writable(id int)       { w.write(&w.conns[id]) }
func (w *worker) Unwanted(id int) int64 { return w.conns[id].session.Skippable() }

func (w *worker) Received(id int, data []byte) {
	w.tally.bytesRead += int64(len(data))
	w.justTimed = false
	w.afterRead(id, w.conns[id].session.Feed(data))
}

func (w *worker) Discarded(id, n int) {
	w.tally.bytesRead += int64(n)
	w.afterRead(id, w.conns[id].session.Skip(n))
}

// afterRead acts on what a session made of the bytes that it was fed.
func (w *worker) afterRead(id int, err error) {
	switch c := &w.conns[id]; {
	case err == nil:
		w.advance(c)
	case c.queue == &w.dialing:
		w.dialFailed(c, err)
	case c.idle():
		// The next request would have read these bytes as its reply.
		w.net.HangUp(id)
		c.idleErr, c.unwritten = err, false
		if c.queue != &w.free {
			w.free.push(&c.entry, w.now)
		}
	default:
		failAll(&c.active, result.Protocol, err)
		w.replace(c)
	}
}

func (w *worker) Closed(id int, err error) {
	c := &w.conns[id]
	if c.queue == &w.dialing {
		w.dialFailed(c, err)
		return
	}
	used, orderly := c.served || !c.idle(), errors.Is(err, io.EOF)
	if orderly {
		c.session.EOF()
	}
	if c.requestsLeft != 0 || c.active.length > 0 {
		w.countClose(c.idle())
	}
	if announced := c.session.Err(); errors.Is(announced, io.EOF) && orderly {
		err = announced // it may say why
	}
	expired, races := w.closedAsIdle(c, orderly), w.raceCounter(c, orderly)
	for c.active.head != nil {
		r := c.active.head.item
		// The server closed an idle connection just as the request left, and never had it.
		missed := !r.sent && c.writeErr != nil ||
			c.served && r.entry.bodyLength == 0 && (expired || r == c.writing && c.writeErr != nil || orderly && r == c.lastWritten && w.net.Undelivered(id))
		r.interrupt(err, c.session.Cancel(r), missed, races)
	}
	if used {
		w.replace(c)
	} else {
		w.drop(c)
	}
}

// countClose counts a connection that the server has closed.
func (w *worker) countClose(idle bool) {
	w.tally.Reconnects++
	if idle {
		w.tally.IdleCloses++
	}
}

// raceCounter returns where the failure of a connection's only request is counted if that had just left, or nil.
func (w *worker) raceCounter(c *conn, orderly bool) *int64 {
	const longestRace = 100 * time.Millisecond
	if !c.served || c.active.length != 1 || w.now-c.active.head.item.timer.since > longestRace {
		return nil
	}
	outcomes := c.active.head.item.entry.outcomes
	// A kernel resets a connection that is closed with unread bytes, and does not acknowledge those that come after the close.
	if !orderly || w.net.Undelivered(c.id) {
		return &outcomes.Unread
	}
	return &outcomes.ClosedAtOnce
}

// closedAsIdle learns from orderly closes how long the server keeps an idle connection, and reports whether a reset came at just
// that age. The request had then reached the server's kernel unread, which the reset alone does not tell from a request that failed.
func (w *worker) closedAsIdle(c *conn, orderly bool) bool {
	const shortestLimit = 100 * time.Millisecond
	// With one stream, since is the end of the latest reply.
	age, margin := w.now-c.since, w.idleLimit/20
	switch {
	case !c.served || w.streams > 1 || age < shortestLimit:
		return false
	case orderly && (c.idle() || w.net.Undelivered(c.id)):
		w.idleLimit = age
	}
	return !orderly && c.active.head != nil && (age-w.idleLimit).Abs() <= margin && w.now-c.active.head.item.timer.since <= margin
}

package engine

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// writePerTurn keeps one upload from starving the schedule.
const writePerTurn = 2 << 20

var errDialTimeout = errors.New("no connection in time")

// conn is one of a worker's connections, open or not.
type conn struct {
	entry[conn] // in one of the worker's queues, unless all its streams are taken
	id          int
	session     protocol.Client
	// waiting holds the requests that are assigned to it, and active those that its session has taken.
	waiting, active queue[request]
	lastWritten     *request // the one that the latest write ended in, if any
	served          bool     // it has had a reply since it was opened
	writeErr        error
	// idleErr is why it was closed while idle, and is charged to the next request.
	idleErr error
	// own is the request that it uses first. Lying beside the connection, it costs no further trip to memory.
	own request
}

func (c *conn) idle() bool { return c.waiting.length+c.active.length == 0 }

func (w *worker) dial(c *conn) {
	w.dialing.push(&c.entry, w.now)
	c.served, c.writeErr, c.lastWritten = false, nil, nil
	if err := w.net.Dial(c.id); err != nil {
		w.dialFailed(c, err)
	}
}

// drop closes c and leaves it down.
func (w *worker) drop(c *conn) {
	w.net.HangUp(c.id)
	w.down.push(&c.entry, w.now)
}

// replace closes c and opens it again. Each call must follow a request, or it could spin.
func (w *worker) replace(c *conn) {
	w.drop(c)
	if w.now < w.end || w.pending > 0 || w.nextDue() < never {
		w.dial(c)
	}
}

// advance follows every change to an open connection. It begins the requests that
// wait, writes what there is to write, and puts c in the queue that fits its session.
func (w *worker) advance(c *conn) {
	for c.waiting.head != nil && c.session.Free() > 0 {
		c.waiting.head.item.begin()
	}
	w.write(c)
	switch free := c.session.Free() > 0; {
	case free && c.queue == &w.free:
		w.free.push(&c.entry, c.since) // to the back, so that connections take requests in turn
	case free:
		w.free.push(&c.entry, w.now)
	case c.active.length > 0:
		c.leave()
	case errors.Is(c.session.Err(), io.EOF) || c.session.Err() != nil && c.queue == &w.dialing:
		w.Closed(c.id, c.session.Err())
	case c.session.Err() != nil:
		w.replace(c)
	case c.queue != &w.dialing:
		// As in a handshake, the server must offer a stream in time.
		w.dialing.push(&c.entry, w.now)
	}
}

// write stops at an error. The connection's end is reported next, behind any reply that explains it.
func (w *worker) write(c *conn) {
	for budget := writePerTurn; c.writeErr == nil; {
		first, second := c.session.Output()
		if len(first)+len(second) == 0 {
			return
		}
		n := 0
		if budget > 0 {
			n, c.writeErr = w.net.Write(c.id, first, second)
		}
		if n == 0 {
			if c.writeErr == nil {
				w.net.AwaitRoom(c.id)
			}
			return
		}
		budget, c.lastWritten = budget-n, nil
		c.session.Wrote(n)
	}
}

func (w *worker) Secured(h result.Handshake) {
	w.tally.handshakes = appendDistinct(w.tally.handshakes, h)
}

func (w *worker) Connected(id int) {
	w.tick()
	w.conns[id].session = w.newSession()
	w.advance(&w.conns[id])
}

func (w *worker) Writable(id int)              { w.write(&w.conns[id]) }
func (w *worker) Received(id int, data []byte) { w.afterRead(id, w.conns[id].session.Feed(data)) }
func (w *worker) Unwanted(id int) int64        { return w.conns[id].session.Skippable() }
func (w *worker) Discarded(id, n int)          { w.afterRead(id, w.conns[id].session.Skip(n)) }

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
		c.idleErr = err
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
	w.tally.Reconnects++
	used, orderly := c.served || !c.idle(), errors.Is(err, io.EOF)
	if orderly {
		c.session.EOF()
	}
	for c.active.head != nil {
		r := c.active.head.item
		// The server closed an idle connection just as the request left, and never had it.
		missed := !r.sent && c.writeErr != nil ||
			orderly && c.served && r == c.lastWritten && w.bodyLength == 0 && w.net.Undelivered(id)
		r.interrupt(err, c.session.Cancel(r), missed)
	}
	if used {
		w.replace(c)
	} else {
		w.drop(c)
	}
}

func (w *worker) dialFailed(c *conn, err error) {
	w.drop(c)
	for _, own := range []error{syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM} {
		if errors.Is(err, own) {
			w.fault = fmt.Errorf("the generator cannot open a connection: %w", err)
			return
		}
	}
	w.tally.explain(string(result.Connect), err.Error)
	failAll(&c.waiting, result.Connect, err)
}

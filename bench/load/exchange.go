package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash"
	"io"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// writePerTurn keeps one upload from starving the schedule.
const writePerTurn = 2 << 20

var (
	errDialTimeout = errors.New("no connection in time")
	errStrayBytes  = errors.New("bytes that answer no request")
)

// conn is one of a worker's connections, open or not.
type conn struct {
	queue          *queue
	previous, next *conn
	id             int
	since          time.Duration // when it joined its queue
	served         bool          // it has had a reply since it was opened
	stray          bool          // it was closed for bytes that came while it was idle
	exchange
	parser http1.Parser
	echo   hash.Hash
	reply  []byte // the start of the reply's body, kept only to look for the echo
	seam   []byte // the body's latest bytes, in which Reply.Contains may begin
}

// exchange is the request that a connection carries.
type exchange struct {
	assigned, sent, resent bool
	probed                 bool
	differs                bool // the reply's content is not the origin's
	found                  bool // the reply holds Reply.Contains
	crc                    uint32
	due                    time.Duration
	nonce, serial          uint64
	secret                 proof.Secret
	// part and offset say how far the request is written.
	part, offset int
	writeErr     error
	bodyBytes    int64
}

func (w *worker) move(c *conn, to *queue) {
	to.push(c)
	c.since = w.now
}

func (w *worker) dial(c *conn) {
	w.move(c, &w.dialing)
	c.served = false
	if err := w.net.dial(c.id); err != nil {
		w.closed(c.id, err)
	}
}

// drop closes c and leaves it down.
func (w *worker) drop(c *conn) {
	w.net.hangUp(c.id)
	w.move(c, &w.down)
}

// replace closes c and opens it again. Each call must follow a request, or it could spin.
func (w *worker) replace(c *conn) {
	if w.drop(c); w.now < w.end || w.pending > 0 || w.nextDue() < never {
		w.dial(c)
	}
}

func (w *worker) assign(c *conn, due time.Duration) {
	c.exchange = exchange{assigned: true, due: due}
	w.pending++
	if w.tick(); w.schedule.Closed {
		c.due = w.now
	} else {
		if c.since > due {
			w.tally.Waited++
		}
		w.tally.lag.Record(w.now - max(due, c.since))
	}
	switch {
	case c.stray:
		c.stray = false
		w.abort(c, result.Protocol, errStrayBytes)
	case c.queue == &w.down:
		w.dial(c)
	default:
		w.send(c)
	}
}

func (w *worker) release(c *conn) {
	c.assigned = false
	w.pending--
	if w.probe.conn == c {
		w.probe = probe{next: w.probe.next}
	}
}

func (w *worker) fail(c *conn, class result.Class, cause error) {
	w.tally.fail(class, 1)
	w.tally.explain(string(class), cause.Error)
	w.release(c)
}

// abort fails c's request, after which the connection is of no use.
func (w *worker) abort(c *conn, class result.Class, cause error) {
	w.fail(c, class, cause)
	w.replace(c)
}

func (w *worker) send(c *conn) {
	w.move(c, &w.busy)
	c.parser.ExpectResponse(w.request.isHEAD)
	c.serial = w.serial
	w.serial += uint64(w.lane.threads)
	w.audit.begin(c, w.random)
	w.offerProbe(c)
	w.writable(c.id)
}

func (w *worker) written(c *conn) bool { return c.part == w.request.parts }

func (w *worker) writable(id int) {
	c := &w.conns[id]
	for budget := writePerTurn; c.assigned && !w.written(c) && c.writeErr == nil; {
		frame, block := w.request.part(c.part, c.nonce, c.serial)
		length := len(frame) + len(block)
		if w.probe.conn == c && c.part == w.request.blocks-1 {
			if block = block[:len(block)-1]; c.offset == length-1 {
				w.holdProbe()
				return
			}
		}
		frame, block = frame[min(c.offset, len(frame)):], block[max(c.offset-len(frame), 0):]
		n := 0
		if budget > 0 {
			// After an error the connection's end is reported next, behind any reply that explains it.
			n, c.writeErr = w.net.write(id, frame, block)
		}
		if n == 0 {
			if c.writeErr == nil {
				w.net.awaitRoom(id)
			}
			return
		}
		if !c.sent {
			c.sent = true
			w.tally.Sent++
		}
		if n > len(frame) {
			w.audit.wrote(c, block[:n-len(frame)])
		}
		budget -= n
		if c.offset += n; c.offset == length {
			c.part, c.offset = c.part+1, 0
		}
	}
}

func (w *worker) connected(id int) {
	w.tick()
	if c := &w.conns[id]; c.assigned {
		w.send(c)
	} else {
		w.move(c, &w.free)
	}
}

func (w *worker) received(id int, data []byte) {
	c := &w.conns[id]
	if !c.assigned {
		w.receivedWhileIdle(c, data)
		return
	}
	for {
		event, piece, rest, err := c.parser.Next(data)
		data = rest
		switch {
		case err != nil:
			w.abort(c, result.Protocol, err)
		case event == http1.Body:
			w.audit.read(c, piece)
			w.cfg.Reply.read(c, piece)
			c.bodyBytes += int64(len(piece))
			continue
		case event == http1.HeadDone:
			continue
		case event == http1.Done && len(rest) > 0:
			w.abort(c, result.Protocol, errStrayBytes)
		case event == http1.Done:
			w.complete(c)
		}
		return
	}
}

// receivedWhileIdle charges stray bytes to the next request, which would have
// read them as its reply. A 408 only announces that an idle connection closes.
func (w *worker) receivedWhileIdle(c *conn, data []byte) {
	if bytes.HasPrefix(data[min(len(data), len("HTTP/1.1")):], []byte(" 408")) {
		w.closed(c.id, io.EOF)
		return
	}
	w.net.hangUp(c.id)
	c.stray = true
}

func (w *worker) unwanted(id int) int64 {
	if c := &w.conns[id]; c.assigned && !w.audit.readsBody(c) && !w.cfg.Reply.readsBody(c) {
		return c.parser.Opaque()
	}
	return 0
}

func (w *worker) discarded(id, n int) {
	w.conns[id].parser.Skip(n)
	w.conns[id].bodyBytes += int64(n)
	w.received(id, nil)
}

func (w *worker) closed(id int, err error) {
	c := &w.conns[id]
	if c.queue == &w.dialing {
		w.dialFailed(c, err)
		return
	}
	orderly := errors.Is(err, io.EOF)
	if c.assigned && orderly && c.parser.EndsAtClose() {
		w.complete(c)
		return
	}
	w.tally.Reconnects++
	switch {
	case !c.assigned && c.served:
		w.replace(c)
	case !c.assigned:
		w.drop(c)
	case c.parser.Begun():
		w.abort(c, result.Truncated, err)
	case !c.resent && (!c.sent && c.writeErr != nil || orderly && c.served && w.request.length == 0 && w.net.undelivered(id)):
		// The server closed an idle connection just as the request left, and never had it.
		c.exchange = exchange{assigned: true, resent: true, sent: c.sent, due: c.due}
		w.net.hangUp(id)
		w.dial(c)
	case !w.written(c) && w.request.length > 0:
		w.abort(c, result.Write, cmp.Or(c.writeErr, err))
	default:
		w.abort(c, result.Reset, err)
	}
}

func (w *worker) dialFailed(c *conn, err error) {
	for _, own := range []error{syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM} {
		if errors.Is(err, own) {
			w.fault = fmt.Errorf("the generator cannot open a connection: %w", err)
			w.drop(c)
			return
		}
	}
	if w.tally.explain(string(result.Connect), err.Error); c.assigned {
		w.fail(c, result.Connect, err)
	}
	w.drop(c)
}

// expire gives up on what was already overdue at the given instant.
func (w *worker) expire(at time.Duration) {
	for w.dialing.expiry(w.dialTimeout()) <= at {
		w.dialFailed(w.dialing.head, errDialTimeout)
	}
	for w.busy.expiry(w.cfg.Timeout) <= at {
		c := w.busy.head
		w.tally.latency.RecordAtLeast(c.since + w.cfg.Timeout - c.due)
		w.tally.service.RecordAtLeast(w.cfg.Timeout)
		w.tally.fail(result.Timeout, 1)
		w.tally.explain(string(result.Timeout), func() string { return fmt.Sprintf("no complete reply within %v", w.cfg.Timeout) })
		w.release(c)
		w.replace(c)
	}
}

// complete judges a reply that has arrived whole.
func (w *worker) complete(c *conn) {
	w.tick()
	head, whole := &c.parser.Head, w.written(c)
	w.tally.statuses[head.Status]++
	if head.HTTP10 {
		w.tally.HTTP10++
	}
	if class := w.judge(c); class != "" {
		w.tally.fail(class, 1)
	} else {
		w.succeed(c)
	}
	w.release(c)
	if c.served = true; head.Close {
		w.tally.Reconnects++
	}
	if head.Close || !whole {
		w.replace(c)
	} else {
		w.move(c, &w.free)
	}
}

func (w *worker) succeed(c *conn) {
	w.tally.OK++
	w.tally.BytesIn += c.bodyBytes
	w.tally.BytesOut += w.request.length
	// A probe's delay is the generator's own doing.
	if !c.probed {
		w.tally.latency.Record(w.now - c.due)
		w.tally.service.Record(w.now - c.since)
	}
}

package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// request is a request from when it gets a connection until its outcome. It is the
// protocol.Stream that a session reports to, and is reused for a later request.
type request struct {
	audit.Check
	worker *worker
	conn   *conn
	// place is in a queue of its connection, or among the spare requests. Timer is
	// among the requests in flight, since the instant at which it was begun.
	place, timer entry[request]
	due          time.Duration
	// index is its place in the schedule, which decides its entry, its own path if it has one, and its delay.
	index int64
	entry *entryPlan
	path  *Path
	nonce uint64
	head  protocol.Head
	// sent says that some of it was written, and whole that all was.
	sent, whole    bool
	resent, probed bool
}

func (r *request) init(w *worker) *request {
	r.worker, r.place.item, r.timer.item = w, r, r
	return r
}

// unusedRequest returns c's own request or, for a further stream, a spare one.
func (w *worker) unusedRequest(c *conn) *request {
	switch {
	case c.own.place.queue == nil:
		return &c.own
	case w.spare.tail != nil:
		return w.spare.tail.item
	}
	return new(request).init(w)
}

// assign gives c the request that fell due at the given instant, and reports whether that took a system call.
func (w *worker) assign(c *conn, index int64, due time.Duration) (called bool) {
	r := w.unusedRequest(c)
	r.conn, r.index, r.due, r.sent, r.resent = c, index, due, false, false
	r.entry, r.path = w.pick(index)
	c.waiting.push(&r.place, 0)
	w.pending++
	if w.schedule.Closed {
		r.due = w.now
	} else {
		if c.since > due {
			w.tally.Waited++
		}
		w.tally.lag.Record(w.now - max(due, c.since))
	}
	switch {
	case c.idleErr != nil:
		failAll(&c.waiting, result.Protocol, c.idleErr)
		c.idleErr = nil
		w.replace(c)
	case c.queue == &w.down:
		w.dial(c)
	case w.streams > 1:
		w.beginWaiting(c)
		if w.hasRoom(c) {
			w.free.push(&c.entry, c.since)
			if !c.unwritten {
				c.unwritten, w.unwritten = true, append(w.unwritten, c)
			}
			return false
		}
		fallthrough
	default:
		w.advance(c)
	}
	return true
}

// begin hands r to its connection's session, and starts its timeout.
func (r *request) begin() {
	w := r.worker
	r.conn.active.push(&r.place, 0)
	w.inFlight.push(&r.timer, w.now)
	if w.proves {
		r.nonce = w.random.Uint64()
	}
	if w.delays != nil {
		r.nonce = delay.Nonce(schedule.Draw(w.cfg.Schedule.Seed, r.index), r.nonce)
	}
	r.Begin(&r.entry.auditor, w.serial, r.nonce)
	if r.path != nil {
		r.ExpectLength(r.path.Length)
	}
	r.head.Status, r.whole = 0, false
	r.conn.requestsLeft--
	r.conn.session.Begin(r)
	r.probed = w.offerProbe(r)
	w.serial += uint64(w.lane.Threads)
}

func (r *request) Entry() (index int, path string) {
	if r.path != nil {
		path = r.path.Target
	}
	return r.entry.index, path
}

func (r *request) Nonce() uint64 { return r.nonce }
func (r *request) Last() bool    { return r.conn.requestsLeft == 0 }
func (r *request) Skipped(n int) { r.BytesIn += int64(n) }

func (r *request) Head(head protocol.Head) {
	r.head = head
	if tell := r.worker.cfg.OnHead; tell != nil {
		tell(head.Status)
	}
}

func (r *request) Unsent() []byte {
	body := r.Check.Unsent()
	if r.worker.probe.request == r {
		return body[:min(int64(len(body)), r.entry.bodyLength-1-r.BytesOut)]
	}
	return body
}

func (r *request) Sent(n int, whole bool) {
	w := r.worker
	if !r.sent {
		r.entry.outcomes.Sent++
	}
	r.sent, r.whole, r.conn.writing = true, whole, r
	r.Check.Sent(n)
	if w.probe.request == r && r.BytesOut == r.entry.bodyLength-1 {
		w.holdProbe()
	}
}

func (r *request) End(err error) {
	if err != nil {
		r.endWith(err)
		return
	}
	w, outcomes := r.worker, r.entry.outcomes
	w.tick()
	w.justTimed, r.conn.served = true, true
	outcomes.statuses[r.head.Status]++
	if r.head.HTTP10 {
		outcomes.HTTP10++
	}
	if class := r.judge(); class != "" {
		r.countFailure(class, 0)
	} else {
		r.countSuccess()
	}
	r.release()
}

func (r *request) countSuccess() {
	w, outcomes := r.worker, r.entry.outcomes
	outcomes.OK++
	outcomes.BytesIn += r.BytesIn
	outcomes.BytesOut += r.BytesOut
	if r.head.Generation > 0 {
		w.tally.noteGeneration(r.head.Generation, w.now-w.start)
	}
	if r.probed {
		return // its delay is the generator's own doing
	}
	outcomes.latency.Record(w.now - r.due)
	w.tally.service.Record(w.now - r.timer.since)
	if w.delays != nil {
		outcomes.added.Record(w.now - r.due - w.delays.Of(r.nonce))
	}
}

// endWith deals with a stream that the server ended otherwise than with a reply to judge.
func (r *request) endWith(err error) {
	outcomes, begun := r.entry.outcomes, r.head.Status != 0
	switch call, isCall := errors.AsType[protocol.CallError](err); {
	case isCall:
		r.conn.served = true
		outcomes.statuses[r.head.Status]++
		count(&outcomes.GRPCStatuses, call.Status, 1)
		r.countFailure(result.Status, call.Status)
		r.worker.tally.explain(string(result.Status), err.Error)
		r.release()
	case errors.Is(err, protocol.ErrMalformed):
		r.fail(result.Protocol, err.Error)
	case errors.Is(err, protocol.ErrUnprocessed) && !begun:
		r.sendAgain()
	case errors.Is(err, protocol.ErrRefused) && !begun:
		outcomes.RefusedStreams++
		if r.resent {
			r.fail(result.Refused, err.Error)
		} else {
			r.resent = true
			r.sendAgain()
		}
	default:
		r.interrupt(err, begun, false, nil)
	}
}

// sendAgain keeps the request's scheduled instant.
func (r *request) sendAgain() {
	r.leaveFlight()
	r.conn.waiting.push(&r.place, 0)
}

// judge returns the class of a complete reply, or "" if it is ok.
func (r *request) judge() result.Class {
	w := r.worker
	if status, expected := r.head.Status, r.entry.auditor.Expect.Status; status != expected && (expected != 0 || status/100 != 2) {
		w.tally.explain(string(result.Status), func() string { return fmt.Sprintf("status %d", status) })
		if w.mix != nil {
			count(&r.entry.outcomes.Unexpected, status, 1)
		}
		return result.Status
	}
	if r.head.Encoded && r.entry.auditor.Plain {
		r.noteBreach(result.Compressed, "", "compressed without being asked")
	}
	if !r.whole {
		return r.noteBreach(result.EarlySuccess, result.Write, "before the whole request was sent")
	}
	if breach, text := r.Breach(r.head); breach != "" {
		return r.noteBreach(breach, result.Mismatch, text)
	}
	return ""
}

// noteBreach counts a breach, and returns the class that it puts the request in.
func (r *request) noteBreach(breach result.Breach, class result.Class, text string) result.Class {
	tally := &r.worker.tally
	count(&r.entry.outcomes.Breaches, breach, 1)
	describe := func() string {
		if r.worker.cfg.Protocol == catalog.WebSocket {
			return fmt.Sprintf("a message of %d bytes, %s", r.BytesIn, text)
		}
		return fmt.Sprintf("status %d with %d bytes of body, %s", r.head.Status, r.BytesIn, text)
	}
	tally.explain(string(breach), describe)
	if class != "" {
		tally.explain(string(class), describe)
	}
	return class
}

// interrupt deals with a request whose stream or connection ended before its reply did.
// One that the server missed goes out again, once. Any other counts in races too, unless that is nil.
func (r *request) interrupt(cause error, replyBegun, missed bool, races *int64) {
	switch {
	case replyBegun:
		r.fail(result.Truncated, cause.Error)
		return
	case missed && !r.resent:
		r.resent = true
		r.sendAgain()
		return
	case races != nil:
		*races++
	}
	if !r.whole && r.entry.bodyLength > 0 {
		r.fail(result.Write, cmp.Or(r.conn.writeErr, cause).Error)
	} else {
		r.fail(result.Reset, cause.Error)
	}
}

// timeOut gives up on r alone. Its session says whether the connection can go on.
func (r *request) timeOut() {
	w, timeout := r.worker, r.worker.cfg.Timeout
	waited := r.timer.since + timeout - r.due
	r.entry.outcomes.latency.RecordAtLeast(waited)
	if w.delays != nil {
		r.entry.outcomes.added.RecordAtLeast(waited - w.delays.Of(r.nonce))
	}
	w.tally.service.RecordAtLeast(timeout)
	r.conn.session.Cancel(r)
	r.fail(result.Timeout, func() string { return fmt.Sprintf("no complete reply within %v", timeout) })
	w.advance(r.conn)
}

func (r *request) fail(class result.Class, message func() string) {
	r.countFailure(class, 0)
	r.worker.tally.explain(string(class), message)
	r.release()
}

// countFailure also notes when the request fell due, if that was in an earlier window. A callStatus of 0 is none.
func (r *request) countFailure(class result.Class, callStatus int) {
	w, outcomes := r.worker, r.entry.outcomes
	outcomes.fail(class, 1)
	due := int((r.due - w.start) / result.WindowLength)
	if due >= w.window {
		return
	}
	if outcomes.dueEarlier == nil {
		outcomes.dueEarlier = map[int]result.Counts{}
	}
	earlier := outcomes.dueEarlier[due]
	count(&earlier.Failed, class, 1)
	switch {
	case callStatus != 0:
		count(&earlier.GRPCStatuses, callStatus, 1)
	case class == result.Status && w.mix != nil:
		count(&earlier.Unexpected, r.head.Status, 1)
	case class == result.Status:
		count(&earlier.Statuses, r.head.Status, 1)
	}
	outcomes.dueEarlier[due] = earlier
}

func failAll(q *queue[request], class result.Class, cause error) {
	for q.head != nil {
		q.head.item.fail(class, cause.Error)
	}
}

// release follows a request's outcome.
func (r *request) release() {
	r.worker.pending--
	r.leaveFlight()
	if r == &r.conn.own {
		r.place.leave()
	} else {
		r.worker.spare.push(&r.place, 0)
	}
}

func (r *request) leaveFlight() {
	r.timer.leave()
	if w := r.worker; w.probe.request == r {
		w.probe = probe{next: w.probe.next}
	}
}

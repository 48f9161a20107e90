package engine

import (
	"cmp"
	"crypto/rand"
	mathrand "math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// warmingRequests keeps a paced warm-up from overloading a slow server before it is measured.
	warmingRequests = 64
	// redialPause keeps a closed loop from spinning on a server that is down.
	redialPause = 100 * time.Millisecond
	// burst is the most writes, and burstRequests the most requests, before the worker looks for replies again.
	burst, burstRequests = 16, 256
	never                = schedule.Never
)

// worker runs one lane of a load on one thread. It decides everything. Its network
// moves bytes and tells the time, and a session for each connection speaks the protocol.
type worker struct {
	cfg      *Config
	lane     schedule.Lane
	net      network.Network
	protocol protocol.Protocol
	// A protocol has either a transport, which is also the network, or newSession.
	transport  protocol.Transport
	newSession func() protocol.Client
	streams    int
	plan
	stop *atomic.Bool
	// fault is a failure of this machine, which must not be counted against the server.
	fault error

	conns               []conn
	down, dialing, free queue[conn] // free ones have a free stream
	inFlight, spare     queue[request]
	// established counts the connections that have offered a stream and are still open, and lastOpen is when it last fell.
	established int
	lastOpen    time.Duration
	// idleLimit is the age at which the server last closed an idle connection, or 0.
	idleLimit time.Duration
	// reached says that some connection has ever been established.
	reached bool
	// unwritten holds the connections whose latest requests wait for others to share a write with.
	unwritten []*conn
	random    *mathrand.ChaCha8
	serial    uint64
	probe     probe

	now time.Duration
	// justTimed says that no read, write or close has followed the end of the latest reply.
	justTimed bool
	warming   bool
	phase
	tally tally
}

// phase is a worker's progress through one schedule. Instants are on the network's clock.
type phase struct {
	schedule   result.Schedule
	start, end time.Duration
	// due is the next request to fall due, and unsent the next to send. The backlog lies between them.
	due, unsent schedule.Cursor
	backlog     int64
	// quota is what is left of the requests that are still to get a connection.
	quota int64
	// looped counts the requests of a closed loop so far.
	looped int64
	// pending counts the requests that have a connection and no outcome yet.
	pending   int
	window    int
	windowEnd time.Duration
	emit      func(result.Window)
}

var betweenPhases = phase{windowEnd: never, due: schedule.Cursor{At: never}}

func newWorker(cfg *Config, l schedule.Lane, proto protocol.Protocol, p plan, stop *atomic.Bool) *worker {
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // never fails
	w := &worker{
		cfg: cfg, lane: l, protocol: proto, streams: max(cfg.Streams, 1), stop: stop,
		conns: make([]conn, l.Share(l.Connections)), random: mathrand.NewChaCha8(seed), serial: uint64(l.Thread), phase: betweenPhases,
	}
	w.adopt(p)
	if proto.NewClients != nil {
		w.newSession = proto.NewClients(w.requests, w.proves)
	}
	w.tally.messages = map[string]string{}
	for id := range w.conns {
		c := &w.conns[id]
		c.id, c.item = id, c
		w.down.push(&c.entry, 0)
		c.own.init(w)
	}
	return w
}

func (w *worker) open() {
	if w.protocol.NewTransport == nil {
		w.net, w.fault = w.cfg.Open(w.lane, w)
	} else if w.transport, w.fault = w.protocol.NewTransport(w.requests, w.proves, w.cfg.Options, w.lane, w); w.fault == nil {
		w.net = w.transport
	}
	w.connect()
}

func (w *worker) close() {
	if w.net == nil {
		return
	}
	for id := range w.conns {
		if c := &w.conns[id]; w.cfg.RequestsPerConnection > 0 && c.established && c.idleErr == nil {
			w.retire(c)
		}
	}
	w.net.Close()
}

func (w *worker) stopped() bool { return w.fault != nil || w.stop.Load() }

// warmUp plays the warm-up, and opens again the connections that it cost.
func (w *worker) warmUp(start time.Duration, emit func(result.Window)) {
	w.warming = true
	w.play(w.cfg.Warmup, start, emit)
	w.warming = false
	w.connect()
}

func (w *worker) measure(start time.Duration, emit func(result.Window)) {
	w.tally.bytesRead, w.tally.generations = 0, nil
	w.play(w.cfg.Schedule, start, emit)
}

// play runs a schedule from start, and passes on each window as it ends.
func (w *worker) play(s result.Schedule, start time.Duration, emit func(result.Window)) {
	w.phase = phase{schedule: s, start: start, end: start + s.Duration, quota: 1 << 62, windowEnd: start, window: -1, emit: emit}
	w.due.At = never
	if !s.Closed {
		w.due = schedule.NewCursor(s, w.lane)
		w.unsent, w.quota = w.due, w.lane.Requests(schedule.Total(s))
	}
	if s.Requests > 0 {
		w.quota = w.lane.Requests(s.Requests)
	}
	if s.Duration == 0 {
		w.end = never
	}
	w.nextWindow()
	w.probe.next = start
	w.tick()
	for !w.stopped() && !w.finished() {
		w.step(w.nextWake())
		w.tick()
	}
	left := result.Unfinished
	if !w.stopped() && w.unreachable() {
		left = result.Connect
	}
	for w.mix != nil && w.backlog > 0 {
		w.giveUpUnsent(left)
	}
	w.tally.fail(left, w.backlog)
	for id := range w.conns {
		if c := &w.conns[id]; !c.idle() {
			for !c.idle() {
				r := cmp.Or(c.waiting.head, c.active.head).item
				r.entry.outcomes.fail(left, 1)
				r.release()
			}
			w.drop(c)
		}
	}
	emit(w.tally.take(w.window, true))
	w.phase = betweenPhases
}

// step waits until wake at the latest, and acts on all that has happened.
func (w *worker) step(wake time.Duration) {
	polled := w.now
	w.justTimed = false
	if err := w.net.Wait(wake - w.now); err != nil {
		w.fault = err
		return
	}
	for {
		// A reply that has just ended has read the clock.
		if !w.justTimed {
			w.tick()
		}
		w.dispatch()
		w.justTimed = false
		if !w.net.Deliver() {
			break
		}
	}
	// Only what was overdue before the wait expires: if this thread was held
	// up since, the reply may have come in time and be unread.
	w.expireDials(polled)
	for w.inFlight.expiry(w.cfg.Timeout) <= polled {
		w.inFlight.head.item.timeOut()
	}
	w.releaseProbe()
}

// tick reads the clock, and ends the windows that it has passed.
func (w *worker) tick() {
	for w.now = w.net.Now(); w.now >= w.windowEnd; w.nextWindow() {
		w.admit(w.windowEnd - 1)
		w.emit(w.tally.take(w.window, false))
	}
	w.admit(w.now)
}

func (w *worker) nextWindow() {
	w.window++
	w.windowEnd += result.WindowLength
	if w.windowEnd > w.end {
		w.windowEnd = never
	}
}

// admit moves what has fallen due into the backlog.
func (w *worker) admit(until time.Duration) {
	for ; w.start+w.due.At <= until; w.due.Advance() {
		w.outcomesOf(w.due.Index()).Scheduled++
		w.backlog++
	}
}

// nextDue returns when the next request to send is or was due, or never.
func (w *worker) nextDue() time.Duration {
	switch {
	case w.schedule.Closed && w.quota > 0 && w.now < w.end:
		return max(w.now, w.start)
	case w.backlog == 0:
		return w.start + w.due.At
	case w.now >= w.end && w.now-w.start-w.unsent.At > w.cfg.Timeout/2:
		// After the end, only requests that are briefly late still go out.
		return never
	}
	return w.start + w.unsent.At
}

// nextConn returns the connection for the next request, and from when it may be used.
func (w *worker) nextConn() (*entry[conn], time.Duration) {
	switch {
	case w.warming && !w.schedule.Closed && w.pending >= warmingRequests:
		return nil, never
	case w.free.head != nil:
		return w.free.head, 0
	case w.schedule.Closed:
		return w.down.head, w.down.expiry(redialPause)
	}
	return w.down.head, w.down.expiry(0)
}

// dispatch sheds what is past its deadline, and gives due requests to connections. It follows a tick.
func (w *worker) dispatch() {
	stale := false // whether there has been work since the clock was read
	for ; w.shedTime() <= w.now; stale = true {
		w.giveUpUnsent(result.Shed)
	}
	for writes, requests := 0, 0; writes+len(w.unwritten) < burst && requests < burstRequests; requests++ {
		due := w.nextDue()
		c, usable := w.nextConn()
		if max(due, usable) > w.now {
			break
		}
		index := w.takeNext()
		if stale {
			w.tick()
		}
		if stale = w.assign(c.item, index, due); stale {
			writes++
		}
	}
	for _, c := range w.unwritten {
		if c.unwritten {
			w.write(c)
		}
	}
	w.unwritten = w.unwritten[:0]
}

// takeNext returns the index in the schedule of the next request to send, and moves on.
func (w *worker) takeNext() (index int64) {
	w.quota--
	if w.schedule.Closed {
		index = w.looped*int64(w.lane.Threads) + int64(w.lane.Thread)
		w.looped++
		w.outcomesOf(index).Scheduled++
		return index
	}
	index = w.unsent.Index()
	w.backlog--
	w.unsent.Advance()
	return index
}

// giveUpUnsent fails the oldest request of the backlog.
func (w *worker) giveUpUnsent(class result.Class) { w.outcomesOf(w.takeNext()).fail(class, 1) }

func (w *worker) shedTime() time.Duration {
	if w.backlog == 0 || w.cfg.Deadline == 0 {
		return never
	}
	return w.start + w.unsent.At + w.cfg.Deadline + 1
}

// nextWake leaves shedding out: it can wait for the next reply or window.
func (w *worker) nextWake() time.Duration {
	_, usable := w.nextConn()
	end := w.end
	if w.now >= end {
		end += w.cfg.Timeout
	}
	return min(max(w.nextDue(), usable), w.windowEnd, end, w.now+result.WindowLength,
		w.inFlight.expiry(w.cfg.Timeout), w.dialDeadline(), w.probe.releaseTime())
}

func (w *worker) finished() bool {
	if w.now >= w.end+w.cfg.Timeout {
		return w.inFlight.expiry(w.cfg.Timeout) > w.end+w.cfg.Timeout
	}
	return w.pending == 0 && (w.now >= w.end || w.schedule.Closed && w.quota == 0) && w.nextDue() >= never
}

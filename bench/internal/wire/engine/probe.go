package engine

import "time"

const (
	probeHold = 50 * time.Millisecond
	// Probes come from one to three times probeGap apart.
	probeGap = time.Second
)

// probe is the request, at most one per worker, whose last byte of body is held
// back. A server that has not read the body gives itself away by answering.
type probe struct {
	request *request
	// until is when the byte is let go; 0 until the rest is written.
	until time.Duration
	next  time.Duration
}

func (p *probe) releaseTime() time.Duration {
	if p.until == 0 {
		return never
	}
	return p.until
}

// offerProbe makes r a probe if one is due and no other request would have to wait for it.
func (w *worker) offerProbe(r *request) bool {
	if r.entry.bodyLength == 0 || r.entry.auditor.Audit == nil || w.probe.request != nil || w.now < w.probe.next {
		return false
	}
	anotherFree := w.free.length > 1 || w.free.length == 1 && r.conn.queue != &w.free || w.hasRoom(r.conn)
	if first := w.serial == uint64(w.lane.Thread); first || w.backlog == 0 && anotherFree {
		w.probe = probe{request: r, next: w.now + probeGap + time.Duration(w.random.Uint64()%uint64(2*probeGap))}
	}
	return w.probe.request == r
}

func (w *worker) holdProbe() {
	if w.probe.until == 0 {
		w.tally.Probes++
		w.probe.until = w.net.Now() + min(probeHold, w.cfg.Timeout/4)
	}
}

func (w *worker) releaseProbe() {
	r := w.probe.request
	if w.probe.releaseTime() <= w.now {
		w.probe = probe{next: w.probe.next}
		w.write(r.conn)
	}
}

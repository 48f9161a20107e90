package engine

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// parallelDials keeps the opening connections within a small listen backlog.
	parallelDials = 64
	// minDialTimeout lets a lost SYN be sent again, and a handshake queue behind others.
	minDialTimeout = 3 * time.Second
	// minSilence is the least time for a handshake with a server that has finished none.
	minSilence = 500 * time.Millisecond
)

// connect opens the connections that are down. Those that fail stay down, to be tried when a request needs one.
func (w *worker) connect() {
	for next := 0; !w.stopped(); {
		w.tick()
		for ; next < len(w.conns) && w.dialing.length < parallelDials; next++ {
			if c := &w.conns[next]; c.queue == &w.down {
				w.dial(c)
			}
		}
		if w.dialing.length == 0 {
			return
		}
		if w.dialDeadline() <= w.now {
			next = len(w.conns) // the server takes no more, and each further try would wait as long
		}
		w.step(min(w.dialDeadline(), w.now+result.WindowLength))
	}
}

func (w *worker) dial(c *conn) {
	w.dialing.push(&c.entry, w.now)
	c.session, c.served, c.writeErr, c.writing, c.lastWritten = nil, false, nil, nil, nil
	c.dialed, c.requestsLeft = w.now, cmp.Or(w.cfg.RequestsPerConnection, -1)
	if err := w.net.Dial(c.id); err != nil {
		w.dialFailed(c, err)
	}
}

func (w *worker) Secured(id int, h result.Handshake) error {
	w.tally.handshakes, w.conns[id].resumed = appendDistinct(w.tally.handshakes, h), h.Resumed
	if w.protocol.ALPN == http2ALPN && h.ALPN != http2ALPN {
		return fmt.Errorf("%w: its TLS handshake chose %s, and not h2", protocol.ErrFallback, cmp.Or(h.ALPN, "no protocol by ALPN"))
	}
	return nil
}

func (w *worker) Connected(id int) {
	w.tick()
	c := &w.conns[id]
	if w.transport != nil {
		c.session = w.transport.Session(id)
	} else {
		c.session = w.newSession()
	}
	w.advance(c)
}

// establish notes a connection that offers its first stream. Those that open between two phases are in no window.
func (w *worker) establish(c *conn) {
	w.tick()
	c.established = true
	w.established, w.reached = w.established+1, true
	if agreed := c.session.Agreed(); agreed != (result.Session{}) {
		w.tally.sessions = appendDistinct(w.tally.sessions, agreed)
	}
	if w.emit == nil {
		return
	}
	w.tally.Connects++
	w.tally.connect.Record(w.now - c.dialed)
	if c.resumed {
		w.tally.Resumed++
	}
}

// awaited names what a connection that is being opened waits for.
func (w *worker) awaited(c *conn) string {
	switch {
	case c.session == nil:
		return w.net.Awaited(c.id)
	case w.protocol.Greeting != "" && c.session.Agreed() == (result.Session{}):
		return w.protocol.Greeting
	}
	return "the wait for the server to allow a stream"
}

// dialDeadline returns when the oldest dial is given up.
func (w *worker) dialDeadline() time.Duration {
	if w.dialing.head != nil && w.established == 0 && w.awaited(w.dialing.head.item) != network.Connecting {
		return w.dialing.expiry(max(w.cfg.Timeout, minSilence))
	}
	return w.dialing.expiry(max(w.cfg.Timeout, minDialTimeout))
}

func (w *worker) lateDial() error {
	return fmt.Errorf("%s did not finish in time", w.awaited(w.dialing.head.item))
}

// unreachable reports whether no connection has been open for as long as a request may take.
func (w *worker) unreachable() bool {
	if w.established > 0 || w.now < w.lastOpen+w.cfg.Timeout || w.dialing.head == nil {
		return false
	}
	w.tally.explain(string(result.Connect), func() string { return w.lateDial().Error() })
	return true
}

// expireDials gives up the dials that were overdue at an instant, and the requests that have waited in vain for any connection.
func (w *worker) expireDials(at time.Duration) {
	for w.backlog > 0 && w.established == 0 && w.start+w.unsent.At+w.cfg.Timeout <= at && w.unreachable() {
		w.giveUpUnsent(result.Connect)
	}
	// A closed loop by count would otherwise go through all its requests at the pace of its dials.
	if w.schedule.Requests > 0 && !w.reached && at >= w.start+max(w.cfg.Timeout, minDialTimeout) {
		w.tally.Scheduled += w.quota
		w.tally.fail(result.Connect, w.quota)
		w.quota = 0
	}
	for w.dialDeadline() <= at {
		w.dialFailed(w.dialing.head.item, w.lateDial())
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
	if errors.Is(err, protocol.ErrFallback) {
		w.tally.sessions = appendDistinct(w.tally.sessions, result.Session{Protocol: catalog.HTTP1})
	}
	w.tally.explain(string(result.Connect), err.Error)
	failAll(&c.waiting, result.Connect, err)
}

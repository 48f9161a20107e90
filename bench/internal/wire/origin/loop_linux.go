package origin

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/secure"
)

const (
	stopCheck = 20 * time.Millisecond
	// readsPerTurn keeps one upload from starving the other connections.
	readsPerTurn = 8
	// maxUnsent bounds what a client that pipelines and never reads can pile up.
	maxUnsent = 256
	// listening is the generation of a listener, whose ID is its place in loop.origins.
	listening = 1
	// ringing is that of the bell, which says that an origin is to stop or resume.
	ringing = 2
)

// loop is one thread's share of the pool.
type loop struct {
	pool    *Pool
	origins []*origin
	prover  proof.Prover
	poller  *poll.Poller
	conns   []*conn // by descriptor
	timers  timers
	input   []byte
	output  []byte
	plain   [secure.RecordSize]byte
}

type conn struct {
	fd int
	client
	session protocol.Server
	// tls is nil for plain text.
	tls         *secure.Conn
	established bool
	unsent      [][]byte
	// held waits for the origin's delay, and the next output will until nextDue, unless that is 0.
	held    []heldReply
	nextDue time.Duration
	closing bool // close once all is sent
}

func (c *conn) finished() bool { return c.closing && len(c.unsent)+len(c.held) == 0 }

func (l *loop) run() (err error) {
	if l.poller, err = poll.Open(256); err != nil {
		return err
	}
	defer l.close()
	bell, err := l.poller.NewBell(ringing)
	if err != nil {
		return err
	}
	for i, o := range l.origins {
		o.bell.Store(bell)
		if err := l.poller.Add(o.fd, i, listening); err != nil {
			return err
		}
	}
	for !l.pool.stop.Load() {
		// Between two waits no event is left that could be of a socket which this closes.
		if err := l.stopAndResume(); err != nil {
			return err
		}
		events, err := l.poller.Wait(l.untilDue())
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := l.handle(event); err != nil {
				return err
			}
		}
		l.releaseDue()
	}
	return nil
}

func (l *loop) handle(event poll.Event) error {
	switch event.Generation() {
	case listening:
		return l.accept(l.origins[event.ID()])
	case ringing:
	default:
		if c := l.conns[event.ID()]; c != nil && !l.serve(c, event) {
			l.drop(c)
		}
	}
	return nil
}

func (l *loop) drop(c *conn) {
	c.close()
	l.conns[c.fd] = nil
}

func (l *loop) close() {
	for _, c := range l.conns {
		if c != nil {
			c.close()
		}
	}
	l.poller.Close()
}

func (c *conn) close() {
	if c.tls != nil {
		c.tls.Abandon()
	}
	poll.Close(c.fd)
}

func (l *loop) accept(o *origin) error {
	for {
		fd, err := poll.Accept(o.fd)
		switch {
		case poll.WouldBlock(err):
			return nil
		case errors.Is(err, syscall.ECONNABORTED):
			continue
		case err != nil:
			// Running on, out of descriptors, would look like a slow target.
			return fmt.Errorf("origin cannot accept: %w", err)
		}
		if fd >= len(l.conns) {
			l.conns = append(l.conns, make([]*conn, fd+1-len(l.conns))...)
		}
		c := &conn{fd: fd, client: client{origin: o}}
		if l.pool.tls != nil {
			c.tls = secure.New(tls.Server, l.pool.tls)
		}
		c.session = l.pool.protocol.NewServer(func(r protocol.Incoming) protocol.Answer { return l.answer(c, r) })
		l.conns[fd] = c
		if err := l.poller.Add(fd, fd, 0); err != nil {
			return err
		}
	}
}

// serve handles one event, and reports whether the connection stays open.
func (l *loop) serve(c *conn, event poll.Event) bool {
	if event.Readable() && !l.read(c, event.Ended()) {
		return false
	}
	// Once what waited for room is written, the session may have more.
	if len(c.unsent) > 0 && (!c.flush() || !l.consume(c, nil)) {
		return false
	}
	return !c.finished()
}

func (l *loop) read(c *conn, ended bool) bool {
	for range readsPerTurn {
		n, err := poll.Recv(c.fd, l.input)
		if n == 0 {
			c.closing = c.closing || err == nil
			return err == nil || poll.WouldBlock(err)
		}
		if !l.receive(c, l.input[:n]) {
			return false
		}
		if n < len(l.input) && !ended {
			return true
		}
	}
	return l.poller.Again(c.fd, c.fd, 0) == nil
}

func (l *loop) receive(c *conn, data []byte) bool {
	if c.tls == nil {
		return l.consume(c, data)
	}
	var err error
	c.tls.Give(data)
	if !c.established {
		c.established, err = c.tls.Handshake()
	}
	for n := 1; n > 0 && err == nil && c.established; {
		if n, err = c.tls.Read(l.plain[:]); n > 0 && !l.consume(c, l.plain[:n]) {
			return false
		}
	}
	c.closing = c.closing || err != nil
	return c.sendCiphertext()
}

// consume feeds data to c's session, and sends what that has to say, as far as there is room.
func (l *loop) consume(c *conn, data []byte) bool {
	for !c.closing && (len(data) > 0 || len(c.unsent) == 0) {
		head, body, rest := c.session.Serve(data, l.output[:0])
		c.closing = c.session.Closing()
		if len(head) == 0 && len(data) == 0 {
			break
		}
		data = rest
		if len(head) == 0 {
			continue
		}
		l.output = head
		send := c.reply
		if c.nextDue > 0 || len(c.held) > 0 {
			send = c.hold
		}
		if !send(head, body) {
			return false
		}
	}
	return true
}

func (c *conn) reply(head, body []byte) bool {
	if c.tls == nil {
		return c.send(head, body)
	}
	_, headErr := c.tls.Write(head)
	_, err := c.tls.Write(body)
	if c.closing && len(c.held) == 0 {
		c.tls.CloseWrite()
	}
	return headErr == nil && err == nil && c.sendCiphertext()
}

func (c *conn) sendCiphertext() bool {
	out := c.tls.Output
	c.tls.Output = out[:0]
	return len(out) == 0 || c.send(out, nil)
}

// send writes what it can and keeps the rest. The head is copied, and the body must not change.
func (c *conn) send(head, body []byte) bool {
	n := 0
	if len(c.unsent) == 0 {
		var err error
		if n, err = poll.Send(c.fd, head, body); err != nil && !poll.WouldBlock(err) {
			return false
		}
	}
	if n < len(head) {
		c.unsent = append(c.unsent, slices.Clone(head[n:]))
	}
	body = body[max(n-len(head), 0):]
	if len(body) > 0 {
		c.unsent = append(c.unsent, body)
	}
	return len(c.unsent) <= maxUnsent
}

func (c *conn) flush() bool {
	for len(c.unsent) > 0 {
		n, err := poll.Send(c.fd, c.unsent[0], nil)
		if err != nil {
			return poll.WouldBlock(err)
		}
		c.unsent[0] = c.unsent[0][n:]
		if len(c.unsent[0]) == 0 {
			c.unsent = slices.Delete(c.unsent, 0, 1)
		}
	}
	return true
}

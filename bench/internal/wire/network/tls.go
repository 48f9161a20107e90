package network

import (
	"crypto/tls"
	"slices"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/secure"
)

// tlsNetwork puts TLS between a worker and a network that never blocks, so that it keeps that
// network's pacing. The arithmetic of a handshake takes as long as dozens of requests, so each
// step of one runs on another goroutine, and the worker stays on its schedule.
type tlsNetwork struct {
	carrier // of the ciphertext
	Handler // gets the plain text
	configs []*tls.Config
	conns   []*tlsConn
	in, out []byte

	// stepping counts the steps that are under way, and stepped gets each when it is done.
	stepping   int
	stepped    chan step
	goroutines sync.WaitGroup
}

type tlsConn struct {
	// Conn belongs to a step while one is under way.
	*secure.Conn
	id                    int
	stepping, established bool
	// held and closed are what the carrier has reported during a step.
	held      []byte
	closed    error
	wantsRoom bool
}

// step is the outcome of a part of a handshake.
type step struct {
	conn  *tlsConn
	ended bool
	err   error
}

func newTLSNetwork(configs []*tls.Config, open func(Handler) (carrier, error), h Handler) (_ Network, err error) {
	n := &tlsNetwork{
		Handler: h, configs: configs, conns: make([]*tlsConn, len(configs)), stepped: make(chan step, len(configs)),
		in: make([]byte, secure.RecordSize), out: make([]byte, secure.RecordSize),
	}
	if n.carrier, err = open(n); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *tlsNetwork) Connected(id int) {
	n.conns[id] = &tlsConn{Conn: secure.New(tls.Client, n.configs[id]), id: id}
	n.startStep(n.conns[id])
}

func (n *tlsNetwork) Awaited(id int) string {
	if n.conns[id] != nil {
		return "the TLS handshake"
	}
	return n.carrier.Awaited(id)
}

func (n *tlsNetwork) startStep(c *tlsConn) {
	c.Give(c.held)
	c.held, c.stepping = nil, true
	n.stepping++
	n.goroutines.Go(func() {
		ended, err := c.Handshake()
		n.stepped <- step{c, ended, err}
		n.wake()
	})
}

func (n *tlsNetwork) Deliver() bool {
	if n.stepping == 0 || len(n.stepped) == 0 {
		return n.carrier.Deliver()
	}
	n.finishStep(<-n.stepped)
	return true
}

func (n *tlsNetwork) finishStep(s step) {
	c := s.conn
	c.stepping = false
	n.stepping--
	if n.conns[c.id] != c {
		n.goroutines.Go(c.Abandon)
		return
	}
	_ = n.flush(c) // the connection's end is reported next
	if c.established = s.ended && s.err == nil; c.established {
		s.err = n.Secured(c.id, secure.Describe(c.State()))
	}
	switch {
	case s.err != nil:
		n.Handler.Closed(c.id, s.err)
	case c.established:
		n.Handler.Connected(c.id)
		n.decrypt(c, c.held)
		c.held = nil
	case len(c.held) > 0:
		n.startStep(c)
	}
	if c.closed != nil && n.conns[c.id] == c && !c.stepping {
		n.Handler.Closed(c.id, c.closed)
	}
}

// Closed waits for a step, whose outcome may explain the end.
func (n *tlsNetwork) Closed(id int, err error) {
	if c := n.conns[id]; c != nil && c.stepping {
		c.closed = err
		n.carrier.HangUp(id)
	} else {
		n.Handler.Closed(id, err)
	}
}

func (n *tlsNetwork) Received(id int, data []byte) {
	c := n.conns[id]
	if c.established {
		n.decrypt(c, data)
		return
	}
	c.held = append(c.held, data...)
	if !c.stepping {
		n.startStep(c)
	}
}

func (n *tlsNetwork) decrypt(c *tlsConn, data []byte) {
	for c.Give(data); n.conns[c.id] == c; {
		got, err := c.Read(n.in)
		if got > 0 {
			n.Handler.Received(c.id, n.in[:got])
		}
		switch {
		case n.conns[c.id] != c:
		case err != nil:
			n.Handler.Closed(c.id, err)
		case got == 0:
			_ = n.flush(c) // a read may call for an answer, such as a new key
			return
		}
	}
}

func (n *tlsNetwork) flush(c *tlsConn) error {
	if c.closed != nil {
		return c.closed
	}
	for len(c.Output) > 0 {
		written, err := n.carrier.Write(c.id, c.Output, nil)
		if err != nil {
			return err
		}
		if written == 0 {
			n.carrier.AwaitRoom(c.id)
			break
		}
		c.Output = slices.Delete(c.Output, 0, written)
	}
	return nil
}

func (n *tlsNetwork) Write(id int, first, second []byte) (int, error) {
	c := n.conns[id]
	if len(c.Output) > 0 {
		return 0, c.closed
	}
	length := copy(n.out, first)
	length += copy(n.out[length:], second)
	_, err := c.Write(n.out[:length])
	if err == nil {
		err = n.flush(c)
	}
	if err != nil {
		return 0, err
	}
	return length, nil
}

func (n *tlsNetwork) AwaitRoom(id int) {
	n.conns[id].wantsRoom = true
	n.carrier.AwaitRoom(id)
}

func (n *tlsNetwork) Writable(id int) {
	// A failed flush needs no handling: the connection's end is reported next.
	if c := n.conns[id]; !c.stepping && n.flush(c) == nil && c.wantsRoom {
		c.wantsRoom = false
		n.Handler.Writable(id)
	}
}

func (n *tlsNetwork) Undelivered(id int) bool {
	return n.conns[id].closed == nil && n.carrier.Undelivered(id)
}

// Unwanted returns 0, since every byte has to be decrypted.
func (*tlsNetwork) Unwanted(int) int64 { return 0 }

func (n *tlsNetwork) Shutdown(id int, goodbye []byte) {
	c := n.conns[id]
	n.conns[id] = nil
	_, _ = c.Write(goodbye) // it ends either way
	c.CloseWrite()
	n.carrier.Shutdown(id, c.Output)
}

func (n *tlsNetwork) HangUp(id int) {
	if c := n.conns[id]; c != nil && !c.established && !c.stepping {
		n.goroutines.Go(c.Abandon)
	}
	n.conns[id] = nil
	n.carrier.HangUp(id)
}

func (n *tlsNetwork) Close() {
	for id := range n.conns {
		n.HangUp(id)
	}
	for n.stepping > 0 {
		n.finishStep(<-n.stepped)
	}
	n.goroutines.Wait()
	n.carrier.Close()
}

package network

import (
	"crypto/tls"
	"iter"
	"net"
	"os"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// recordSize is the most that one TLS record holds.
const recordSize = 16 << 10

// tlsNetwork puts crypto/tls between a worker and a network that never blocks,
// so that TLS keeps that network's pacing. A handshake cannot be resumed after
// an error, so each runs as a coroutine that yields when it needs input.
type tlsNetwork struct {
	Network // carries the ciphertext
	Handler // gets the plain text
	config  *tls.Config
	conns   []*tlsConn
	in, out []byte
}

// tlsConn is one TLS connection, and the transport that crypto/tls sees under it.
type tlsConn struct {
	net.Conn // nil: only the methods below are ever called
	network  Network
	id       int
	tls      *tls.Conn
	input    []byte // ciphertext being delivered
	unsent   []byte // ciphertext for which there was no room
	// resume and abandon drive the handshake, and pause is how it waits. Resume is nil once it is over.
	resume    func() (struct{}, bool)
	abandon   func()
	pause     func(struct{}) bool
	err       error
	wantsRoom bool
}

func newTLSNetwork(config *tls.Config, open func([]route, Handler) (Network, error), routes []route, h Handler) (_ Network, err error) {
	n := &tlsNetwork{
		Handler: h, config: config, conns: make([]*tlsConn, len(routes)),
		in: make([]byte, recordSize), out: make([]byte, recordSize),
	}
	if n.Network, err = open(routes, n); err != nil {
		return nil, err
	}
	return n, nil
}

func (c *tlsConn) Read(p []byte) (int, error) {
	for len(c.input) == 0 {
		if c.resume == nil {
			// crypto/tls lets a read be tried again after this error.
			return 0, os.ErrDeadlineExceeded
		}
		if !c.pause(struct{}{}) {
			return 0, net.ErrClosed
		}
	}
	n := copy(p, c.input)
	c.input = c.input[n:]
	return n, nil
}

func (c *tlsConn) Write(p []byte) (int, error) {
	c.unsent = append(c.unsent, p...)
	return len(p), c.flush()
}

func (c *tlsConn) flush() error {
	for len(c.unsent) > 0 {
		n, err := c.network.Write(c.id, c.unsent, nil)
		if err != nil {
			return err
		}
		if n == 0 {
			c.network.AwaitRoom(c.id)
			break
		}
		c.unsent = slices.Delete(c.unsent, 0, n)
	}
	return nil
}

func (n *tlsNetwork) Connected(id int) {
	c := &tlsConn{network: n.Network, id: id}
	c.tls = tls.Client(c, n.config)
	c.resume, c.abandon = iter.Pull(func(pause func(struct{}) bool) {
		c.pause = pause
		c.err = c.tls.Handshake()
	})
	n.conns[id] = c
	n.handshake(c)
}

// handshake takes the handshake as far as the input goes.
func (n *tlsNetwork) handshake(c *tlsConn) {
	if _, waiting := c.resume(); waiting {
		return
	}
	c.resume = nil
	if c.err != nil {
		n.Closed(c.id, c.err)
		return
	}
	state := c.tls.ConnectionState()
	n.Secured(result.Handshake{
		Version: tls.VersionName(state.Version), Cipher: tls.CipherSuiteName(state.CipherSuite),
		ALPN: state.NegotiatedProtocol, Resumed: state.DidResume,
	})
	n.Handler.Connected(c.id)
}

func (n *tlsNetwork) Received(id int, data []byte) {
	c := n.conns[id]
	c.input = data
	if c.resume != nil {
		n.handshake(c)
	}
	for n.conns[id] == c && c.resume == nil {
		got, err := c.tls.Read(n.in)
		if got > 0 {
			n.Handler.Received(id, n.in[:got])
		}
		if err == os.ErrDeadlineExceeded { //nolint:errorlint // returned by tlsConn.Read, and on the hot path
			return
		}
		if err != nil && n.conns[id] == c {
			n.Closed(id, err)
		}
	}
}

func (n *tlsNetwork) Write(id int, first, second []byte) (int, error) {
	c := n.conns[id]
	if len(c.unsent) > 0 {
		return 0, nil
	}
	length := copy(n.out, first)
	length += copy(n.out[length:], second)
	return c.tls.Write(n.out[:length])
}

func (n *tlsNetwork) AwaitRoom(id int) {
	n.conns[id].wantsRoom = true
	n.Network.AwaitRoom(id)
}

func (n *tlsNetwork) Writable(id int) {
	// A failed flush needs no handling: the connection's end is reported next.
	c := n.conns[id]
	if err := c.flush(); err == nil && c.wantsRoom {
		c.wantsRoom = false
		n.Handler.Writable(id)
	}
}

// Unwanted returns 0, since every byte has to be decrypted.
func (*tlsNetwork) Unwanted(int) int64 { return 0 }

func (n *tlsNetwork) HangUp(id int) {
	if c := n.conns[id]; c != nil {
		c.abandon()
		n.conns[id] = nil
	}
	n.Network.HangUp(id)
}

func (n *tlsNetwork) Close() {
	for id := range n.conns {
		n.HangUp(id)
	}
	n.Network.Close()
}

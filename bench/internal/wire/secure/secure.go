// Package secure is crypto/tls without I/O, for an event loop that never blocks: it is
// given ciphertext, and gathers the ciphertext to write. It imports only result.
package secure

import (
	"crypto/tls"
	"iter"
	"net"
	"os"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// RecordSize is the most that one TLS record holds.
const RecordSize = 16 << 10

// Conn is one side of a TLS connection. A handshake cannot go on after an error, so it runs as a
// coroutine that yields when it needs input. Handshake and Abandon must therefore all be called
// on one locked thread, or all on goroutines that have none.
type Conn struct {
	// Output is the ciphertext that is still to be written. The caller takes from its front.
	Output []byte

	tls   *tls.Conn
	input []byte
	// resume and abandon drive the handshake, and pause is how it waits.
	resume      func() (struct{}, bool)
	abandon     func()
	pause       func(struct{}) bool
	established bool
	err         error
}

// New returns a connection whose side is made by tls.Client or tls.Server.
func New(side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) *Conn {
	c := new(Conn)
	c.tls = side(transport{conn: c}, config)
	return c
}

// Give hands over ciphertext, which must stay as it is until Handshake or Read has asked for more.
func (c *Conn) Give(data []byte) {
	if len(c.input) > 0 {
		data = slices.Concat(c.input, data)
	}
	c.input = data
}

// Handshake goes as far as the input does, and reports whether the handshake has ended.
func (c *Conn) Handshake() (ended bool, err error) {
	if c.resume == nil {
		c.resume, c.abandon = iter.Pull(func(pause func(struct{}) bool) {
			c.pause = pause
			c.err = c.tls.Handshake()
			c.established = true
		})
	}
	c.resume()
	return c.established, c.err
}

// Abandon frees a handshake that has not ended.
func (c *Conn) Abandon() {
	if c.abandon != nil {
		c.abandon()
	}
}

// Read decrypts into plain. It returns 0 and no error once the input is used up.
func (c *Conn) Read(plain []byte) (int, error) {
	n, err := c.tls.Read(plain)
	if err == os.ErrDeadlineExceeded { //nolint:errorlint // returned by transport.Read, and on the hot path
		err = nil
	}
	return n, err
}

// Write encrypts plain into Output.
func (c *Conn) Write(plain []byte) (int, error) { return c.tls.Write(plain) }

// CloseWrite puts the alert that ends a connection in order into Output.
func (c *Conn) CloseWrite() { _ = c.tls.CloseWrite() } // a connection that has failed needs none

// State returns what the handshake agreed on.
func (c *Conn) State() tls.ConnectionState { return c.tls.ConnectionState() }

// Describe returns what is recorded of a handshake.
func Describe(state tls.ConnectionState) result.Handshake {
	h := result.Handshake{Version: tls.VersionName(state.Version), Cipher: tls.CipherSuiteName(state.CipherSuite), ALPN: state.NegotiatedProtocol, Resumed: state.DidResume}
	if state.CurveID != 0 {
		h.KeyExchange = state.CurveID.String()
	}
	return h
}

// transport is what crypto/tls sees under it.
type transport struct {
	net.Conn // nil: only the methods below are ever called
	conn     *Conn
}

func (t transport) Read(p []byte) (int, error) {
	c := t.conn
	for len(c.input) == 0 {
		if c.established {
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

func (t transport) Write(p []byte) (int, error) {
	t.conn.Output = append(t.conn.Output, p...)
	return len(p), nil
}

func (transport) SetWriteDeadline(time.Time) error { return nil }
func (transport) RemoteAddr() net.Addr             { return &net.TCPAddr{} }

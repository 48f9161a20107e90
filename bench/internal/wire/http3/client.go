package http3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	readSize = 8 << 10
	// batch is about how much of a body is handed to quic-go at a time.
	batch = 64 << 10
	// nonceField begins a QPACK literal: a name of 11 bytes, and a value of 16.
	nonceField = "\x27\x04bench-nonce\x10"
	// pathField begins a literal whose name is :path. It may follow the blockPrefix bytes that begin any block.
	pathField, blockPrefix = 0x51, 2
)

// longestSilence is how long requests may time out without any packet from the server. QUIC has no
// reset for a server that has died or restarted, so only that shows a connection to be lost.
const longestSilence = 2 * time.Second

var errSilent = errors.New("the server has stopped acknowledging")

var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// conn is a connection, and its session.
type conn struct {
	*transport
	id     int
	ctx    context.Context // ends with the hang-up
	hangUp context.CancelFunc

	// Only the worker uses the rest.
	quic   *quic.Conn
	agreed result.Session
	// next is opened ahead, which sends nothing, and so shows that the server allows another. Opening waits until it does.
	next    *quic.Stream
	opening bool
	active  []*exchange
	// unsent counts those of them that are not yet whole.
	unsent int
	// heard counts the server's packets at the latest timeout. None has come since silentSince.
	heard       uint64
	silentSince time.Duration
	err         error
}

// exchange is a request and its reply.
type exchange struct {
	protocol.Stream
	*request
	path string
	conn *conn
	quic *quic.Stream
	// writing is set while a goroutine waits for the server's window.
	begun, writing, whole, ended bool
	sent                         int64
	reply                        reply
}

func (c *conn) Free() int {
	if c.next == nil && !c.opening && c.err == nil {
		var err error
		if c.next, err = c.quic.OpenStream(); err != nil {
			c.opening = true
			c.running.Go(c.awaitStream)
		}
	}
	if c.next == nil || c.err != nil {
		return 0
	}
	return 1
}

func (c *conn) awaitStream() {
	if stream, err := c.quic.OpenStreamSync(c.ctx); err == nil {
		c.post(event{act: func() {
			c.next, c.opening = stream, false
			c.handler.Received(c.id, nil)
		}})
	}
}

func (c *conn) Err() error             { return c.err }
func (c *conn) Agreed() result.Session { return c.agreed }

func (c *conn) Begin(s protocol.Stream) {
	entry, path := s.Entry()
	x := &exchange{Stream: s, request: c.mix[entry], path: path, conn: c, quic: c.next, reply: reply{isHEAD: c.mix[entry].isHEAD}}
	c.next, c.active, c.unsent = nil, append(c.active, x), c.unsent+1
	select {
	case c.jobs <- x:
	default:
		// A goroutine is kept for later requests, since growing the stack of a new one costs more than reading a reply.
		c.running.Go(func() {
			x.read()
			for later := range c.jobs {
				later.read()
			}
		})
	}
}

func (x *exchange) read() {
	for err := error(nil); err == nil; {
		e := event{exchange: x, buffer: buffers.Get().(*[readSize]byte)}
		e.length, err = x.quic.Read(e.buffer[:])
		e.err = err
		if !x.conn.post(e) {
			return
		}
	}
}

// Output hands the requests to quic-go itself.
func (c *conn) Output() (_, _ []byte) {
	// The latest are last.
	for i, left := len(c.active)-1, c.unsent; left > 0; i-- {
		if x := c.active[i]; !x.whole {
			left--
			c.send(x)
		}
	}
	return nil, nil
}

func (c *conn) send(x *exchange) {
	if x.writing {
		return
	}
	c.out = c.out[:0]
	if !x.begun {
		c.out = c.appendHead(c.out, x)
	}
	body := x.Unsent()
	body = body[:min(len(body), batch)]
	if c.out = append(c.out, body...); len(c.out) == 0 {
		return
	}
	last := x.sent+int64(len(body)) == x.length
	x.begun = true
	if last && x.quic.TryWriteAll(c.out) == nil {
		c.wrote(x, len(body))
		return
	}
	x.writing = true
	x.Sent(0, false)
	data := slices.Clone(c.out)
	c.running.Go(func() {
		// After a failure, the reader tells how the stream ended.
		if _, err := x.quic.Write(data); err == nil {
			c.post(event{act: func() {
				x.writing = false
				if !x.ended {
					c.wrote(x, len(body))
					c.handler.Writable(c.id)
				}
			}})
		}
	})
}

func (c *conn) appendHead(out []byte, x *exchange) []byte {
	c.block = append(c.block[:0], x.block[:blockPrefix]...)
	if x.path != "" {
		c.block = protocol.AppendLiteral(append(c.block, pathField), x.path)
	}
	c.block = append(c.block, x.block[blockPrefix:]...)
	if c.nonces {
		c.block = protocol.AppendTag(append(c.block, nonceField...), x.Nonce())
	}
	out = append(appendFrameHeader(out, headersFrame, int64(len(c.block))), c.block...)
	if x.length > 0 {
		out = appendFrameHeader(out, dataFrame, x.length)
	}
	return out
}

func (c *conn) wrote(x *exchange, n int) {
	x.sent += int64(n)
	if x.whole = x.sent == x.length; x.whole {
		c.unsent--
		_ = x.quic.Close() // fails only for a stream that has ended, which the reader reports
	}
	x.Sent(n, x.whole)
}

// received takes what a read of an exchange gave.
func (c *conn) received(x *exchange, data []byte, readErr error) {
	if x.ended {
		return
	}
	if err := x.reply.feed(data, x.Stream); err != nil {
		c.end(x, err)
	} else if errors.Is(readErr, io.EOF) {
		c.end(x, x.reply.end())
	} else if reset, isReset := errors.AsType[*quic.StreamError](readErr); isReset && reset.ErrorCode == requestRejected {
		c.end(x, protocol.ErrRefused)
	} else if isReset {
		c.end(x, fmt.Errorf("the server reset the stream with code %#x", uint64(reset.ErrorCode)))
	}
	// Any other error is the connection's, whose end is reported next.
}

func (c *conn) end(x *exchange, err error) {
	c.forget(x, err != nil)
	x.End(err)
}

func (c *conn) forget(x *exchange, unread bool) {
	i := slices.Index(c.active, x)
	x.ended, c.active = true, slices.Delete(c.active, i, i+1)
	if !x.whole {
		c.unsent--
		x.quic.CancelWrite(requestCancelled)
	}
	if unread {
		x.quic.CancelRead(requestCancelled)
	}
}

func (c *conn) Cancel(s protocol.Stream) bool {
	x := c.active[slices.IndexFunc(c.active, func(x *exchange) bool { return x.Stream == s })]
	c.forget(x, true)
	if heard := c.quic.ConnectionStats().PacketsReceived; heard != c.heard {
		c.heard, c.silentSince = heard, c.Now()
	} else if c.err == nil && c.Now()-c.silentSince >= longestSilence {
		c.err = errSilent
	}
	return x.reply.status != 0
}

// goAway ends the requests from the first on that the server will not take.
func (c *conn) goAway(first quic.StreamID) {
	c.err = protocol.Closing("the server sent GOAWAY")
	for _, x := range slices.Clone(c.active) {
		if x.quic.StreamID() >= first {
			c.end(x, protocol.LeftOut(first > 0))
		}
	}
	if c.quic != nil {
		c.handler.Received(c.id, nil)
	}
}

func (*conn) Feed([]byte) error { return nil }
func (*conn) Goodbye() []byte   { return nil }
func (*conn) Wrote(int)         {}
func (*conn) EOF()              {}
func (*conn) Skippable() int64  { return 0 }
func (*conn) Skip(int) error    { return nil }

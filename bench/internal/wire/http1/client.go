// Package http1 is HTTP/1.1, for the engine and for the embedded origins. It reads
// only the headers that they act on, and imports catalog, protocol, proof and result.
package http1

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Protocol is HTTP/1.1, without pipelining on the client's side.
var Protocol = protocol.Protocol{ALPN: "http/1.1", NewClients: newClients, NewServer: newServer}

const chunkSize = 64 << 10

var (
	errStrayBytes = errors.New("bytes that answer no request")
	errAbandoned  = errors.New("a request was left unfinished")
	endFrame      = []byte("\r\n0\r\n\r\n")
)

// framing is the bytes around a request's body. The sessions of one worker share it.
type framing struct {
	head         []byte
	nonceFromEnd int // where the nonce goes in head; 0 if there is none
	// beforePath and afterPath make the head of a request whose path varies. Head then holds the one for path.
	beforePath, path, afterPath string
	isHEAD, chunked             bool
	length                      int64 // of the body
	// chunk and lastChunk come before each chunk but the first, whose size is in head.
	chunk, lastChunk []byte
	// last is the framing of a connection's last request.
	last   *framing
	recall recall
}

func newClients(mix []protocol.Request, nonces bool) func() protocol.Client {
	var framings []*framing
	for _, r := range mix {
		usual := newFraming(r, nonces)
		// The server then closes first, so that the port of the client does not linger.
		if _, found := r.Header("Connection"); !found {
			r.Headers = append(slices.Clip(r.Headers), protocol.Header{Name: "Connection", Value: "close"})
		}
		usual.last = newFraming(r, nonces)
		framings = append(framings, usual)
	}
	return func() protocol.Client { return &client{mix: framings} }
}

func newFraming(r protocol.Request, nonces bool) *framing {
	f := &framing{isHEAD: r.Method == http.MethodHead, chunked: r.Chunked, length: r.BodyLength()}
	f.beforePath, f.path = cmp.Or(r.Method, "GET")+" ", r.Target()
	f.head = fmt.Appendf(nil, "%s%s HTTP/1.1\r\n", f.beforePath, f.path)
	for _, h := range r.AllHeaders() {
		f.head = fmt.Appendf(f.head, "%s: %s\r\n", h.Name, h.Value)
	}
	nonceAt := 0
	if nonces {
		nonceAt = len(f.head) + len(protocol.NonceHeader+": ")
		f.head = fmt.Appendf(f.head, "%s: %0*d\r\n", protocol.NonceHeader, protocol.TagLength, 0)
	}
	switch {
	case f.chunked:
		f.head = fmt.Appendf(f.head, "Transfer-Encoding: chunked\r\n\r\n%x\r\n", min(f.length, chunkSize))
		f.chunk = fmt.Appendf(nil, "\r\n%x\r\n", chunkSize)
		f.lastChunk = fmt.Appendf(nil, "\r\n%x\r\n", (f.length-1)%chunkSize+1)
	case r.StatesLength():
		f.head = fmt.Appendf(f.head, "Content-Length: %d\r\n\r\n", f.length)
	default:
		f.head = append(f.head, "\r\n"...)
	}
	if nonces {
		f.nonceFromEnd = len(f.head) - nonceAt
	}
	f.afterPath = string(f.head[len(f.beforePath)+len(f.path):])
	return f
}

// use makes head that of a stream's own path, if it has one. Another session may have used it since the last call.
func (f *framing) use(path string) {
	if path != "" && path != f.path {
		f.path, f.head = path, append(append(append(f.head[:0], f.beforePath...), path...), f.afterPath...)
	}
}

// before returns what must be written before the body's byte at offset, or after the body at its length.
func (f *framing) before(offset int64) []byte {
	switch {
	case offset == 0:
		return f.head
	case f.chunked && offset == f.length:
		return endFrame
	case !f.chunked || offset%chunkSize != 0:
		return nil
	case f.length-offset <= chunkSize:
		return f.lastChunk
	}
	return f.chunk
}

// client carries one request at a time.
type client struct {
	*framing
	mix     []*framing
	stream  protocol.Stream // nil while idle
	ownPath string
	// offset counts the body's bytes that are written, and framed those of the framing that follows them.
	offset int64
	framed int
	whole  bool
	err    error
	parser parser
}

func (c *client) Free() int {
	if c.stream != nil || c.err != nil {
		return 0
	}
	return 1
}

func (c *client) Err() error           { return c.err }
func (*client) Agreed() result.Session { return result.Session{} }
func (*client) Goodbye() []byte        { return nil }

func (c *client) Begin(s protocol.Stream) {
	entry, path := s.Entry()
	c.framing, c.ownPath = c.mix[entry], path
	if s.Last() {
		c.framing = c.last
	}
	c.stream, c.offset, c.framed, c.whole = s, 0, 0, false
	c.parser.expectResponse(c.isHEAD)
}

// Cancel costs the connection, since HTTP/1.1 has no other way to stop a request.
func (c *client) Cancel(protocol.Stream) bool {
	c.stream, c.err = nil, errAbandoned
	return c.parser.begun()
}

func (c *client) Output() (frame, body []byte) {
	if c.stream == nil || c.whole {
		return nil, nil
	}
	c.use(c.ownPath)
	if c.offset == 0 && c.nonceFromEnd > 0 {
		protocol.AppendTag(c.head[:len(c.head)-c.nonceFromEnd], c.stream.Nonce())
	}
	body = c.stream.Unsent()
	if c.chunked {
		body = body[:min(len(body), chunkSize-int(c.offset%chunkSize))]
	}
	return c.before(c.offset)[c.framed:], body
}

func (c *client) Wrote(n int) {
	c.framed += n
	body := max(c.framed-len(c.before(c.offset)), 0)
	if body > 0 {
		c.offset, c.framed = c.offset+int64(body), 0
	}
	c.whole = c.offset == c.length && c.framed == len(c.before(c.offset))
	c.stream.Sent(body, c.whole)
}

func (c *client) Feed(data []byte) error {
	if c.stream == nil {
		if data = bytes.TrimLeft(data, "\r\n"); len(data) == 0 {
			return nil
		}
		// A 408 only announces that an idle connection closes.
		if bytes.HasPrefix(data[min(len(data), len("HTTP/1.1")):], []byte(" 408")) {
			c.err = io.EOF
			return nil
		}
		return errStrayBytes
	}
	for {
		event, piece, rest, err := c.next(data)
		data = rest
		h := &c.parser.head
		switch {
		case err != nil || event == needMore:
			return err
		case event == headDone:
			c.stream.Head(protocol.Head{Status: h.status, Proof: h.tag, HasProof: h.tagged, Encoded: h.encoded, HTTP10: h.http10, Generation: h.generation})
		case event == bodyPiece:
			c.stream.Body(piece)
		case len(rest) > 0 && len(bytes.TrimLeft(rest, "\r\n")) > 0:
			return errStrayBytes
		default:
			c.end()
			return nil
		}
	}
}

func (c *client) next(data []byte) (_ event, piece, rest []byte, err error) {
	if c.parser.begun() {
		return c.parser.next(data)
	}
	return c.recall.next(&c.parser, data)
}

func (c *client) end() {
	if c.parser.head.closes {
		c.err = io.EOF
	} else if !c.whole {
		c.err = errAbandoned
	}
	c.stream.End(nil)
	c.stream = nil
}

func (c *client) EOF() {
	if c.stream != nil && c.parser.endsAtClose() {
		c.end()
	}
}

func (c *client) Skippable() int64 {
	if n := c.parser.opaque(); n > 0 && c.stream != nil && !c.stream.WantsBody() {
		return n
	}
	return 0
}

func (c *client) Skip(n int) error {
	c.parser.skip(n)
	c.stream.Skipped(n)
	return c.Feed(nil)
}

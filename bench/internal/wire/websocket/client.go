package websocket

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Protocol is WebSocket over an HTTP/1.1 upgrade, without extensions.
var Protocol = protocol.Protocol{ALPN: "http/1.1", Greeting: "the WebSocket upgrade", NewClients: newClients, NewServer: newServer}

// batch is about how much is masked before it is written.
const batch = 64 << 10

var (
	errStrayMessage = errors.New("a message that answers no request")
	errAbandoned    = errors.New("a message was left unanswered")
)

// load is what the sessions of one worker share.
type load struct {
	upgrade []byte // without the key and the end
	op      opcode
	length  int64 // of the body
	nonces  bool
}

func newClients(mix []protocol.Request, nonces bool) func() protocol.Client {
	r := mix[0] // messages cannot be mixed
	l := &load{upgrade: fmt.Appendf(nil, "GET %s HTTP/1.1\r\n", r.Target()), op: binaryMessage, length: r.BodyLength(), nonces: nonces}
	for _, h := range r.AllHeaders() {
		l.upgrade = fmt.Appendf(l.upgrade, "%s: %s\r\n", h.Name, h.Value)
	}
	if len(r.Body) > 0 && utf8.Valid(r.Body) {
		l.op = textMessage
	}
	return func() protocol.Client {
		raw := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, rand.Uint64()), rand.Uint64())
		c := &client{load: l, key: base64.StdEncoding.EncodeToString(raw)}
		c.out = fmt.Appendf(nil, "%sUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n", l.upgrade, c.key)
		return c
	}
}

// client has one message in flight at a time.
type client struct {
	*load
	key      string
	head     []byte
	upgraded bool
	// generation is the one that answered the upgrade, and so carries every message.
	generation int
	err        error

	out     []byte
	written int
	// pong is the payload of the latest ping, which waits while a message is only partly framed.
	pong    []byte
	owePong bool

	stream protocol.Stream // nil while idle
	// unframed counts what is left of the body, once begun. Masking goes on with maskKey.
	begun    bool
	unframed int64
	maskKey  uint32

	reader   reader
	replying bool
	tag      []byte
}

func (c *client) Free() int {
	if !c.upgraded || c.stream != nil || c.err != nil {
		return 0
	}
	return 1
}

func (c *client) Err() error { return c.err }

func (c *client) Agreed() result.Session {
	if !c.upgraded {
		return result.Session{}
	}
	return result.Session{Protocol: catalog.WebSocket}
}

func (c *client) Begin(s protocol.Stream) {
	c.stream, c.begun, c.replying, c.tag = s, false, false, c.tag[:0]
}

// Cancel costs the connection, since a late reply would pass for that of the next message.
func (c *client) Cancel(protocol.Stream) bool {
	c.stream, c.err = nil, errAbandoned
	return c.replying
}

func (c *client) Output() (_, _ []byte) {
	if c.owePong && c.unframed == 0 && len(c.out) < batch {
		c.owePong = false
		c.beginFrame(pongFrame, int64(len(c.pong)))
		c.appendMasked(c.pong)
	}
	if c.stream != nil && c.written == 0 && len(c.out) < batch {
		c.frame()
	}
	return c.out[c.written:], nil
}

func (c *client) frame() {
	first := !c.begun
	if first {
		c.beginMessage()
	}
	body := c.stream.Unsent()
	if body = body[:min(len(body), batch)]; first || len(body) > 0 {
		c.appendMasked(body)
		c.unframed -= int64(len(body))
		c.stream.Sent(len(body), c.unframed == 0)
	}
}

func (c *client) beginMessage() {
	c.begun, c.unframed = true, c.length
	if !c.nonces {
		c.beginFrame(c.op, c.length)
		return
	}
	var line [tagLine]byte
	c.beginFrame(c.op, c.length+int64(tagLine))
	c.appendMasked(appendTagLine(line[:0], nonceLabel, c.stream.Nonce()))
}

func (c *client) beginFrame(op opcode, length int64) {
	c.maskKey = rand.Uint32()
	c.out = binary.LittleEndian.AppendUint32(appendHeader(c.out, op, length, maskBit), c.maskKey)
}

func (c *client) appendMasked(data []byte) {
	c.out = append(c.out, data...)
	c.maskKey = mask(c.out[len(c.out)-len(data):], c.maskKey)
}

func (c *client) Wrote(n int) {
	if c.written += n; c.written == len(c.out) {
		c.out, c.written = c.out[:0], 0
	}
}

func (c *client) Feed(data []byte) (err error) {
	if !c.upgraded {
		if data, c.upgraded, err = cutHead(&c.head, data); c.upgraded {
			err, c.head = c.checkUpgrade(), nil
		}
	}
	for len(data) > 0 && err == nil && c.err == nil {
		var p piece
		var found bool
		if p, data, found, err = c.reader.next(data); found {
			err = c.take(p)
		}
	}
	return err
}

func (c *client) checkUpgrade() error {
	reply, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(c.head)), nil)
	if err != nil {
		return errors.New("the answer to the WebSocket upgrade is not HTTP/1.1")
	}
	defer reply.Body.Close()
	c.generation = protocol.ParseGeneration(reply.Header.Get(protocol.GenerationHeader))
	switch status := reply.StatusCode; {
	case status/100 == 2 || slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusUpgradeRequired}, status):
		return fmt.Errorf("%w: it answered the WebSocket upgrade with status %d", protocol.ErrFallback, status)
	case status != http.StatusSwitchingProtocols:
		return fmt.Errorf("the server answered the WebSocket upgrade with status %d", status)
	case !strings.EqualFold(reply.Header.Get("Upgrade"), "websocket") || reply.Header.Get("Sec-WebSocket-Accept") != acceptKey(c.key):
		return errors.New("the server switched protocols without accepting the WebSocket key")
	case reply.Header.Get("Sec-WebSocket-Extensions") != "":
		return errors.New("the server chose a WebSocket extension that was not offered")
	}
	return nil
}

func (c *client) take(p piece) error {
	switch {
	case p.op == pingFrame:
		c.pong, c.owePong = append(c.pong[:0], p.data...), true
	case p.op == pongFrame:
	case p.op == closeFrame:
		why := protocol.Closing("the server closed the WebSocket")
		if len(p.data) >= 2 {
			why += protocol.Closing(fmt.Sprintf(" with code %d", binary.BigEndian.Uint16(p.data)))
		}
		c.err = why
		if c.stream != nil {
			c.end(why)
		}
	case c.stream == nil:
		return errStrayMessage
	default:
		c.readReply(p)
	}
	return nil
}

// readReply reports a message as a reply with status 200.
func (c *client) readReply(p piece) {
	head := protocol.Head{Status: http.StatusOK, Generation: c.generation}
	if c.nonces {
		n := min(len(p.data), tagLine-len(c.tag))
		c.tag, p.data = append(c.tag, p.data[:n]...), p.data[n:]
		head.Proof, head.HasProof = parseTagLine(c.tag, proofLabel)
	}
	c.replying = true
	c.stream.Head(head)
	c.stream.Body(p.data)
	if !p.last {
		return
	}
	if !c.begun || c.unframed > 0 {
		c.err = errAbandoned
	}
	c.end(nil)
}

func (c *client) end(err error) {
	c.stream.End(err)
	c.stream = nil
}

func (c *client) Goodbye() []byte {
	if c.upgraded && c.unframed == 0 {
		c.beginFrame(closeFrame, int64(len(normalClosure)))
		c.appendMasked(normalClosure)
	}
	return c.out[c.written:]
}

func (*client) EOF()             {}
func (*client) Skippable() int64 { return 0 }
func (*client) Skip(int) error   { return nil }

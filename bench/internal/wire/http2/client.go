package http2

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Protocol is HTTP/2. In plain text it begins with prior knowledge, and not with an upgrade.
var Protocol = protocol.Protocol{
	ALPN: "h2", Greeting: "the HTTP/2 settings", NewServer: newServer,
	NewClients: func(mix []protocol.Request, nonces bool) func() protocol.Client {
		return newLoad(mix, protocol.Request.Fields, nonces).newClient
	},
}

// client carries as many requests at once as the server allows.
type client struct {
	endpoint
	*load
	// open holds the streams that have an ID, and sending, in order, those with more to frame.
	open     map[uint32]*stream
	sending  []*stream
	inFlight int
	// nextID is given as a stream is framed, and idsLeft counts down as one is begun.
	nextID, idsLeft uint32
	written         int // of out
	err             error
}

// stream is a request and what has come of its reply.
type stream struct {
	protocol.Stream
	*request
	path string
	id   uint32 // 0 until its headers are framed
	flow flow
	// prefixed and framed count what is framed of the request's prefix and body.
	prefixed int
	framed   int64
	whole    bool

	head               protocol.Head
	declared, received int64
	// The rest is for a gRPC call.
	isGRPC, mayCompress bool
	message             message
}

func (l *load) newClient() protocol.Client {
	c := &client{load: l, open: map[uint32]*stream{}, nextID: 1, idsLeft: maxStreamID/2 + 1}
	c.decoder.scratch, c.out = &l.scratch, []byte(preface)
	c.greet(settingPush, 0)
	return c
}

// Free waits for the server's settings, since a stream beyond its limit would be refused.
func (c *client) Free() int {
	if !c.greeted || c.err != nil {
		return 0
	}
	return max(int(min(c.peerStreams, math.MaxInt32))-c.inFlight, 0)
}

func (c *client) Err() error { return c.err }

func (c *client) Agreed() result.Session {
	if !c.greeted {
		return result.Session{}
	}
	agreed := result.Session{Protocol: catalog.HTTP2, UploadWindow: c.peerWindow, ReplyWindow: streamWindow}
	if c.calls {
		agreed.Protocol = catalog.GRPC
	}
	if c.peerStreams < math.MaxInt32 {
		agreed.Streams = int(c.peerStreams)
	}
	return agreed
}

func (c *client) Begin(of protocol.Stream) {
	var s *stream
	if n := len(c.spare); n > 0 {
		s, c.spare = c.spare[n-1], c.spare[:n-1]
	} else {
		s = new(stream)
	}
	entry, path := of.Entry()
	*s = stream{Stream: of, request: c.mix[entry], path: path}
	c.sending, c.inFlight, c.idsLeft = append(c.sending, s), c.inFlight+1, c.idsLeft-1
	if c.idsLeft == 0 {
		c.err = protocol.ErrSpent
	}
}

func (c *client) Cancel(of protocol.Stream) bool {
	for _, s := range c.open {
		if s.Stream == of {
			c.out = appendWord(c.out, resetFrame, s.id, uint32(cancel))
			c.forget(s)
			return s.head.Status != 0
		}
	}
	c.forget(c.sending[slices.IndexFunc(c.sending, func(s *stream) bool { return s.Stream == of })])
	return false
}

func (c *client) forget(s *stream) {
	if !s.whole {
		c.sending = slices.DeleteFunc(c.sending, func(other *stream) bool { return other == s })
	}
	delete(c.open, s.id)
	c.inFlight, c.spare = c.inFlight-1, append(c.spare, s)
}

func (c *client) end(s *stream, err error) {
	c.forget(s)
	s.End(err)
}

// abandon ends a stream that the server may still be busy with.
func (c *client) abandon(s *stream, err error) {
	c.out = appendWord(c.out, resetFrame, s.id, uint32(cancel))
	c.end(s, err)
}

// Output frames more only once all is written, so that a server which does not read holds the requests back.
func (c *client) Output() (_, _ []byte) {
	if c.written == 0 && len(c.out) < batch && len(c.sending) > 0 {
		c.sending = slices.DeleteFunc(c.sending, c.frame)
	}
	return c.out[c.written:], nil
}

func (c *client) Wrote(n int) {
	if c.written += n; c.written == len(c.out) {
		c.out, c.written = c.out[:0], 0
	}
}

// frame appends as much of a request as it can, and reports whether that was all.
func (c *client) frame(s *stream) bool {
	if s.id == 0 {
		if len(c.out) >= batch {
			return false
		}
		s.id, c.nextID, s.whole = c.nextID, c.nextID+2, s.length == 0 && s.prefix == nil
		c.open[s.id], c.out = s, appendHeaders(c.out, s.id, c.headerBlock(s, c.peerTable), s.whole)
		s.Sent(0, s.whole)
	}
	for !s.whole && len(c.out) < batch {
		body := s.Unsent()
		ofPrefix, ofBody := c.appendData(s.id, &s.flow, s.prefix[s.prefixed:], body, s.framed+int64(len(body)) == s.length)
		if ofPrefix+ofBody == 0 {
			break
		}
		s.prefixed, s.framed = s.prefixed+ofPrefix, s.framed+int64(ofBody)
		s.whole = s.prefixed == len(s.prefix) && s.framed == s.length
		s.Sent(ofBody, s.whole)
	}
	return s.whole
}

func (c *client) Feed(data []byte) error {
	if !c.greeted && len(c.reader.carry) == 0 && bytes.HasPrefix(data, []byte("HTTP/1.")) {
		return fmt.Errorf("%w in its answer to the HTTP/2 preface", protocol.ErrFallback)
	}
	return c.read(data, c)
}

func (c *client) flowOf(id uint32) *flow {
	if s := c.open[id]; s != nil {
		return &s.flow
	}
	return nil
}

func (c *client) onHeaders(id uint32, h *head, endStream bool) error {
	switch s := c.open[id]; {
	case id%2 == 0 || id >= c.nextID:
		return errFrame
	case s == nil:
	case h.malformed:
		c.abandon(s, protocol.ErrForbiddenField)
	case s.head.Status != 0 && endStream:
		c.finish(s, h)
	case s.head.Status != 0:
		c.abandon(s, protocol.Malformed("trailers that do not end the stream"))
	case h.status < 100 || h.status > 999 || h.length == invalid || h.status < 200 && endStream:
		c.abandon(s, protocol.Malformed("no valid :status or content-length"))
	case h.status >= 200:
		s.head, s.declared = protocol.Head{Status: int(h.status), Proof: h.proof, HasProof: h.hasProof, Encoded: h.encoded, Generation: h.generation}, h.length
		s.isGRPC, s.mayCompress = h.isGRPC, h.callEncoded
		if s.isHEAD || h.status == 204 || h.status == 304 {
			s.declared = 0
		}
		s.Head(s.head)
		if endStream {
			c.finish(s, h)
		}
	}
	return nil
}

func (c *client) onData(id uint32, content []byte, endStream bool) {
	s := c.open[id]
	switch {
	case s == nil:
		return
	case s.head.Status == 0:
		c.abandon(s, protocol.Malformed("a body before its head"))
		return
	case c.isCall(s):
		s.readMessage(content)
	default:
		s.Body(content)
	}
	s.received += int64(len(content))
	if endStream {
		c.finish(s, &head{callStatus: absent})
	}
}

// finish ends a stream whose reply has ended with the given headers or trailers.
func (c *client) finish(s *stream, last *head) {
	var err error
	switch {
	case c.isCall(s):
		err = s.callOutcome(last)
	case s.declared != absent && s.declared != s.received:
		err = protocol.Malformed(fmt.Sprintf("%d bytes of body under a content-length of %d", s.received, s.declared))
	}
	if s.whole {
		c.end(s, err)
	} else {
		c.abandon(s, err)
	}
}

func (c *client) onReset(id uint32, code errorCode) {
	switch s := c.open[id]; {
	case s == nil:
	case code == refusedStream:
		c.end(s, protocol.ErrRefused)
	default:
		c.end(s, fmt.Errorf("the server reset the stream with %v", code))
	}
}

func (c *client) onGoAway(lastStream uint32, code errorCode) {
	c.err = protocol.Closing("the server sent GOAWAY with " + code.String())
	why := fmt.Errorf("%w: %s", protocol.LeftOut(lastStream > 0), c.err.Error())
	for _, id := range slices.Sorted(maps.Keys(c.open)) {
		if id > lastStream {
			c.end(c.open[id], why)
		}
	}
	for _, s := range slices.Clone(c.sending) {
		if s.id == 0 {
			c.end(s, why)
		}
	}
}

func (c *client) Goodbye() []byte { return appendGoAway(c.out, 0, noError)[c.written:] }

func (*client) EOF()             {}
func (*client) Skippable() int64 { return 0 }
func (*client) Skip(int) error   { return nil }

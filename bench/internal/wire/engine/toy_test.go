package engine

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// The toy protocol has many streams on a connection. A frame is a kind, a stream's
// number, a value and a payload of up to toyPayload bytes.
const (
	toySettings = iota // from the server, first: the value is the number of streams
	toyData            // a piece of either body
	toyEnd             // ends either message; a request's has the nonce
	toyHead            // the value is the proof, and the payload the status in hundreds
	toyReset           // either side gives up a stream
	toyRefuse          // the server did not act on a stream
	toyGoAway          // the server wants no more requests

	toyHeader  = 1 + 4 + 8 + 1
	toyPayload = 200
)

var errToyReset = errors.New("stream reset")

type toyFrame struct {
	kind    byte
	id      uint32
	value   uint64
	payload []byte
}

func (f toyFrame) bytes() []byte {
	header := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte{f.kind}, f.id), f.value)
	return append(append(header, byte(len(f.payload))), f.payload...)
}

// toyReader cuts a stream of bytes into frames.
type toyReader []byte

func (r *toyReader) frames(data []byte) (frames []toyFrame) {
	b := append(*r, data...)
	for len(b) >= toyHeader && len(b) >= toyHeader+int(b[toyHeader-1]) {
		end := toyHeader + int(b[toyHeader-1])
		frames = append(frames, toyFrame{b[0], binary.BigEndian.Uint32(b[1:]), binary.BigEndian.Uint64(b[5:]), b[toyHeader:end]})
		b = b[end:]
	}
	*r = b
	return frames
}

var toy = protocol.Protocol{NewClients: func(mix []protocol.Request, _ bool) func() protocol.Client {
	return func() protocol.Client { return &toyClient{length: mix[0].BodyLength()} }
}}

type toyClient struct {
	length  int64
	limit   int
	lastID  uint32
	streams []*toyStream
	reader  toyReader
	out     []byte
	// writing is the stream whose frame is in out, with so many bytes of its body.
	writing *toyStream
	carries int
	resets  []byte
	err     error
}

type toyStream struct {
	protocol.Stream
	id           uint32
	framed       int64
	ended, begun bool
}

func (c *toyClient) Free() int {
	if c.err != nil {
		return 0
	}
	return c.limit - len(c.streams)
}

func (c *toyClient) Err() error           { return c.err }
func (*toyClient) Agreed() result.Session { return result.Session{} }
func (*toyClient) Goodbye() []byte        { return nil }
func (*toyClient) EOF()                   {}
func (*toyClient) Skippable() int64       { return 0 }
func (*toyClient) Skip(int) error         { panic("nothing was skippable") }

func (c *toyClient) Begin(s protocol.Stream) {
	if c.Free() < 1 {
		panic("no stream is free")
	}
	c.lastID++
	c.streams = append(c.streams, &toyStream{Stream: s, id: c.lastID})
}

func (c *toyClient) forget(s *toyStream) {
	c.streams = slices.DeleteFunc(c.streams, func(other *toyStream) bool { return other == s })
	if c.writing == s {
		c.writing = nil
	}
}

func (c *toyClient) Cancel(stream protocol.Stream) bool {
	s := c.streams[slices.IndexFunc(c.streams, func(s *toyStream) bool { return s.Stream == stream })]
	c.forget(s)
	c.resets = append(c.resets, toyFrame{kind: toyReset, id: s.id}.bytes()...)
	return s.begun
}

func (c *toyClient) Output() (first, second []byte) {
	if len(c.out) == 0 {
		c.out, c.resets, c.writing = c.resets, nil, nil
	}
	for _, s := range c.streams {
		if len(c.out) > 0 {
			break
		}
		if body := s.Unsent(); len(body) > 0 {
			c.writing, c.carries = s, min(len(body), toyPayload)
			c.out = toyFrame{kind: toyData, id: s.id, payload: body[:c.carries]}.bytes()
			s.framed += int64(c.carries)
		} else if s.framed == c.length && !s.ended {
			c.writing, c.carries, s.ended = s, 0, true
			c.out = toyFrame{kind: toyEnd, id: s.id, value: s.Nonce()}.bytes()
		}
	}
	return c.out, nil
}

func (c *toyClient) Wrote(n int) {
	c.out = c.out[n:]
	if len(c.out) == 0 && c.writing != nil {
		c.writing.Sent(c.carries, c.writing.ended)
	}
}

func (c *toyClient) Feed(data []byte) error {
	for _, f := range c.reader.frames(data) {
		at := slices.IndexFunc(c.streams, func(s *toyStream) bool { return s.id == f.id })
		switch {
		case f.kind > toyGoAway:
			return errors.New("unknown frame")
		case f.kind == toySettings:
			c.limit = int(f.value)
		case f.kind == toyGoAway:
			c.err = io.EOF
		case at < 0: // cancelled
		case f.kind == toyHead:
			c.streams[at].begun = true
			c.streams[at].Head(protocol.Head{Status: 100 * int(f.payload[0]), Proof: f.value, HasProof: true})
		case f.kind == toyData:
			c.streams[at].Body(f.payload)
		default:
			s := c.streams[at]
			c.forget(s)
			s.End(map[byte]error{toyReset: errToyReset, toyRefuse: protocol.ErrRefused}[f.kind])
		}
	}
	return nil
}

const toyReplyLength = 64

var testKey = []byte("0123456789abcdef")

// toyServer is a simulated server of the toy protocol.
type toyServer struct {
	*sim
	// early, if set, is called with each piece of a request's body.
	early  func(toyRequest)
	resets int
}

// toyRequest is a request that a toyServer has read, and the honest reply to it.
type toyRequest struct {
	server          *toyServer
	link            *simLink
	nth             int // over all connections, from 1
	head, data, end toyFrame
}

// send writes frames on the request's stream after a delay.
func (r toyRequest) send(delay time.Duration, frames ...toyFrame) {
	for _, f := range frames {
		f.id = r.end.id
		r.server.send(r.server.clock+delay, r.link, string(f.bytes()))
	}
}

func (r toyRequest) reply(delay time.Duration) { r.send(delay, r.head, r.data, r.end) }

// newToyServer allows so many streams, a millisecond after each connection opens, and calls answer with each whole request.
func newToyServer(streams int, answer func(toyRequest)) *toyServer {
	type connState struct {
		reader  toyReader
		digests map[uint32]proof.Digest
	}
	conns := map[*simLink]*connState{}
	prover, _ := proof.New(testKey, toyReplyLength)
	s := &toyServer{sim: &sim{protocol: &toy}}
	s.opened = func(l *simLink) {
		conns[l] = &connState{digests: map[uint32]proof.Digest{}}
		s.send(s.clock+time.Millisecond, l, string(toyFrame{kind: toySettings, value: uint64(streams)}.bytes()))
	}
	s.serve = func(l *simLink, data []byte) {
		c := conns[l]
		for _, f := range c.reader.frames(data) {
			digest, secret := c.digests[f.id], prover.Secret(f.value)
			digest.Add(f.payload)
			c.digests[f.id] = digest
			r := toyRequest{
				server: s, link: l, nth: len(s.arrivals) + 1,
				head: toyFrame{kind: toyHead, value: prover.Proof(secret, digest, toyReplyLength), payload: []byte{2}},
				data: toyFrame{kind: toyData, payload: prover.Content(secret, toyReplyLength)},
				end:  toyFrame{kind: toyEnd, id: f.id},
			}
			switch {
			case f.kind == toyReset:
				s.resets++
			case f.kind == toyEnd:
				s.arrivals = append(s.arrivals, s.clock)
				answer(r)
			case s.early != nil:
				s.early(r)
			}
		}
	}
	return s
}

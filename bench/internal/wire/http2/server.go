package http2

import (
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// Indexes of HPACK's static table, as whole headers, and the instruction to keep no dynamic one.
const (
	status200 = 0x88
	status404 = 0x8d
	noTable   = 0x20
)

// server answers HTTP/2 requests and gRPC calls. It hands a client that sends no
// preface to HTTP/1.1, so that a proxy which falls back is counted, and not only refused.
type server struct {
	endpoint
	answer func(protocol.Incoming) protocol.Answer
	// prefaced counts what has come of the preface.
	prefaced int
	fallback protocol.Server

	// open holds the streams that are being read or answered, and replying the latter, in order.
	open            map[uint32]*exchange
	replying, spare []*exchange
	lastID          uint32
	headerBlock     []byte
	// tableDropped is set once the client has been told that replies use no table.
	tableDropped, failed, closing bool
}

// exchange is a request and what is left of its reply.
type exchange struct {
	id      uint32
	flow    flow
	request protocol.Incoming
	message message

	// answer is set once the request is whole.
	answer   protocol.Answer
	answered bool
	prefix   []byte
	body     []byte
}

func newServer(answer func(protocol.Incoming) protocol.Answer) protocol.Server {
	return &server{answer: answer}
}

func (s *server) Closing() bool { return s.closing || s.fallback != nil && s.fallback.Closing() }

func (s *server) Serve(data, buffer []byte) (head, body, rest []byte) {
	if s.fallback == nil && s.prefaced < len(preface) {
		data = s.readPreface(data)
	}
	switch {
	case s.fallback != nil:
		return s.fallback.Serve(data, buffer)
	case len(data) > 0 && !s.failed:
		if s.failed = s.read(data, s) != nil; s.failed {
			s.out, s.replying = appendGoAway(s.out, s.lastID, protocolError), nil
		}
		return nil, nil, nil
	}
	s.replying = slices.DeleteFunc(s.replying, s.frame)
	buffer = append(buffer, s.out...)
	s.out, s.closing = s.out[:0], s.failed
	return buffer, nil, nil
}

func (s *server) readPreface(data []byte) (rest []byte) {
	n := min(len(data), len(preface)-s.prefaced)
	if string(data[:n]) != preface[s.prefaced:][:n] {
		s.fallback = http1.Protocol.NewServer(s.answer)
		return slices.Concat([]byte(preface[:s.prefaced]), data)
	}
	if s.prefaced += n; s.prefaced == len(preface) {
		s.open, s.decoder.scratch = map[uint32]*exchange{}, new(scratch)
		s.greet(settingStreams, caps.Streams)
	}
	return data[n:]
}

func (s *server) flowOf(id uint32) *flow {
	if x := s.open[id]; x != nil {
		return &x.flow
	}
	return nil
}

func (s *server) onHeaders(id uint32, h *head, endStream bool) error {
	switch {
	case id%2 == 0:
		return errFrame
	case id <= s.lastID: // trailers
	case len(s.open) >= caps.Streams:
		s.lastID, s.out = id, appendWord(s.out, resetFrame, id, uint32(refusedStream))
	default:
		var x *exchange
		if n := len(s.spare); n > 0 {
			x, s.spare = s.spare[n-1], s.spare[:n-1]
		} else {
			x = new(exchange)
		}
		*x = exchange{id: id, request: protocol.Incoming{
			Protocol: catalog.HTTP2, Stream: id, Path: append(x.request.Path[:0], h.path...), Nonce: h.nonce, HasNonce: h.hasNonce, IsHEAD: h.isHEAD,
		}}
		if h.isGRPC {
			x.request.Protocol = catalog.GRPC
		}
		s.lastID, s.open[id] = id, x
	}
	s.onData(id, nil, endStream)
	return nil
}

func (x *exchange) isCall() bool { return x.request.Protocol == catalog.GRPC }

func (s *server) onData(id uint32, content []byte, endStream bool) {
	x := s.open[id]
	if x == nil || x.answered {
		return
	}
	if x.isCall() {
		content = x.message.take(content)
	}
	x.request.Body.Add(content)
	if !endStream {
		return
	}
	x.answer, x.answered = s.answer(x.request), true
	if !x.answer.Held {
		s.reply(x)
	}
}

// Release implements protocol.Multiplexer.
func (s *server) Release(id uint32) {
	if x := s.open[id]; x != nil && !s.failed {
		s.reply(x)
	}
}

// reply frames the head at once, and leaves the body to wait for the windows.
func (s *server) reply(x *exchange) {
	const unimplemented, internal = "12", "13"
	a, block := x.answer, s.headerBlock[:0]
	if !s.tableDropped {
		block, s.tableDropped = append(block, noTable), true
	}
	x.body = a.Body
	switch {
	case x.isCall():
		block = appendField(append(block, status200), "content-type", grpcType)
		switch {
		case !a.Found:
			block, x.body = appendField(block, "grpc-status", unimplemented), nil
		case !x.message.whole():
			block, x.body = appendField(block, "grpc-status", internal), nil
		default:
			x.message.prefix = messagePrefix(a.Length)
			x.prefix = x.message.prefix[:]
		}
	case a.Found:
		var digits [20]byte
		block = appendField(append(block, status200), "content-type", "application/octet-stream")
		block = appendField(block, "content-length", strconv.AppendInt(digits[:0], a.Length, 10))
	default:
		block = append(block, status404)
	}
	if x.request.HasNonce {
		block = appendTagField(block, proofField, a.Proof)
	}
	done := len(x.prefix)+len(x.body) == 0
	s.headerBlock, s.out = block, appendHeaders(s.out, x.id, block, done)
	if done {
		s.forget(x)
	} else if !s.frame(x) {
		s.replying = append(s.replying, x)
	}
}

// frame appends as much of a reply's body as it can, and reports whether that was all.
func (s *server) frame(x *exchange) bool {
	for len(x.prefix)+len(x.body) > 0 {
		if len(s.out) >= batch {
			return false
		}
		ofPrefix, ofBody := s.appendData(x.id, &x.flow, x.prefix, x.body, !x.isCall())
		if ofPrefix+ofBody == 0 {
			return false
		}
		x.prefix, x.body = x.prefix[ofPrefix:], x.body[ofBody:]
	}
	if x.isCall() {
		s.headerBlock = appendField(s.headerBlock[:0], "grpc-status", "0")
		s.out = appendHeaders(s.out, x.id, s.headerBlock, true)
	}
	s.forget(x)
	return true
}

func (s *server) forget(x *exchange) {
	delete(s.open, x.id)
	s.spare = append(s.spare, x)
}

func (s *server) onReset(id uint32, _ errorCode) {
	if x := s.open[id]; x != nil {
		s.replying = slices.DeleteFunc(s.replying, func(other *exchange) bool { return other == x })
		s.forget(x)
	}
}

// onGoAway has nothing to do: the client closes the connection once it has its replies.
func (*server) onGoAway(uint32, errorCode) {}

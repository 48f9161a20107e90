// Package http1 frames HTTP/1.x messages as they stream in, in pieces of any
// size and without allocating. It reads only the headers that the engine and
// the origin act on. It imports nothing of bench.
package http1

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// Limits on a message.
const (
	// MaxHead bounds a head with its interim replies, and the trailers.
	MaxHead = 1 << 20
	// MaxLine bounds a line that is interpreted. Other headers may fill MaxHead.
	MaxLine = 8 << 10
)

// The ways in which a message is malformed.
var (
	ErrStartLine = errors.New("not an HTTP/1.x start line")
	ErrHeader    = errors.New("malformed header line")
	ErrLength    = errors.New("invalid or conflicting Content-Length")
	ErrCoding    = errors.New("unsupported Transfer-Encoding")
	ErrChunk     = errors.New("malformed chunk")
	ErrHeadSize  = errors.New("head or trailers longer than 1 MiB")
	ErrLineSize  = errors.New("framing line longer than 8 KiB")
)

// Event is what Next found.
type Event uint8

// The events of a message, which come in this order.
const (
	NeedMore Event = iota // all input is used up
	HeadDone              // Parser.Head is complete
	Body                  // a piece of the body, with any chunk framing removed
	Done                  // the message is complete
)

type state uint8

const (
	inStartLine state = iota
	inHeaders
	inSizedBody
	inBodyUntilClose
	inChunkSize
	inChunkData
	inChunkEnd
	inTrailers
	finished
)

// Parser frames one message at a time. Begin each with ExpectRequest or ExpectResponse.
type Parser struct {
	Head Head

	state     state
	request   bool
	toHEAD    bool
	remaining int64  // of the body or the chunk
	headBytes int    // against MaxHead
	carry     []byte // the start of a line that the input so far has not ended
}

// ExpectRequest readies p for a request.
func (p *Parser) ExpectRequest() { p.begin(true, false) }

// ExpectResponse readies p for a response; toHEAD says that it answers a HEAD request.
func (p *Parser) ExpectResponse(toHEAD bool) { p.begin(false, toHEAD) }

func (p *Parser) begin(request, toHEAD bool) {
	p.Head.reset()
	p.state, p.request, p.toHEAD, p.headBytes, p.carry = inStartLine, request, toHEAD, 0, p.carry[:0]
}

// Begun reports whether any byte of the message has arrived.
func (p *Parser) Begun() bool { return p.state != inStartLine || p.headBytes > 0 }

// EndsAtClose reports whether closing the connection now completes the message.
func (p *Parser) EndsAtClose() bool { return p.state == inBodyUntilClose }

// Opaque returns how many of the next bytes are body for certain.
func (p *Parser) Opaque() int64 {
	if p.state == inSizedBody || p.state == inChunkData {
		return p.remaining
	}
	return 0
}

// Next reads data up to the next event, and returns the unread rest. A Body
// event's piece points into data.
func (p *Parser) Next(data []byte) (event Event, piece, rest []byte, err error) {
	for {
		switch {
		case p.state == finished:
			return Done, nil, data, nil
		case len(data) == 0:
			return NeedMore, nil, nil, nil
		case p.state == inBodyUntilClose:
			return Body, data, nil, nil
		case p.state == inSizedBody || p.state == inChunkData:
			n := int(min(int64(len(data)), p.remaining))
			p.Skip(n)
			return Body, data[:n], data[n:], nil
		}
		line, rest, complete := p.takeLine(data)
		if p.headBytes += len(data) - len(rest); p.headBytes > MaxHead {
			return NeedMore, nil, nil, ErrHeadSize
		}
		if data = rest; !complete {
			return NeedMore, nil, nil, p.checkPartial()
		}
		if event, err := p.readLine(line); event != NeedMore || err != nil {
			return event, nil, data, err
		}
	}
}

// Skip passes over n bytes, at most Opaque, that the caller discarded unseen.
func (p *Parser) Skip(n int) {
	if p.remaining -= int64(n); p.remaining > 0 {
		return
	}
	if p.state == inChunkData {
		p.state = inChunkEnd
	} else {
		p.state = finished
	}
}

// takeLine returns the next line without its LF. A line beyond MaxLine is cut
// just past it, so that memory stays bounded and the excess still shows.
func (p *Parser) takeLine(data []byte) (line, rest []byte, complete bool) {
	line = data
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		line, rest, complete = data[:end], data[end+1:], true
	}
	line = line[:min(len(line), MaxLine+1-len(p.carry))]
	if complete && len(p.carry) == 0 {
		return line, rest, true
	}
	line = append(p.carry, line...)
	if p.carry = line; complete {
		p.carry = line[:0]
	}
	return line, rest, complete
}

// checkPartial refuses another protocol at once, since its line may never end.
func (p *Parser) checkPartial() error {
	n := min(len(p.carry), len(protocol))
	if p.state == inStartLine && !p.request && string(p.carry[:n]) != protocol[:n] {
		return ErrStartLine
	}
	return nil
}

func (p *Parser) readLine(line []byte) (Event, error) {
	clipped := len(line) > MaxLine
	line, hadCR := bytes.CutSuffix(line, []byte{'\r'})
	switch {
	case p.state == inHeaders && len(line) == 0:
		return p.endHead()
	case p.state == inHeaders:
		return NeedMore, p.Head.readField(line, clipped)
	case p.state == inTrailers:
		if len(line) == 0 {
			p.state = finished
		}
		return NeedMore, nil
	case clipped:
		return NeedMore, ErrLineSize
	case p.state == inStartLine && p.request:
		p.state = inHeaders
		return NeedMore, p.Head.readRequestLine(line)
	case p.state == inStartLine:
		p.state = inHeaders
		return NeedMore, p.Head.readStatusLine(line)
	case !hadCR:
		return NeedMore, ErrChunk
	}
	return NeedMore, p.readChunkLine(line)
}

func (p *Parser) readChunkLine(line []byte) error {
	p.headBytes = 0
	if p.state == inChunkEnd {
		if p.state = inChunkSize; len(line) > 0 {
			return ErrChunk
		}
		return nil
	}
	digits, _, _ := bytes.Cut(bytes.TrimRight(line, " \t"), []byte{';'})
	size, err := strconv.ParseUint(string(digits), 16, 64)
	if err != nil || size > math.MaxInt64 || len(digits) > 16 || bytes.IndexByte(line, '\r') >= 0 {
		return ErrChunk
	}
	if p.state, p.remaining = inChunkData, int64(size); size == 0 {
		p.state = inTrailers
	}
	return nil
}

// endHead picks the body's framing, by RFC 9112 section 6.3.
func (p *Parser) endHead() (Event, error) {
	h := &p.Head
	if h.Status/100 == 1 && h.Status != statusSwitching {
		h.reset()
		p.state = inStartLine
		return NeedMore, nil
	}
	h.Close = h.Close || h.HTTP10 && !h.keepAlive || h.Status == statusSwitching
	switch {
	case p.toHEAD || h.Status == statusSwitching || h.Status == statusNoContent || h.Status == statusNotModified:
		p.state = finished
	case h.chunked:
		p.state = inChunkSize
	case h.length > 0:
		p.state, p.remaining = inSizedBody, h.length
	case h.length == 0 || p.request:
		p.state = finished
	default:
		p.state, h.Close = inBodyUntilClose, true
	}
	return HeadDone, nil
}

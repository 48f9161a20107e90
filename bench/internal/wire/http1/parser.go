package http1

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// Limits on a message.
const (
	// maxHead bounds a head with its interim replies, and the trailers.
	maxHead = 1 << 20
	// maxLine bounds a line that is interpreted. Other headers may fill maxHead.
	maxLine = 8 << 10
)

// The ways in which a message is malformed.
var (
	errStartLine = errors.New("not an HTTP/1.x start line")
	errHeader    = errors.New("malformed header line")
	errLength    = errors.New("invalid or conflicting Content-Length")
	errCoding    = errors.New("unsupported Transfer-Encoding")
	errChunk     = errors.New("malformed chunk")
	errHeadSize  = errors.New("head or trailers longer than 1 MiB")
	errLineSize  = errors.New("framing line longer than 8 KiB")
)

// event is what next found.
type event uint8

// The events of a message, which come in this order.
const (
	needMore    event = iota // all input is used up
	headDone                 // parser.head is complete
	bodyPiece                // a piece of the body, with any chunk framing removed
	messageDone              // the message is complete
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

// parser frames one message at a time as it streams in, in pieces of any size and without
// allocating. Begin each with expectRequest or expectResponse.
type parser struct {
	head head

	state     state
	request   bool
	toHEAD    bool
	remaining int64  // of the body or the chunk
	headBytes int    // against maxHead
	tagEnd    int    // the headBytes after the line that gave the tag
	carry     []byte // the start of a line that the input so far has not ended
}

// expectRequest readies p for a request.
func (p *parser) expectRequest() { p.begin(true, false) }

// expectResponse readies p for a response; toHEAD says that it answers a HEAD request.
func (p *parser) expectResponse(toHEAD bool) { p.begin(false, toHEAD) }

func (p *parser) begin(request, toHEAD bool) {
	p.head.reset()
	p.state, p.request, p.toHEAD, p.headBytes, p.carry = inStartLine, request, toHEAD, 0, p.carry[:0]
}

// begun reports whether any byte of the message has arrived.
func (p *parser) begun() bool { return p.state != inStartLine || p.headBytes > 0 }

// endsAtClose reports whether closing the connection now completes the message.
func (p *parser) endsAtClose() bool { return p.state == inBodyUntilClose }

// opaque returns how many of the next bytes are body for certain.
func (p *parser) opaque() int64 {
	if p.state == inSizedBody || p.state == inChunkData {
		return p.remaining
	}
	return 0
}

// next reads data up to the next event, and returns the unread rest. A bodyPiece
// event's piece points into data.
func (p *parser) next(data []byte) (_ event, piece, rest []byte, err error) {
	for {
		switch {
		case p.state == finished:
			return messageDone, nil, data, nil
		case len(data) == 0:
			return needMore, nil, nil, nil
		case p.state == inBodyUntilClose:
			return bodyPiece, data, nil, nil
		case p.state == inSizedBody || p.state == inChunkData:
			n := int(min(int64(len(data)), p.remaining))
			p.skip(n)
			return bodyPiece, data[:n], data[n:], nil
		}
		line, rest, complete := p.takeLine(data)
		p.headBytes += len(data) - len(rest)
		if p.headBytes > maxHead {
			return needMore, nil, nil, errHeadSize
		}
		data = rest
		if !complete {
			return needMore, nil, nil, p.checkPartial()
		}
		if event, err := p.readLine(line); event != needMore || err != nil {
			return event, nil, data, err
		}
	}
}

// skip passes over n bytes, at most opaque, that the caller discarded unseen.
func (p *parser) skip(n int) {
	p.remaining -= int64(n)
	if p.remaining > 0 {
		return
	}
	if p.state == inChunkData {
		p.state = inChunkEnd
	} else {
		p.state = finished
	}
}

// takeLine returns the next line without its LF. A line beyond maxLine is cut
// just past it, so that memory stays bounded and the excess still shows.
func (p *parser) takeLine(data []byte) (line, rest []byte, complete bool) {
	line = data
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		line, rest, complete = data[:end], data[end+1:], true
	}
	line = line[:min(len(line), maxLine+1-len(p.carry))]
	if complete && len(p.carry) == 0 {
		return line, rest, true
	}
	line = append(p.carry, line...)
	p.carry = line
	if complete {
		p.carry = line[:0]
	}
	return line, rest, complete
}

// checkPartial refuses another protocol at once, since its line may never end.
func (p *parser) checkPartial() error {
	n := min(len(p.carry), len(versionPrefix))
	if p.state == inStartLine && !p.request && string(p.carry[:n]) != versionPrefix[:n] && string(p.carry) != "\r" {
		return errStartLine
	}
	return nil
}

func (p *parser) readLine(line []byte) (event, error) {
	clipped := len(line) > maxLine
	hadCR := len(line) > 0 && line[len(line)-1] == '\r' // bytes.CutSuffix would cost a call for every line
	if hadCR {
		line = line[:len(line)-1]
	}
	switch {
	case p.state == inHeaders && len(line) == 0:
		return p.endHead()
	case p.state == inHeaders:
		known, err := p.head.readField(line, clipped)
		if known == tagField {
			p.tagEnd = p.headBytes
		}
		return needMore, err
	case p.state == inTrailers:
		if len(line) == 0 {
			p.state = finished
		}
		return needMore, nil
	case clipped:
		return needMore, errLineSize
	case p.state == inStartLine && len(line) == 0: // some servers end a body with one line break too many
		return needMore, nil
	case p.state == inStartLine && p.request:
		p.state = inHeaders
		return needMore, p.head.readRequestLine(line)
	case p.state == inStartLine:
		p.state = inHeaders
		return needMore, p.head.readStatusLine(line)
	case !hadCR:
		return needMore, errChunk
	}
	return needMore, p.readChunkLine(line)
}

func (p *parser) readChunkLine(line []byte) error {
	p.headBytes = 0
	if p.state == inChunkEnd {
		p.state = inChunkSize
		if len(line) > 0 {
			return errChunk
		}
		return nil
	}
	digits, _, _ := bytes.Cut(line, []byte{';'})
	digits = bytes.TrimRight(digits, " \t")
	size, err := strconv.ParseUint(string(digits), 16, 64)
	if err != nil || size > math.MaxInt64 || len(digits) > 16 || bytes.IndexByte(line, '\r') >= 0 {
		return errChunk
	}
	p.state, p.remaining = inChunkData, int64(size)
	if size == 0 {
		p.state = inTrailers
	}
	return nil
}

// endHead picks the body's framing, by RFC 9112 section 6.3.
func (p *parser) endHead() (event, error) {
	h := &p.head
	if h.status/100 == 1 && h.status != statusSwitching {
		h.reset()
		p.state = inStartLine
		return needMore, nil
	}
	h.closes = h.closes || h.http10 && !h.keepAlive || h.status == statusSwitching
	switch {
	case p.toHEAD || h.status == statusSwitching || h.status == statusNoContent || h.status == statusNotModified:
		p.state = finished
	case h.chunked:
		p.state = inChunkSize
	case h.length > 0:
		p.state, p.remaining = inSizedBody, h.length
	case h.length == 0 || p.request:
		p.state = finished
	default:
		p.state, h.closes = inBodyUntilClose, true
	}
	return headDone, nil
}

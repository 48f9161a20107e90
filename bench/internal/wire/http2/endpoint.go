package http2

import (
	"encoding/binary"
	"errors"
	"math"
)

const (
	// The windows that either side grants are fixed, and so wide that they never set the pace.
	streamWindow     = 16 << 20
	connectionWindow = 1 << 30
	defaultWindow    = 1<<16 - 1
	// maxBlock bounds a header block, and maxOutput the answers that a peer who never reads can pile up.
	maxBlock  = 1 << 20
	maxOutput = 1 << 20
	// batch is about how much is framed before it is written.
	batch = 64 << 10
)

var (
	errBlockSize = errors.New("headers or trailers longer than 1 MiB")
	errWindow    = errors.New("an HTTP/2 flow-control window out of range")
	errUnread    = errors.New("the peer asks for answers and does not read them")
	errSettings  = errors.New("the first HTTP/2 frame is not SETTINGS")
)

// side is what the client and the server each do with the frames of their streams.
type side interface {
	// flowOf returns nil for a stream that has ended.
	flowOf(stream uint32) *flow
	onHeaders(stream uint32, h *head, endStream bool) error
	onData(stream uint32, content []byte, endStream bool)
	onReset(stream uint32, code errorCode)
	onGoAway(lastStream uint32, code errorCode)
}

// flow is the flow control of a stream or of the connection.
type flow struct {
	// credit is what may be sent beyond the initial window, and is negative once some of that is used.
	credit int64
	// unconfirmed is what was received since the last WINDOW_UPDATE.
	unconfirmed uint32
}

// endpoint is what both sides of a connection do alike: framing, settings, pings and flow control.
type endpoint struct {
	reader  reader
	decoder decoder
	// opening is the HEADERS frame whose block is being continued, if its stream is not 0.
	opening frame
	block   []byte
	// out holds whole frames that are still to be written.
	out  []byte
	flow flow

	// greeted is set by the peer's first SETTINGS, which give the values below.
	greeted               bool
	peerStreams           uint32
	peerWindow, peerTable int64
}

// greet appends this side's settings, which are the window and one more.
func (e *endpoint) greet(setting uint16, value uint32) {
	e.peerStreams, e.peerWindow, e.peerTable, e.decoder.limit = math.MaxUint32, defaultWindow, tableSize, tableSize
	e.out = appendFrameHeader(e.out, 12, settingsFrame, 0, 0)
	e.out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(e.out, setting), value)
	e.out = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(e.out, settingWindow), streamWindow)
	e.out = appendWord(e.out, windowFrame, 0, connectionWindow-defaultWindow)
}

// read acts on every frame in data. An error ends the connection.
func (e *endpoint) read(data []byte, s side) error {
	for len(data) > 0 {
		f, rest, complete, err := e.reader.next(data)
		if complete {
			err = e.act(f, s)
		}
		if err != nil {
			return err
		}
		data = rest
	}
	if len(e.out) > maxOutput {
		return errUnread
	}
	return nil
}

func (e *endpoint) act(f frame, s side) error {
	length, ofConnection := len(f.payload), f.stream == 0
	switch continues := f.kind == continuationFrame; {
	case !e.greeted && f.kind != settingsFrame && f.kind != goAwayFrame:
		return errSettings
	case continues != (e.opening.stream != 0) || continues && f.stream != e.opening.stream:
		return errFrame
	case f.kind == dataFrame:
		return e.readData(f, s)
	case f.kind == headersFrame || continues:
		return e.readHeaders(f, s)
	case f.kind == resetFrame && length == 4 && !ofConnection:
		s.onReset(f.stream, errorCode(binary.BigEndian.Uint32(f.payload)))
	case f.kind == settingsFrame && length%6 == 0 && ofConnection:
		return e.readSettings(f)
	case f.kind == pingFrame && length == 8 && ofConnection:
		if f.flags&flagAck == 0 {
			e.out = append(appendFrameHeader(e.out, length, pingFrame, flagAck, 0), f.payload...)
		}
	case f.kind == goAwayFrame && length >= 8 && ofConnection:
		s.onGoAway(binary.BigEndian.Uint32(f.payload)&maxStreamID, errorCode(binary.BigEndian.Uint32(f.payload[4:])))
	case f.kind == windowFrame && length == 4:
		return e.readWindowUpdate(f, s)
	case f.kind != priorityFrame && f.kind <= continuationFrame: // other kinds are extensions, to be ignored
		return errFrame
	}
	return nil
}

func (e *endpoint) readData(f frame, s side) error {
	content, err := f.content()
	if err != nil {
		return err
	}
	endStream := f.flags&flagEndStream != 0
	e.confirm(&e.flow, 0, len(f.payload), connectionWindow)
	if !endStream {
		if flow := s.flowOf(f.stream); flow != nil {
			e.confirm(flow, f.stream, len(f.payload), streamWindow)
		}
	}
	s.onData(f.stream, content, endStream)
	return nil
}

// confirm opens a window again once half of it is used.
func (e *endpoint) confirm(f *flow, stream uint32, received int, window uint32) {
	f.unconfirmed += uint32(received)
	if f.unconfirmed >= window/2 {
		e.out, f.unconfirmed = appendWord(e.out, windowFrame, stream, f.unconfirmed), 0
	}
}

func (e *endpoint) readHeaders(f frame, s side) (err error) {
	block := f.payload
	if f.kind == headersFrame {
		if block, err = f.content(); err != nil {
			return err
		}
		e.opening, e.block = frame{flags: f.flags, stream: f.stream}, e.block[:0]
	}
	ends := f.flags&flagEndHeaders != 0
	if !ends || f.kind == continuationFrame {
		if len(e.block)+len(block) > maxBlock {
			return errBlockSize
		}
		e.block = append(e.block, block...)
		block = e.block
	}
	if !ends {
		return nil
	}
	e.opening.stream = 0
	// The block of a stream that has ended is decoded too, since it changes the table.
	h, err := e.decoder.decode(block)
	if err != nil {
		return err
	}
	return s.onHeaders(f.stream, h, e.opening.flags&flagEndStream != 0)
}

func (e *endpoint) readSettings(f frame) error {
	if f.flags&flagAck != 0 {
		return nil
	}
	for rest := f.payload; len(rest) > 0; rest = rest[6:] {
		value := binary.BigEndian.Uint32(rest[2:])
		switch binary.BigEndian.Uint16(rest) {
		case settingStreams:
			e.peerStreams = value
		case settingTableSize:
			e.peerTable = min(e.peerTable, int64(value))
		case settingWindow:
			if value > maxWindow {
				return errWindow
			}
			e.peerWindow = int64(value)
		}
	}
	e.greeted, e.out = true, appendFrameHeader(e.out, 0, settingsFrame, flagAck, 0)
	return nil
}

func (e *endpoint) readWindowUpdate(f frame, s side) error {
	flow, initial := &e.flow, int64(defaultWindow)
	if f.stream != 0 {
		flow, initial = s.flowOf(f.stream), e.peerWindow
	}
	if flow == nil {
		return nil
	}
	flow.credit += int64(binary.BigEndian.Uint32(f.payload) & maxWindow)
	if initial+flow.credit > maxWindow {
		return errWindow
	}
	return nil
}

// appendData appends one DATA frame with as much of prefix and then body as the windows allow, and
// returns how much of each that was. If the frame holds all and last is set, it ends the stream.
func (e *endpoint) appendData(stream uint32, f *flow, prefix, body []byte, last bool) (ofPrefix, ofBody int) {
	all := len(prefix) + len(body)
	n := int(min(int64(all), maxFrame, e.peerWindow+f.credit, defaultWindow+e.flow.credit))
	if n <= 0 {
		return 0, 0
	}
	var flags uint8
	if last && n == all {
		flags = flagEndStream
	}
	ofPrefix = min(n, len(prefix))
	e.out = append(append(appendFrameHeader(e.out, n, dataFrame, flags, stream), prefix[:ofPrefix]...), body[:n-ofPrefix]...)
	f.credit, e.flow.credit = f.credit-int64(n), e.flow.credit-int64(n)
	return ofPrefix, n - ofPrefix
}

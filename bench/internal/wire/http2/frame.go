// Package http2 is HTTP/2, and unary gRPC on top of it, for the engine and for the embedded origins.
// Neither side allocates for a request. It imports caps, catalog, http1, protocol and result.
package http2

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

const (
	frameHeader = 9
	// maxFrame is the longest payload that every peer takes. Neither side sends or allows more.
	maxFrame    = 16 << 10
	maxStreamID = 1<<31 - 1
	maxWindow   = 1<<31 - 1
)

type frameKind uint8

const (
	dataFrame frameKind = iota
	headersFrame
	priorityFrame
	resetFrame
	settingsFrame
	pushFrame
	pingFrame
	goAwayFrame
	windowFrame
	continuationFrame
)

const (
	flagEndStream  = 0x1
	flagAck        = 0x1
	flagEndHeaders = 0x4
	flagPadded     = 0x8
	flagPriority   = 0x20
)

const (
	settingTableSize = 1
	settingPush      = 2
	settingStreams   = 3
	settingWindow    = 4
)

// errorCode is why a stream was reset, or a connection closed.
type errorCode uint32

const (
	noError       errorCode = 0
	protocolError errorCode = 1
	refusedStream errorCode = 7
	cancel        errorCode = 8
)

var errorNames = []string{
	"NO_ERROR", "PROTOCOL_ERROR", "INTERNAL_ERROR", "FLOW_CONTROL_ERROR", "SETTINGS_TIMEOUT", "STREAM_CLOSED", "FRAME_SIZE_ERROR", "REFUSED_STREAM",
	"CANCEL", "COMPRESSION_ERROR", "CONNECT_ERROR", "ENHANCE_YOUR_CALM", "INADEQUATE_SECURITY", "HTTP_1_1_REQUIRED",
}

func (c errorCode) String() string {
	if c < errorCode(len(errorNames)) {
		return errorNames[c]
	}
	return fmt.Sprintf("error code %d", uint32(c))
}

var (
	errFrameSize = errors.New("an HTTP/2 frame longer than the 16 KiB that were allowed")
	errFrame     = errors.New("malformed HTTP/2 frame")
)

type frame struct {
	kind   frameKind
	flags  uint8
	stream uint32
	// payload is valid until the next frame is read.
	payload []byte
}

// reader cuts bytes into whole frames.
type reader struct {
	carry []byte // the start of a frame that the input so far has not ended
}

// sizeOf returns the length of the frame that data begins with, as far as data tells.
func sizeOf(data []byte) int {
	if len(data) < frameHeader {
		return frameHeader
	}
	return frameHeader + int(binary.BigEndian.Uint32(data)>>8)
}

// next returns the next frame and the unread rest. Unless complete, all of data is used up.
func (r *reader) next(data []byte) (f frame, rest []byte, complete bool, err error) {
	whole := data
	if size := sizeOf(data); len(r.carry) == 0 && size <= min(len(data), frameHeader+maxFrame) {
		whole, rest = data[:size], data[size:]
	} else {
		for rest = data; len(r.carry) < sizeOf(r.carry); {
			if sizeOf(r.carry) > frameHeader+maxFrame {
				return f, nil, false, errFrameSize
			} else if len(rest) == 0 {
				return f, nil, false, nil
			}
			n := min(len(rest), sizeOf(r.carry)-len(r.carry))
			r.carry, rest = append(r.carry, rest[:n]...), rest[n:]
		}
		whole, r.carry = r.carry, r.carry[:0]
	}
	return frame{frameKind(whole[3]), whole[4], binary.BigEndian.Uint32(whole[5:]) & maxStreamID, whole[frameHeader:]}, rest, true, nil
}

// content returns the payload of a DATA or HEADERS frame without its padding and priority.
func (f frame) content() ([]byte, error) {
	start, padding := 0, 0
	if f.flags&flagPadded != 0 {
		if len(f.payload) == 0 {
			return nil, errFrame
		}
		start, padding = 1, int(f.payload[0])
	}
	if f.kind == headersFrame && f.flags&flagPriority != 0 {
		start += 5
	}
	if f.stream == 0 || start+padding > len(f.payload) {
		return nil, errFrame
	}
	return f.payload[start : len(f.payload)-padding], nil
}

func appendFrameHeader(out []byte, length int, kind frameKind, flags uint8, stream uint32) []byte {
	return append(out, byte(length>>16), byte(length>>8), byte(length), byte(kind), flags, byte(stream>>24), byte(stream>>16), byte(stream>>8), byte(stream))
}

// appendWord appends a RST_STREAM or a WINDOW_UPDATE, which each hold one number.
func appendWord(out []byte, kind frameKind, stream, word uint32) []byte {
	return binary.BigEndian.AppendUint32(appendFrameHeader(out, 4, kind, 0, stream), word)
}

func appendGoAway(out []byte, lastStream uint32, code errorCode) []byte {
	out = binary.BigEndian.AppendUint32(appendFrameHeader(out, 8, goAwayFrame, 0, 0), lastStream)
	return binary.BigEndian.AppendUint32(out, uint32(code))
}

// appendHeaders appends a header block, in as many frames as it takes.
func appendHeaders(out []byte, stream uint32, block []byte, endStream bool) []byte {
	kind, flags := headersFrame, uint8(0)
	if endStream {
		flags = flagEndStream
	}
	for ; len(block) > maxFrame; kind, flags, block = continuationFrame, 0, block[maxFrame:] {
		out = append(appendFrameHeader(out, maxFrame, kind, flags, stream), block[:maxFrame]...)
	}
	return append(appendFrameHeader(out, len(block), kind, flags|flagEndHeaders, stream), block...)
}

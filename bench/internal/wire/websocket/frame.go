// Package websocket is WebSocket, for the engine and for the embedded origins. A request is one
// message, and its reply the next that comes back. It imports caps, catalog, http1, protocol and result.
package websocket

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

type opcode uint8

const (
	continuation  opcode = 0
	textMessage   opcode = 1
	binaryMessage opcode = 2
	closeFrame    opcode = 8
	pingFrame     opcode = 9
	pongFrame     opcode = 10
)

const (
	finalBit, maskBit = 0x80, 0x80
	maxControl        = 125
	// maxHead bounds the request for the upgrade, and its answer.
	maxHead = 1 << 20
)

// A message with a nonce begins with a line that holds it. In the echo, the proof takes its place.
const (
	nonceLabel = protocol.NonceHeader + ": "
	proofLabel = protocol.ProofHeader + ": "
	tagLine    = len(nonceLabel) + protocol.TagLength + len("\n")
)

func appendTagLine(out []byte, label string, tag uint64) []byte {
	return append(protocol.AppendTag(append(out, label...), tag), '\n')
}

func parseTagLine(message []byte, label string) (tag uint64, found bool) {
	if len(message) < tagLine || string(message[:len(label)]) != label {
		return 0, false
	}
	return protocol.ParseTag(message[len(label) : tagLine-1])
}

var (
	errFrame    = errors.New("malformed WebSocket frame")
	errHeadSize = errors.New("the head of the WebSocket upgrade is longer than 1 MiB")
	// normalClosure is the payload of a close frame with the code 1000.
	normalClosure = []byte{0x03, 0xe8}
)

// acceptKey is how a server shows that it has read the client's key, by RFC 6455 section 4.2.2.
func acceptKey(key string) string {
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// cutHead adds data to the HTTP head that is being gathered, and once that is complete returns what follows it.
func cutHead(head *[]byte, data []byte) (rest []byte, complete bool, err error) {
	const end = "\r\n\r\n"
	searched := max(len(*head)-len(end), 0)
	*head = append(*head, data...)
	if i := bytes.Index((*head)[searched:], []byte(end)); i >= 0 {
		return (*head)[searched+i+len(end):], true, nil
	} else if len(*head) > maxHead {
		return nil, false, errHeadSize
	}
	return nil, false, nil
}

// appendHeader begins a frame that is a whole message. A client's has its mask next.
func appendHeader(out []byte, op opcode, length int64, masked byte) []byte {
	out = append(out, finalBit|byte(op))
	switch {
	case length <= maxControl:
		return append(out, masked|byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(out, masked|126), uint16(length))
	}
	return binary.BigEndian.AppendUint64(append(out, masked|127), uint64(length))
}

// mask applies a key, whose first byte is its lowest, and returns the key for the bytes that follow.
func mask(data []byte, key uint32) uint32 {
	wide := uint64(key)<<32 | uint64(key)
	for ; len(data) >= 32; data = data[32:] {
		binary.LittleEndian.PutUint64(data, binary.LittleEndian.Uint64(data)^wide)
		binary.LittleEndian.PutUint64(data[8:], binary.LittleEndian.Uint64(data[8:])^wide)
		binary.LittleEndian.PutUint64(data[16:], binary.LittleEndian.Uint64(data[16:])^wide)
		binary.LittleEndian.PutUint64(data[24:], binary.LittleEndian.Uint64(data[24:])^wide)
	}
	for i := range data {
		data[i] ^= byte(key)
		key = bits.RotateLeft32(key, -8)
	}
	return key
}

// piece is a part of a message, or a whole control frame.
type piece struct {
	op opcode
	// data is valid until the next piece is read.
	data []byte
	last bool
}

// reader takes frames apart as they stream in, and joins the fragments of a message.
type reader struct {
	// masked says which way the frames go: only a client's have a mask.
	masked bool
	header [14]byte
	have   int // of the header
	// The rest describes the frame whose header is complete.
	inFrame, final bool
	op, message    opcode // message is 0 between two
	remaining      int64
	key            uint32
	control        []byte
}

// next returns the next piece and the unread rest. Unless found, all of data is used up. It unmasks data in place.
func (r *reader) next(data []byte) (p piece, rest []byte, found bool, err error) {
	if !r.inFrame {
		if data, err = r.readHeader(data); !r.inFrame || err != nil {
			return p, nil, false, err
		}
	}
	n := min(int64(len(data)), r.remaining)
	p.data, rest = data[:n], data[n:]
	if r.masked {
		r.key = mask(p.data, r.key)
	}
	r.remaining -= n
	r.inFrame = r.remaining > 0
	if r.op >= closeFrame {
		r.control = append(r.control, p.data...)
		return piece{r.op, r.control, true}, rest, !r.inFrame, nil
	}
	p.op, p.last = r.message, r.final && !r.inFrame
	if p.last {
		r.message = 0
	}
	return p, rest, true, nil
}

// headerSize returns the length of the header, as far as what has come of it tells.
func (r *reader) headerSize() int {
	size := 2
	if r.have < size {
		return size
	}
	switch r.header[1] &^ maskBit {
	case 126:
		size += 2
	case 127:
		size += 8
	}
	if r.header[1]&maskBit != 0 {
		size += 4
	}
	return size
}

func (r *reader) readHeader(data []byte) (rest []byte, err error) {
	for r.have < r.headerSize() {
		if len(data) == 0 {
			return nil, nil
		}
		n := copy(r.header[r.have:r.headerSize()], data)
		r.have, data = r.have+n, data[n:]
	}
	h := r.header[:r.have]
	// The reserved bits stay in the opcode, and make it unknown: no extension was agreed.
	r.have, r.inFrame, r.final, r.op, r.control = 0, true, h[0]&finalBit != 0, opcode(h[0]&^finalBit), r.control[:0]
	switch r.remaining = int64(h[1] &^ maskBit); r.remaining {
	case 126:
		r.remaining = int64(binary.BigEndian.Uint16(h[2:]))
	case 127:
		r.remaining = int64(binary.BigEndian.Uint64(h[2:]))
	}
	switch {
	case r.masked != (h[1]&maskBit != 0) || r.remaining < 0:
		return nil, errFrame
	case r.op >= closeFrame && r.op <= pongFrame && r.final && r.remaining <= maxControl:
	case r.op == continuation && r.message != 0:
	case (r.op == textMessage || r.op == binaryMessage) && r.message == 0:
		r.message = r.op
	default:
		return nil, errFrame
	}
	if r.masked {
		r.key = binary.LittleEndian.Uint32(h[len(h)-4:])
	}
	return data, nil
}

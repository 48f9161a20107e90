package http3

import (
	"errors"

	"github.com/quic-go/quic-go/quicvarint"
)

// The kinds of frame, of one-way stream, and of error, from RFC 9114.
const (
	dataFrame     = 0x0
	headersFrame  = 0x1
	settingsFrame = 0x4
	goAwayFrame   = 0x7
	// lastKnownFrame ends the kinds that are no extension.
	lastKnownFrame = 0x9

	controlStream = 0x0

	noError          = 0x100
	requestRejected  = 0x10b
	requestCancelled = 0x10c
)

// maxBlock bounds any frame that is read whole.
const maxBlock = 1 << 20

var errBlockSize = errors.New("headers or trailers longer than 1 MiB")

func appendFrameHeader(out []byte, kind uint64, length int64) []byte {
	return quicvarint.Append(quicvarint.Append(out, kind), uint64(length))
}

// reader takes the frames of a stream apart as they come in.
type reader struct {
	// gathered is the start of a frame's header or, once inFrame, of a payload that is read whole.
	gathered        []byte
	inFrame         bool
	kind, remaining uint64
}

// between reports whether the stream could end here.
func (r *reader) between() bool { return !r.inFrame && len(r.gathered) == 0 }

// next returns a piece of a DATA frame or a whole frame of another known kind, and the unread rest.
// The payload is valid until the next call.
func (r *reader) next(data []byte) (kind uint64, payload, rest []byte, found bool, err error) {
	for !r.inFrame {
		if len(data) == 0 {
			return 0, nil, nil, false, nil
		}
		r.gathered, data = append(r.gathered, data[0]), data[1:]
		kind, n, kindErr := quicvarint.Parse(r.gathered)
		if length, _, err := quicvarint.Parse(r.gathered[n:]); kindErr == nil && err == nil {
			r.inFrame, r.kind, r.remaining, r.gathered = true, kind, length, r.gathered[:0]
		}
	}
	n := min(uint64(len(data)), r.remaining)
	payload, rest = data[:n], data[n:]
	r.remaining -= n
	r.inFrame = r.remaining > 0
	switch {
	case r.kind == dataFrame || r.kind > lastKnownFrame:
		return r.kind, payload, rest, r.kind == dataFrame, nil
	case uint64(len(r.gathered))+n+r.remaining > maxBlock:
		return 0, nil, nil, false, errBlockSize
	case r.inFrame:
		r.gathered = append(r.gathered, payload...)
	case len(r.gathered) > 0:
		payload, r.gathered = append(r.gathered, payload...), r.gathered[:0]
	}
	return r.kind, payload, rest, !r.inFrame, nil
}

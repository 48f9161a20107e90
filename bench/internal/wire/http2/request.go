package http2

import (
	"bytes"
	"net/http"
	"slices"

	"golang.org/x/net/http2/hpack"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// pathLiteral begins a :path that enters no table.
const pathLiteral = 0x04

// load is what the sessions of one worker share.
type load struct {
	mix []*request
	// tableNeed is the room that the headers take which all requests have in common.
	tableNeed     int64
	calls, nonces bool

	scratch scratch
	block   []byte
	spare   []*stream
}

// request is one of the load's, encoded once.
type request struct {
	// A connection's first request puts the common headers in the server's table, and later ones refer to them.
	// Plain is for a server whose table is too small.
	first, later, plain fieldBlock
	length              int64 // of the body
	// prefix comes before the body of a gRPC call, and is nil for any other request.
	prefix []byte
	isHEAD bool
}

// fieldBlock is a header block, and the place after its first header, where a path that varies goes.
type fieldBlock struct {
	bytes  []byte
	pathAt int
}

func newLoad(mix []protocol.Request, fieldsOf func(protocol.Request) []protocol.Header, nonces bool) *load {
	var heads [][]protocol.Header
	for _, r := range mix {
		heads = append(heads, fieldsOf(r))
	}
	l, common := &load{nonces: nonces}, commonFields(heads)
	for _, f := range common {
		l.tableNeed += int64(len(f.Name) + len(f.Value) + entryOverhead)
	}
	for i, r := range mix {
		encoded := &request{length: r.BodyLength(), isHEAD: r.Method == http.MethodHead}
		encoded.first, encoded.later, encoded.plain = encodeHead(heads[i], common)
		l.mix = append(l.mix, encoded)
	}
	return l
}

// commonFields returns the headers that every head has. They must come in one order, so that the table is the same whichever is sent first.
func commonFields(heads [][]protocol.Header) []protocol.Header {
	shared := func(head []protocol.Header) []protocol.Header {
		return slices.DeleteFunc(slices.Clone(head), func(f protocol.Header) bool {
			return slices.ContainsFunc(heads, func(other []protocol.Header) bool { return !slices.Contains(other, f) })
		})
	}
	common := shared(heads[0])
	if slices.ContainsFunc(heads, func(head []protocol.Header) bool { return !slices.Equal(shared(head), common) }) {
		return nil
	}
	return common
}

func encodeHead(fields, common []protocol.Header) (first, later, plain fieldBlock) {
	var buffer bytes.Buffer
	indexing, tableless := hpack.NewEncoder(&buffer), hpack.NewEncoder(&buffer)
	encode := func(ofCommon *hpack.Encoder) (block fieldBlock) {
		buffer.Reset()
		for i, f := range fields {
			encoder := tableless
			if slices.Contains(common, f) {
				encoder = ofCommon
			}
			_ = encoder.WriteField(hpack.HeaderField{Name: f.Name, Value: f.Value}) // a buffer never fails
			if i == 0 {
				block.pathAt = buffer.Len()
			}
		}
		block.bytes = bytes.Clone(buffer.Bytes())
		return block
	}
	tableless.SetMaxDynamicTableSize(0)
	// An encoder announces its table's size once, which only this block may do.
	plain = encode(tableless)
	return encode(indexing), encode(indexing), plain
}

// headerBlock returns a block that is valid until the next call.
func (l *load) headerBlock(s *stream, peerTable int64) []byte {
	block := &s.later
	switch {
	case peerTable < tableSize || l.tableNeed > tableSize:
		block = &s.plain
	case s.id == 1:
		block = &s.first
	}
	if s.path == "" && !l.nonces {
		return block.bytes
	}
	l.block = append(l.block[:0], block.bytes[:block.pathAt]...)
	if s.path != "" {
		l.block = protocol.AppendLiteral(append(l.block, pathLiteral), s.path)
	}
	l.block = append(l.block, block.bytes[block.pathAt:]...)
	if l.nonces {
		l.block = appendTagField(l.block, nonceField, s.Nonce())
	}
	return l.block
}

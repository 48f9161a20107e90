package http2

import (
	"bytes"
	"net/http"

	"golang.org/x/net/http2/hpack"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// request is the load's request, encoded once. The sessions of one worker share it.
type request struct {
	// A connection's first request puts its headers in the server's table, and later ones refer to them.
	// Plain is for a server whose table is too small.
	first, later, plain []byte
	tableNeed           int64
	length              int64 // of the body
	// prefix comes before the body of a gRPC call, and is nil for any other request.
	prefix         []byte
	isHEAD, nonces bool

	scratch scratch
	block   []byte
	spare   []*stream
}

func encodeRequest(r protocol.Request, fields []protocol.Header, nonces bool) *request {
	encoded := &request{length: r.BodyLength(), isHEAD: r.Method == http.MethodHead, nonces: nonces}
	var block bytes.Buffer
	encode := func(e *hpack.Encoder) []byte {
		block.Reset()
		for _, f := range fields {
			_ = e.WriteField(hpack.HeaderField{Name: f.Name, Value: f.Value}) // a buffer never fails
		}
		return bytes.Clone(block.Bytes())
	}
	indexing, plain := hpack.NewEncoder(&block), hpack.NewEncoder(&block)
	plain.SetMaxDynamicTableSize(0)
	encoded.first, encoded.later, encoded.plain = encode(indexing), encode(indexing), encode(plain)
	for _, f := range fields {
		encoded.tableNeed += int64(len(f.Name) + len(f.Value) + entryOverhead)
	}
	return encoded
}

// headerBlock returns a block that is valid until the next call.
func (r *request) headerBlock(s *stream, peerTable int64) []byte {
	block := r.later
	switch {
	case peerTable < tableSize || r.tableNeed > tableSize:
		block = r.plain
	case s.id == 1:
		block = r.first
	}
	if !r.nonces {
		return block
	}
	r.block = appendTagField(append(r.block[:0], block...), nonceField, s.Nonce())
	return r.block
}

package http3

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/quic-go/qpack"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// reply reads what comes back on a request's stream, and reports its head and its body.
type reply struct {
	reader reader
	isHEAD bool
	status int // 0 until the final head
	// declared is the content-length, or -1.
	declared, received int64
	trailed            bool
}

func (r *reply) feed(data []byte, to protocol.Stream) error {
	for len(data) > 0 {
		kind, payload, rest, found, err := r.reader.next(data)
		data = rest
		switch {
		case err != nil:
			return protocol.Malformed(err.Error())
		case !found:
		case kind == dataFrame && r.status != 0 && !r.trailed:
			r.received += int64(len(payload))
			to.Body(payload)
		case kind != headersFrame || r.trailed:
			return protocol.Malformed(fmt.Sprintf("an HTTP/3 frame of type %d out of place", kind))
		case r.status != 0:
			r.trailed = true
		default:
			if err := r.readHead(payload, to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reply) readHead(block []byte, to protocol.Stream) error {
	var head protocol.Head
	r.declared = -1
	for next := qpack.NewDecoder().Decode(block); ; {
		field, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if protocol.IsForbiddenField(field.Name) || field.Name == ":status" && head.Status != 0 {
			return protocol.ErrForbiddenField
		}
		switch field.Name {
		case ":status":
			head.Status, err = strconv.Atoi(field.Value)
		case "content-length":
			r.declared, err = strconv.ParseInt(field.Value, 10, 64)
		case "content-encoding":
			head.Encoded = head.Encoded || field.Value != "" && !strings.EqualFold(field.Value, "identity")
		case "bench-generation":
			head.Generation = protocol.ParseGeneration(field.Value)
		case "bench-proof":
			head.Proof, head.HasProof = protocol.ParseTag([]byte(field.Value))
		}
		if err != nil {
			return protocol.Malformed("headers that cannot be decoded")
		}
	}
	switch {
	case head.Status < 100 || head.Status > 999:
		return protocol.Malformed("no valid :status")
	case head.Status < 200:
		return nil
	case r.isHEAD || head.Status == 204 || head.Status == 304:
		r.declared = 0
	}
	r.status = head.Status
	to.Head(head)
	return nil
}

// end returns nil if the stream's end completes the reply.
func (r *reply) end() error {
	switch {
	case r.status == 0 || !r.reader.between():
		return errors.New("the stream ended before the reply did")
	case r.declared >= 0 && r.declared != r.received:
		return protocol.Malformed(fmt.Sprintf("%d bytes of body under a content-length of %d", r.received, r.declared))
	}
	return nil
}

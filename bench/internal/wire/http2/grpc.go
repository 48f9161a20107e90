package http2

import (
	"encoding/binary"
	"net/http"
	"net/url"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// GRPC is unary gRPC. The request's body and the reply's are each one message, without its prefix.
var GRPC = protocol.Protocol{ALPN: Protocol.ALPN, Greeting: Protocol.Greeting, NewClients: newCallers, NewServer: newServer}

const (
	grpcType = "application/grpc"
	// prefixLength is that of a flag for compression and the message's length.
	prefixLength = 5
	// unknownCall is the status that gRPC gives to one that it cannot read. The highest bounds the kinds that are counted.
	unknownCall, highestCallStatus = 2, 999
)

func messagePrefix(length int64) (prefix [prefixLength]byte) {
	binary.BigEndian.PutUint32(prefix[1:], uint32(length))
	return prefix
}

func newCallers(mix []protocol.Request, nonces bool) func() protocol.Client {
	l := newLoad(mix, callFields, nonces)
	l.calls = true
	for _, r := range l.mix {
		r.prefix = new(messagePrefix(r.length))[:]
	}
	return l.newClient
}

func callFields(r protocol.Request) []protocol.Header {
	r.Method = http.MethodPost
	fields := slices.DeleteFunc(r.Fields(), func(h protocol.Header) bool { return h.Name == "content-length" })
	if _, found := r.Header("Content-Type"); !found {
		fields = append(fields, protocol.Header{Name: "content-type", Value: grpcType})
	}
	return append(fields, protocol.Header{Name: "te", Value: "trailers"})
}

// isCall reports whether a reply is to be read as gRPC. Any other status fails as it does in HTTP.
func (c *client) isCall(s *stream) bool { return c.calls && s.head.Status/100 == 2 }

// message follows the one message of a call through its DATA frames.
type message struct {
	prefix [prefixLength]byte
	// prefixed counts what has come of the prefix, and length what has come after it.
	prefixed int
	length   int64
}

// take returns the part of content that follows the prefix.
func (m *message) take(content []byte) []byte {
	n := copy(m.prefix[m.prefixed:], content)
	m.prefixed, m.length = m.prefixed+n, m.length+int64(len(content)-n)
	return content[n:]
}

func (m *message) whole() bool {
	return m.prefixed == prefixLength && m.length == int64(binary.BigEndian.Uint32(m.prefix[1:]))
}

func (s *stream) readMessage(content []byte) {
	s.Body(s.message.take(content))
	if s.message.prefix[0] != 0 && !s.head.Encoded {
		s.head.Encoded = true
		s.Head(s.head)
	}
}

// callOutcome judges a call by its trailers, or by its headers if it had nothing else.
func (s *stream) callOutcome(last *head) error {
	switch status := last.callStatus; {
	case status == absent:
		return protocol.Malformed("no grpc-status at the end of the call")
	case status != 0:
		if status == invalid || status > highestCallStatus {
			status = unknownCall
		}
		text, err := url.PathUnescape(string(last.callMessage))
		if err != nil {
			text = string(last.callMessage)
		}
		return protocol.CallError{Status: int(status), Message: text}
	case s.head.Status != http.StatusOK || !s.isGRPC:
		return protocol.Malformed("grpc-status 0 without status 200 and the content type of gRPC")
	case !s.message.whole():
		return protocol.Malformed("grpc-status 0 without exactly one whole message")
	case s.message.prefix[0] > 1 || s.message.prefix[0] == 1 && !s.mayCompress:
		return protocol.Malformed("a message with an unknown flag, or compressed without a grpc-encoding")
	}
	return nil
}

package websocket

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// The payloads of close frames with the codes 1002 and 1009.
var protocolError, messageTooBig = []byte{0x03, 0xea}, []byte{0x03, 0xf1}

// server echoes each message. It hands any request before the upgrade to HTTP/1.1, since a proxy may use one connection for both.
type server struct {
	answer func(protocol.Incoming) protocol.Answer
	head   []byte
	// plain serves a request that is no upgrade, and is nil again once that is answered.
	plain             protocol.Server
	upgraded, closing bool
	reader            reader
	message           []byte
}

func newServer(answer func(protocol.Incoming) protocol.Answer) protocol.Server {
	return &server{answer: answer, reader: reader{masked: true}}
}

func (s *server) Closing() bool { return s.closing }

func (s *server) Serve(data, buffer []byte) (head, body, rest []byte) {
	switch {
	case s.plain != nil:
		return s.servePlain(data, buffer)
	case !s.upgraded:
		return s.upgrade(data, buffer)
	}
	for len(data) > 0 && !s.closing {
		p, rest, found, err := s.reader.next(data)
		data = rest
		switch {
		case err != nil:
			buffer = s.close(buffer, protocolError)
		case !found || p.op == pongFrame:
		case p.op == closeFrame:
			buffer = s.close(buffer, p.data[:min(len(p.data), 2)])
		case p.op == pingFrame:
			buffer = appendFrame(buffer, pongFrame, p.data)
		case len(s.message)+len(p.data) > caps.MessageSize+tagLine:
			buffer = s.close(buffer, messageTooBig)
		case p.last && len(s.message) == 0:
			buffer = s.echo(buffer, p.op, p.data)
		case p.last:
			s.message = append(s.message, p.data...)
			buffer, s.message = s.echo(buffer, p.op, s.message), s.message[:0]
		default:
			s.message = append(s.message, p.data...)
		}
	}
	return buffer, nil, nil
}

func (s *server) upgrade(data, buffer []byte) (head, body, rest []byte) {
	rest, complete, err := cutHead(&s.head, data)
	if !complete && err == nil {
		return nil, nil, nil
	}
	gathered := s.head
	s.head = nil
	request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(gathered)))
	if err != nil || !strings.EqualFold(request.Header.Get("Upgrade"), "websocket") || request.Header.Get("Sec-WebSocket-Key") == "" {
		s.plain = http1.Protocol.NewServer(func(r protocol.Incoming) protocol.Answer {
			s.plain = nil
			return s.answer(r)
		})
		return s.servePlain(gathered, buffer)
	}
	s.upgraded = true
	const accepted = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n"
	return fmt.Appendf(buffer, accepted, acceptKey(request.Header.Get("Sec-WebSocket-Key"))), nil, rest
}

func (s *server) servePlain(data, buffer []byte) (head, body, rest []byte) {
	plain := s.plain
	head, body, rest = plain.Serve(data, buffer)
	s.closing = plain.Closing()
	return head, body, rest
}

func (s *server) echo(buffer []byte, op opcode, message []byte) []byte {
	request := protocol.Incoming{Protocol: catalog.WebSocket}
	if request.Nonce, request.HasNonce = parseTagLine(message, nonceLabel); request.HasNonce {
		request.Body.Add(message[tagLine:])
		appendTagLine(message[:0], proofLabel, s.answer(request).Proof)
	}
	return appendFrame(buffer, op, message)
}

func (s *server) close(buffer, code []byte) []byte {
	s.closing = true
	return appendFrame(buffer, closeFrame, code)
}

func appendFrame(out []byte, op opcode, payload []byte) []byte {
	return append(appendHeader(out, op, int64(len(payload)), 0), payload...)
}

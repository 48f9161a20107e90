package http1

import (
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// copyBelow is the body length under which one copy is cheaper than a gathered write.
const copyBelow = 4 << 10

// server answers requests in order, also pipelined ones.
type server struct {
	answer  func(protocol.Incoming) protocol.Answer
	parser  parser
	digest  proof.Digest
	closing bool
}

func newServer(answer func(protocol.Incoming) protocol.Answer) protocol.Server {
	s := &server{answer: answer}
	s.parser.expectRequest()
	return s
}

func (s *server) Closing() bool { return s.closing }

func (s *server) Serve(data, buffer []byte) (head, body, rest []byte) {
	for {
		event, piece, rest, err := s.parser.next(data)
		data = rest
		switch {
		case err != nil:
			s.closing = true
			return append(buffer, "HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"...), nil, nil
		case event == needMore:
			return nil, nil, nil
		case event == bodyPiece:
			s.digest.Add(piece)
		case event == headDone && s.parser.head.expectsContinue:
			return append(buffer, "HTTP/1.1 100 Continue\r\n\r\n"...), nil, rest
		case event == messageDone:
			head, body = s.reply(buffer)
			return head, body, rest
		}
	}
}

// reply answers the request that was just read, and readies s for the next.
func (s *server) reply(buffer []byte) (head, body []byte) {
	request := &s.parser.head
	a := s.answer(protocol.Incoming{
		Protocol: catalog.HTTP1, Path: request.path, Body: s.digest, Nonce: request.tag, HasNonce: request.tagged, IsHEAD: request.isHEAD, HTTP10: request.http10,
	})
	start := "HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nContent-Length: "
	if !a.Found {
		start = "HTTP/1.1 404 Not Found\r\nContent-Length: "
	}
	head = strconv.AppendInt(append(buffer, start...), a.Length, 10)
	if request.tagged {
		head = protocol.AppendTag(append(head, "\r\n"+protocol.ProofHeader+": "...), a.Proof)
	}
	if request.closes {
		head = append(head, "\r\nConnection: close"...)
	} else if request.http10 {
		head = append(head, "\r\nConnection: keep-alive"...)
	}
	head = append(head, "\r\n\r\n"...)
	s.closing, s.digest = request.closes, proof.Digest{}
	s.parser.expectRequest()
	if len(a.Body) < copyBelow {
		return append(head, a.Body...), nil
	}
	return head, a.Body
}

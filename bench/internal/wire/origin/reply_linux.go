package origin

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
)

// copyBelow is the body length under which one copy is cheaper than a gathered write.
const copyBelow = 4 << 10

var (
	goOn       = []byte("HTTP/1.1 100 Continue\r\n\r\n")
	badRequest = []byte("HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
	notFound   = &reply{head: "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n"}
)

type reply struct {
	head   string // without the proof and the empty line
	length int64
}

func newReplies(bodies map[string]int64) map[string]*reply {
	replies := make(map[string]*reply, len(bodies))
	for path, length := range bodies {
		head := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nContent-Length: %d\r\n", length)
		replies[path] = &reply{head, length}
	}
	return replies
}

// answer makes the reply to the request that c has just read, and readies c for the next.
func (l *loop) answer(c *conn) (head, body []byte) {
	request := &c.parser.Head
	r, found := l.replies[string(request.Path)]
	if !found {
		r = notFound
	}
	secret := l.prover.Secret(request.Tag)
	if !request.IsHEAD {
		body = l.prover.Content(secret, r.length)
	}
	head = l.output[:0]
	head = append(head, r.head...)
	if request.Tagged {
		l.count(c)
		var tag [http1.TagLength]byte
		http1.PutTag(tag[:], l.prover.Proof(secret, c.digest, int64(len(body))))
		head = append(append(append(head, http1.ProofHeader+": "...), tag[:]...), "\r\n"...)
	}
	if c.closing = request.Close; c.closing {
		head = append(head, "Connection: close\r\n"...)
	} else if request.HTTP10 {
		head = append(head, "Connection: keep-alive\r\n"...)
	}
	if head = append(head, "\r\n"...); len(body) < copyBelow {
		head, body = append(head, body...), nil
	}
	l.output, c.digest = head, proof.Digest{}
	c.parser.ExpectRequest()
	return head, body
}

func (l *loop) count(c *conn) {
	c.origin.requests.Add(1)
	if !c.counted {
		c.counted = true
		c.origin.connections.Add(1)
	}
	if l.pool.seen.repeats(c.parser.Head.Tag) {
		c.origin.repeats.Add(1)
	}
	if c.parser.Head.HTTP10 {
		c.origin.http10.Add(1)
	}
}

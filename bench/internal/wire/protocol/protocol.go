// Package protocol is what a protocol must provide: a client session for the engine and a server
// session for the embedded origins. A session only turns messages into bytes and back. It does no
// I/O, reads no clock, and is used by one goroutine. The package imports only proof.
package protocol

import (
	"errors"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
)

// Protocol makes the sessions of one protocol.
type Protocol struct {
	// ALPN is its name in a TLS handshake.
	ALPN string
	// NewClients prepares a request for one worker, and returns what makes the session of each
	// connection. With nonces, every request must carry its stream's Nonce.
	NewClients func(r Request, nonces bool) func() Client
	// NewServer makes the session of a connection to an origin, which calls answer with each whole request.
	NewServer func(answer func(Incoming) Answer) Server
}

// Client is the engine's side of one connection.
type Client interface {
	// Free returns how many more requests it can take now.
	Free() int
	// Err is nil unless it will never take another, and io.EOF if that is the server's wish.
	// The worker replaces the connection once the streams in flight have ended.
	Err() error
	// Begin takes a request. It is only called while Free is above 0.
	Begin(Stream)
	// Cancel gives up a stream, which hears nothing more, and reports whether its reply had begun.
	Cancel(Stream) (begun bool)
	// Output returns the next bytes to write, if any, and Wrote says how many of them were written.
	Output() (first, second []byte)
	Wrote(n int)
	// Feed takes bytes that were read, and must not keep them. An error fails every stream.
	Feed(data []byte) error
	// EOF says that the server has closed in order, which may complete a reply.
	EOF()
	// Skippable returns how many of the next bytes are body that no stream wants. It may always
	// return 0. Skip takes the place of Feed for those that were then dropped unread.
	Skippable() int64
	Skip(n int) error
}

// Stream is one request in flight. The worker implements it, and a Client reports to it.
type Stream interface {
	Nonce() uint64
	// Unsent returns the next bytes of the request's body: none at its end, or while the rest is held back.
	Unsent() []byte
	// Sent says that more of the request was written, n bytes of it from Unsent, and whether it is now whole.
	Sent(n int, whole bool)
	Head(Head)
	// Body takes the next piece of the reply's body. Unless WantsBody, Skipped may just count it.
	Body(piece []byte)
	WantsBody() bool
	Skipped(n int)
	// End is the last call. It has nil for a complete reply, or else why the server gave up this stream alone.
	End(err error)
}

// ErrRefused ends a stream that the server did not act on. The worker sends it again, once.
var ErrRefused = errors.New("the server refused the request")

// Head is what the worker needs of a reply's head.
type Head struct {
	Status   int // from 100 to 999
	Proof    uint64
	HasProof bool
	// Encoded says that the body has a content coding, such as gzip.
	Encoded bool
	HTTP10  bool
}

// Server is an origin's side of one connection.
type Server interface {
	// Serve reads data until it has something to write, which is head and then body, and returns the
	// unread rest. It appends head to buffer. Head is empty once there is nothing more to do.
	Serve(data, buffer []byte) (head, body, rest []byte)
	// Closing reports whether the connection ends after what Serve has returned.
	Closing() bool
}

// Incoming is a request that an origin has read whole.
type Incoming struct {
	Path             []byte // without the query
	Body             proof.Digest
	Nonce            uint64
	HasNonce, IsHEAD bool
	HTTP10           bool
}

// Answer is an origin's reply. It carries Proof if the request had a nonce.
type Answer struct {
	Found bool
	// Length is the one to declare, and Body is empty for a HEAD request. Its bytes never change.
	Length int64
	Body   []byte
	Proof  uint64
}

// Request is what every request of a load has in common. Package load documents its fields.
type Request struct {
	URL, Method string
	Headers     map[string]string
	Body        []byte
	BodySize    int64
	Chunked     bool
}

// BodyLength returns the length of the body, whether it is given or generated.
func (r Request) BodyLength() int64 { return int64(len(r.Body)) + r.BodySize }

// Header returns the value of a header, whatever the case of its name.
func (r Request) Header(name string) (string, bool) {
	for key, value := range r.Headers {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

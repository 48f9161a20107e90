// Package protocol is what a protocol must provide: a client session for the engine and a server
// session for the embedded origins. A session only turns messages into bytes and back. It does no
// I/O, reads no clock, and is used by one goroutine. The package imports caps, catalog, network, proof, schedule and result.
package protocol

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Protocol makes the sessions of one protocol.
type Protocol struct {
	// ALPN is its name in a TLS handshake.
	ALPN string
	// Greeting is what a new connection waits for before it takes a request, if anything.
	Greeting string
	// NewClients prepares the requests of a mix, or the only one, for a worker, and returns what makes the session of each
	// connection. With nonces, every request must carry its stream's Nonce.
	NewClients func(mix []Request, nonces bool) func() Client
	// NewServer makes the session of a connection to an origin, which calls answer with each whole request.
	NewServer func(answer func(Incoming) Answer) Server
	// NewTransport takes the place of both where a library does its own I/O.
	NewTransport func(mix []Request, nonces bool, o network.Options, l schedule.Lane, h network.Handler) (Transport, error)
}

// Transport is a worker's network and its sessions in one. It reports to the streams as it delivers
// its events. It then calls Received with what it has read, so that the worker counts that and looks at the session.
type Transport interface {
	network.Network
	// Session returns that of a connection which has just been reported as Connected.
	Session(id int) Client
	// Dropped returns how many datagrams the kernel had no room for. It is complete after Close.
	Dropped() int64
}

// Client is the engine's side of one connection.
type Client interface {
	// Free returns how many more requests the protocol and the server let it take now.
	Free() int
	// Agreed returns the connection's settings. It is zero until the Greeting has come, and if there are none.
	Agreed() result.Session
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
	// Goodbye is the last call on an idle connection that is closed in order. It returns the bytes to write first.
	Goodbye() []byte
}

// Stream is one request in flight. The worker implements it, and a Client reports to it.
type Stream interface {
	// Entry returns which request of the mix it is and, if that one's PathVaries, its escaped path and query.
	Entry() (index int, path string)
	Nonce() uint64
	// Last reports whether its connection will take no further request.
	Last() bool
	// Unsent returns the next bytes of the request's body: none at its end, or while the rest is held back.
	Unsent() []byte
	// Sent says that more of the request was written or is in the output, n bytes of it from Unsent, and whether it is now whole.
	Sent(n int, whole bool)
	Head(Head)
	// Body takes the next piece of the reply's body. Unless WantsBody, Skipped may just count it.
	Body(piece []byte)
	WantsBody() bool
	Skipped(n int)
	// End is the last call. It has nil for a complete reply, or else why the server gave up this stream alone.
	End(err error)
}

// Head is what the worker needs of a reply's head.
type Head struct {
	Status   int // from 100 to 999
	Proof    uint64
	HasProof bool
	// Encoded says that the body has a content coding, such as gzip.
	Encoded bool
	HTTP10  bool
	// Generation is that of the target's config, or 0 if the reply names none.
	Generation int
}

// Server is an origin's side of one connection.
type Server interface {
	// Serve reads some of data, which it may change, and returns what to write, as head and then body, and the
	// unread rest. It appends head to buffer. Called without data, it has an empty head once there is nothing more to write.
	Serve(data, buffer []byte) (head, body, rest []byte)
	// Closing reports whether the connection ends after what Serve has returned.
	Closing() bool
}

// Multiplexer is a Server that gives its requests a Stream, since it may answer them in any order.
type Multiplexer interface {
	// Release lets an answer go that was Held. The stream may have been given up meanwhile.
	Release(stream uint32)
}

// Incoming is a request that an origin has read whole.
type Incoming struct {
	Protocol string
	// Stream is 0 where a connection's replies keep their order.
	Stream           uint32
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
	// Held, for a request that has a Stream, keeps the answer back until it is released.
	Held bool
}

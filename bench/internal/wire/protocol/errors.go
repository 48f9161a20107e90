package protocol

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// The ways in which a stream or a connection ends that the worker tells apart.
var (
	// ErrRefused ends a stream that the server did not act on. The worker sends it again, once.
	ErrRefused = errors.New("the server refused the stream")
	// ErrUnprocessed ends a stream that a server left out as it closed a connection on which it took others. The worker sends it again.
	ErrUnprocessed = errors.New("the server closed the connection before it took the request")
	// ErrSpent says that a connection has no stream IDs left, which is not the server's doing.
	ErrSpent = errors.New("the connection has no stream IDs left")
	// ErrMalformed is wrapped by the error of a stream whose reply breaks the protocol.
	ErrMalformed = errors.New("malformed reply")
	// ErrFallback is wrapped by the error of a connection on which the server would speak only HTTP/1.1.
	ErrFallback = errors.New("the server fell back to HTTP/1.1")
)

// Malformed returns an ErrMalformed that says why.
func Malformed(why string) error { return fmt.Errorf("%w: %s", ErrMalformed, why) }

// ErrForbiddenField ends a stream whose head a browser would refuse.
var ErrForbiddenField = Malformed("a second :status, a header name in upper case, or a header that only HTTP/1.1 has")

// LeftOut returns the end of a stream that a server will not take as it closes a connection. One
// that took no other may do so on every connection, so that counts as a refusal.
func LeftOut(tookOthers bool) error {
	if tookOthers {
		return ErrUnprocessed
	}
	return ErrRefused
}

// Closing is an io.EOF that says why the server closes the connection.
type Closing string

func (c Closing) Error() string { return string(c) }
func (Closing) Unwrap() error   { return io.EOF }

// CallError ends a gRPC call whose grpc-status is not OK.
type CallError struct {
	Status  int
	Message string
}

func (e CallError) Error() string {
	const longest = 200
	text := catalog.CallStatus(e.Status)
	if e.Message != "" {
		text += fmt.Sprintf(": %.*q", longest, strings.ToValidUTF8(e.Message, "?"))
	}
	return text
}

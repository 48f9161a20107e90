// Package teststream has a stream that writes down what a client session reports to it. It imports only protocol.
package teststream

import "github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"

// Stream is a request without a body. Two are equal if they were told the same, in pieces of whatever size.
type Stream struct {
	Reply   protocol.Head
	Content string
	// Ends counts the calls of End, and Failure is the error of the last.
	Ends    int
	Failure string
}

var _ protocol.Stream = (*Stream)(nil)

// Nonce implements protocol.Stream, as do the methods below.
func (*Stream) Nonce() uint64 { return 1 }

//revive:disable:exported

func (*Stream) Entry() (int, string) { return 0, "" }
func (*Stream) Last() bool           { return false }
func (*Stream) Unsent() []byte       { return nil }
func (*Stream) Sent(int, bool)       {}
func (*Stream) WantsBody() bool      { return true }
func (*Stream) Skipped(int)          {}

func (s *Stream) Head(h protocol.Head) { s.mustBeOpen().Reply = h }
func (s *Stream) Body(piece []byte)    { s.mustBeOpen().Content += string(piece) }

func (s *Stream) End(err error) {
	s.mustBeOpen().Ends++
	if err != nil {
		s.Failure = err.Error()
	} else if s.Reply.Status < 100 || s.Reply.Status > 999 {
		panic("a complete reply without a status")
	}
}

func (s *Stream) mustBeOpen() *Stream {
	if s.Ends > 0 {
		panic("a report after the end of the stream")
	}
	return s
}

// Drain takes all of a session's output.
func Drain(c protocol.Client) (written []byte) {
	for first, second := c.Output(); len(first)+len(second) > 0; first, second = c.Output() {
		written = append(append(written, first...), second...)
		c.Wrote(len(first) + len(second))
	}
	return written
}

// Serve gives a server's session the pieces in turn, and returns all that it writes.
func Serve(s protocol.Server, pieces ...[]byte) (written []byte) {
	for _, piece := range pieces {
		for rest, more := append([]byte(nil), piece...), true; more && !s.Closing(); {
			given := len(rest)
			var head, body []byte
			head, body, rest = s.Serve(rest, nil)
			written, more = append(append(written, head...), body...), given > 0 || len(head) > 0
		}
	}
	return written
}

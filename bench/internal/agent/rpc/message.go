// Package rpc carries typed calls from a controller to an agent, as lines of
// JSON-RPC 1.0. Unlike net/rpc, it checks both sides of a call at compile time,
// and passes a caller's cancellation on to the handler. It imports nothing of bench.
package rpc

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// maxMessage has room for the largest body that a spec can hold, three times over in base64.
const maxMessage = 256 << 20

// Method is a call, declared once for the client and the server.
type Method[Args, Reply any] struct {
	Name string
	// Timeout is how long a caller waits before it cancels the call.
	Timeout time.Duration
}

// request is a call or, with Cancel, the cancellation of the call with that ID.
type request struct {
	ID     uint64             `json:"id"`
	Method string             `json:"method,omitzero"`
	Params [1]json.RawMessage `json:"params,omitzero"`
	Cancel bool               `json:"cancel,omitzero"`
}

type response struct {
	ID     uint64          `json:"id"`
	Result json.RawMessage `json:"result,omitzero"`
	Error  ServerError     `json:"error,omitzero"`
}

// ServerError is an error that a handler returned.
type ServerError string

func (e ServerError) Error() string { return string(e) }

// receive passes each line's message to handle, until that or the input fails.
// It limits the length of a line, since a JSON decoder would buffer an endless value.
func receive[Message any](in io.Reader, limit int64, handle func(Message) error) error {
	source := &io.LimitedReader{R: in}
	lines := bufio.NewReader(source)
	for {
		source.N = limit
		var message Message
		switch line, err := lines.ReadBytes('\n'); {
		case err != nil && source.N == 0:
			return fmt.Errorf("a message is longer than %d MiB", limit>>20)
		case err != nil:
			return err
		case line[0] != '{':
			return fmt.Errorf("%.100q came in place of a message. Check that the agent is a bench binary", line)
		case json.Unmarshal(line, &message) != nil: // not quoted, since a message may hold a credential
			return errors.New("a message is not JSON-RPC")
		}
		if err := handle(message); err != nil {
			return err
		}
	}
}

package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// maxOpenCalls is far more than a controller has unanswered at once.
const maxOpenCalls = 64

// ErrLeaseLapsed means that a server heard nothing for as long as its lease.
var ErrLeaseLapsed = errors.New("the controller went silent")

// Server holds a handler for each method, by its name.
type Server map[string]func(ctx context.Context, params []byte) (result []byte, err error)

// Handle has s answer the method with handler, whose context ends with the call.
func (m Method[Args, Reply]) Handle(s Server, handler func(context.Context, Args) (Reply, error)) {
	s[m.Name] = func(ctx context.Context, params []byte) ([]byte, error) {
		var args Args
		if err := json.Unmarshal(params, &args); err != nil {
			return nil, err
		}
		reply, err := handler(ctx, args)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
}

// Serve answers calls, each in its own goroutine, until ctx or the input ends, which is no error,
// or until the lease lapses or the input breaks the protocol. It then cancels the calls that are
// running, but does not wait for them: on a dead link they may never finish a write.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer, lease time.Duration) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer func() { stop(err) }()
	lapse := time.NewTimer(lease)
	defer lapse.Stop()
	ended := make(chan error, 1)
	go func() { ended <- s.dispatch(ctx, renewing{in, func() { lapse.Reset(lease) }}, out) }()
	select {
	case <-ctx.Done():
		return nil
	case <-lapse.C:
		return ErrLeaseLapsed
	case err := <-ended:
		if errors.Is(err, io.EOF) {
			return nil
		}
		return fmt.Errorf("read the controller's call: %w", err)
	}
}

// dispatch starts and cancels calls until the input fails.
func (s Server) dispatch(ctx context.Context, in io.Reader, out io.Writer) error {
	var cancels sync.Map
	var open atomic.Int32
	var writing sync.Mutex
	return receive(in, maxMessage, func(r request) error {
		if r.Cancel {
			if cancel, found := cancels.Load(r.ID); found {
				cancel.(context.CancelFunc)()
			}
			return nil
		}
		if open.Add(1) > maxOpenCalls {
			return fmt.Errorf("more than %d calls are unanswered", maxOpenCalls)
		}
		ctx, cancel := context.WithCancel(ctx)
		cancels.Store(r.ID, cancel)
		go func() {
			defer open.Add(-1)
			response := s.answer(ctx, r)
			cancels.Delete(r.ID)
			cancel()
			writing.Lock()
			defer writing.Unlock()
			_ = json.NewEncoder(out).Encode(response) // a dead link shows in the input, or by the lease
		}()
		return nil
	})
}

func (s Server) answer(ctx context.Context, r request) response {
	handler, known := s[r.Method]
	if !known {
		return response{ID: r.ID, Error: ServerError(fmt.Sprintf("the agent has no method %.100q", r.Method))}
	}
	result, err := handler(ctx, r.Params[0])
	if ctx.Err() != nil {
		// What a handler makes of being cut short is no result. Only a caller that has not cancelled reads this.
		err = fmt.Errorf("the agent was stopped: %w", context.Cause(ctx))
	}
	if err != nil {
		return response{ID: r.ID, Error: ServerError(err.Error())}
	}
	return response{ID: r.ID, Result: result}
}

// renewing renews the lease with any input, since a heartbeat can queue behind a long message.
type renewing struct {
	io.Reader
	renew func()
}

func (r renewing) Read(p []byte) (int, error) {
	defer r.renew()
	return r.Reader.Read(p)
}

package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	double = Method[int, int]{Name: "Double", Timeout: time.Minute}
	hang   = Method[int, int]{Name: "Hang", Timeout: time.Minute}
)

// newServer doubles numbers, and tells stopped the argument of each hanging call once it is cancelled.
func newServer(stopped chan<- int) Server {
	s := Server{}
	double.Handle(s, func(_ context.Context, n int) (int, error) {
		if n < 0 {
			return 0, errors.New("negative")
		}
		return 2 * n, nil
	})
	hang.Handle(s, func(ctx context.Context, n int) (int, error) {
		<-ctx.Done()
		stopped <- n
		return n, nil
	})
	return s
}

func connect(t *testing.T, s Server) (*Client, net.Conn) {
	t.Helper()
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	go func() { _ = s.Serve(t.Context(), far, far, time.Hour) }()
	return NewClient(near), far
}

func TestCallsAreAnswered(t *testing.T) {
	c, _ := connect(t, newServer(nil))
	if got, err := double.Call(t.Context(), c, 21); got != 42 || err != nil {
		t.Errorf("got %d and %v", got, err)
	}
	if _, err := double.Call(t.Context(), c, -1); !errors.Is(err, ServerError("negative")) {
		t.Errorf("a handler's error came as %v", err)
	}
	if _, err := (Method[int, int]{Name: "Absent", Timeout: time.Minute}).Call(t.Context(), c, 1); !errors.As(err, new(ServerError)) {
		t.Errorf("an unknown method gave %v", err)
	}
}

func TestOnlyTheCallThatEndsIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped, timedOut := make(chan int, 2), make(chan error)
		c, _ := connect(t, newServer(stopped))
		began := time.Now()
		go func() {
			_, err := hang.Call(t.Context(), c, 2)
			timedOut <- err
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := hang.Call(ctx, c, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if n := <-stopped; n != 1 || time.Since(began) != time.Second {
			t.Errorf("call %d stopped after %v", n, time.Since(began))
		}
		if n, err := <-stopped, <-timedOut; n != 2 || time.Since(began) != hang.Timeout || !strings.Contains(err.Error(), "does not answer") {
			t.Errorf("call %d stopped after %v, with %v", n, time.Since(began), err)
		}
		if _, err := double.Call(t.Context(), c, 1); err != nil {
			t.Errorf("a later call failed: %v", err)
		}
	})
}

func TestDeadLinkEndsCallsOnBothSides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := make(chan int, 1)
		c, far := connect(t, newServer(stopped))
		began := time.Now()
		time.AfterFunc(time.Second, func() { _ = far.Close() })
		_, err := hang.Call(t.Context(), c, 1)
		<-stopped
		if err == nil || !strings.Contains(err.Error(), "the agent is gone") || time.Since(began) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessValueIsNotBuffered(t *testing.T) {
	for start, c := range map[string]struct{ repeated, want string }{
		`{"a":"`: {strings.Repeat("a", 1000), "longer than 1 MiB"},
		`{"a":[`: {"\n", "not JSON"},
		"1":      {"1\n", `"11\n" came in place of a message`},
	} {
		err := receive(io.MultiReader(strings.NewReader(start), endless(c.repeated)), 1<<20, func(request) error { return nil })
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", start, err, c.want)
		}
	}
}

func TestLimitIsForEachMessage(t *testing.T) {
	received := 0
	err := receive(strings.NewReader(strings.Repeat(`{"a":1}`+"\n", 10)), 8, func(request) error {
		received++
		return nil
	})
	if received != 10 || !errors.Is(err, io.EOF) {
		t.Errorf("got %d messages and %v", received, err)
	}
}

func TestCallsCannotPileUp(t *testing.T) {
	unread, out := io.Pipe()
	defer unread.Close()
	err := newServer(nil).Serve(t.Context(), endless(`{"id":0,"method":"Double","params":[1]}`+"\n"), out, time.Hour)
	if err == nil || !strings.Contains(err.Error(), "calls are unanswered") {
		t.Errorf("got %v", err)
	}
}

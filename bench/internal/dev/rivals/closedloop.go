//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A dialer opens one connection, which lasts as long as the process.
type dialer func(ctx context.Context, j job) (exchange, error)

// An exchange makes one request and reads its whole reply. The streams of a
// connection call it at once, each with a buffer of its own to reuse.
type exchange func(ctx context.Context, buf *bytes.Buffer) error

// closedLoop keeps a request in flight on every stream, with a goroutine for each, and returns how many were answered.
func closedLoop(ctx context.Context, j job, dial dialer) (int64, error) {
	connections := make([]exchange, j.connections)
	for i := range connections {
		var err error
		if connections[i], err = dial(ctx, j); err != nil {
			return 0, fmt.Errorf("connect: %w", err)
		}
	}
	var (
		ok      atomic.Int64
		streams errgroup.Group
	)
	over := flagAfter(j.duration)
	for _, request := range connections {
		for range j.perConnection() {
			streams.Go(func() error {
				var buf bytes.Buffer
				for more := true; more; more = !over.Load() {
					if err := request(ctx, &buf); err != nil {
						over.Store(true)
						return err
					}
					ok.Add(1)
				}
				return nil
			})
		}
	}
	err := streams.Wait()
	return ok.Load(), err
}

// flagAfter returns a flag that is set after d, so that a loop need not read the clock.
func flagAfter(d time.Duration) *atomic.Bool {
	var flag atomic.Bool
	time.AfterFunc(d, func() { flag.Store(true) })
	return &flag
}

// readReply reads all of a reply into buf, and checks its length.
func readReply(buf *bytes.Buffer, reply io.Reader, want int) error {
	buf.Reset()
	if _, err := buf.ReadFrom(reply); err != nil {
		return err
	}
	return checkLength(buf.Len(), want)
}

func checkLength(got, want int) error {
	if got != want {
		return fmt.Errorf("a reply has %d bytes, not %d", got, want)
	}
	return nil
}

func payload(size int) []byte { return bytes.Repeat([]byte("x"), size) }

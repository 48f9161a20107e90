package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// silentBeats is how many keepalive intervals may pass without a byte from the host.
const silentBeats = 5

var errClosed = errors.New("the SSH link is closed")

// heardConn notes that bytes have arrived. Any bytes count as life, because a
// keepalive may queue for long behind an upload.
type heardConn struct {
	net.Conn
	heard atomic.Bool
}

func (c *heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(true)
	}
	return n, err
}

// A link is an SSH connection that closes itself when it goes silent.
type link struct {
	client *ssh.Client
	socket io.Closer
	// life ends, with the reason as its cause, before the socket is closed.
	life   context.Context
	cancel context.CancelCauseFunc
}

func watch(client *ssh.Client, conn *heardConn, socket io.Closer, interval time.Duration) *link {
	l := &link{client: client, socket: socket}
	l.life, l.cancel = context.WithCancelCause(context.Background())
	go func() { l.lose(client.Wait()) }()
	go l.every(interval, func() { _ = l.ping() })
	// Beats are counted, not time, so that a controller that was paused does not blame the host.
	var silent int
	go l.every(interval, func() {
		silent++
		if conn.heard.Swap(false) {
			silent = 0
		} else if silent == silentBeats {
			l.lose(fmt.Errorf("no answer for %v", silentBeats*interval))
		}
	})
	return l
}

func (l *link) every(interval time.Duration, do func()) {
	for {
		select {
		case <-time.After(interval):
			do()
		case <-l.life.Done():
			return
		}
	}
}

// ping makes a round trip, and returns the link's error after it.
func (l *link) ping() error {
	if l.err() == nil {
		if _, _, err := l.client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			l.lose(err)
		}
	}
	return l.err()
}

// explain returns the link's error if the link is why an operation failed, and
// otherwise err. It asks the host, since a channel ends in the same way for both.
func (l *link) explain(err error) error {
	if lost := l.ping(); lost != nil {
		return lost
	}
	return err
}

func (l *link) err() error { return context.Cause(l.life) }

func (l *link) lose(cause error) {
	if cause == nil || errors.Is(cause, io.EOF) {
		cause = errors.New("the other side closed it")
	}
	l.end(fmt.Errorf("%w: %w", errLinkLost, withoutAddress(cause)))
}

func (l *link) close() { l.end(errClosed) }

func (l *link) end(cause error) {
	l.cancel(cause)
	_ = l.socket.Close() // it may be closed already
}

// await runs a call that knows no context, and stops waiting for it when ctx
// ends. The call itself ends with the link at the latest.
func await(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// agentLink is the standard input and output of a running agent.
type agentLink struct {
	*process
	host *Host

	once     sync.Once
	closeErr error
}

func (a *agentLink) Read(p []byte) (int, error) {
	n, err := a.stdout.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, named(a.host.name, err)
}

func (a *agentLink) Write(p []byte) (int, error) {
	n, err := a.stdin.Write(p)
	return n, named(a.host.name, err)
}

// Close ends the agent's input, and waits until it has cleaned up.
func (a *agentLink) Close() error {
	a.once.Do(func() { a.closeErr = named(a.host.name, a.finish()) })
	return a.closeErr
}

func (a *agentLink) finish() error {
	defer a.release()
	_ = a.stdin.Close()
	select {
	case <-a.exited: // a dead link closes this too
		if a.exitErr == nil || errors.Is(a.exitErr, a.host.link.err()) {
			return a.exitErr
		}
		return fmt.Errorf("the agent failed: %w", a.exitErr)
	case <-time.After(a.host.exitGrace):
		return a.kill()
	}
}

// kill uses a command, since SSH's own signals do not reach a process that sudo made root's.
func (a *agentLink) kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	// sshd gives each session a process group, which holds both sudo and the agent.
	_, err := a.host.run(ctx, a.host.asRoot("/bin/sh", "-c", `kill -s KILL -- "-$0" || kill -s KILL "$0"`, a.pid))
	if err != nil {
		return fmt.Errorf("the agent did not end within %v, and could not be killed: %w", a.host.exitGrace, err)
	}
	return a.stderr.attach(fmt.Errorf("the agent did not end within %v, and was killed", a.host.exitGrace))
}

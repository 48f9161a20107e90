package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// exitGrace is how long an agent has to clean up before it is killed.
const exitGrace = 10 * time.Second

// localLink starts the agent at its path as a child process. It cannot be lost.
type localLink string

func (localLink) Err() error   { return nil }
func (localLink) Close() error { return nil }

func (path localLink) Start(_ context.Context, args ...string) (io.ReadWriteCloser, error) {
	c := &child{cmd: exec.Command(string(path), args...)}
	// Ctrl-C must not reach the agent before the controller has collected what was measured.
	c.cmd.Stderr, c.cmd.SysProcAttr, c.cmd.WaitDelay = &c.stderr, host.OwnSession(), time.Second
	var inErr, outErr error
	c.WriteCloser, inErr = c.cmd.StdinPipe()
	c.Reader, outErr = c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.cmd.Start()); err != nil {
		return nil, err
	}
	return c, nil
}

// child is the input and output of an agent that is a child process.
type child struct {
	io.Reader
	io.WriteCloser
	cmd    *exec.Cmd
	stderr bytes.Buffer
}

// Close ends the agent's input, and waits until it has cleaned up.
func (c *child) Close() error {
	_ = c.WriteCloser.Close() // a pipe
	defer time.AfterFunc(exitGrace, func() { _ = c.cmd.Process.Kill() }).Stop()
	if err := c.cmd.Wait(); err != nil {
		return fmt.Errorf("the agent ended with %w: %.2000s", err, bytes.TrimSpace(c.stderr.Bytes()))
	}
	return nil
}

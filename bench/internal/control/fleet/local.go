package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"runtime"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// exitGrace is how long an agent has to clean up before it is killed.
const exitGrace = 10 * time.Second

// localFleet is this machine. Its roles talk over loopback, and share its memory with the user's other work.
type localFleet struct{ agents Agents }

func (l localFleet) connect(context.Context, spec.Host) (link, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("targets run on Linux, and this is %s: give the fleet hosts to reach over SSH", runtime.GOOS)
	}
	path, err := l.agents.locate(runtime.GOARCH)
	return localLink(path), err
}

func (localFleet) checkRoutes(context.Context, *Session, Demand) ([]preflight.Finding, error) {
	return nil, nil
}

func (localFleet) reservesMemory() bool                { return false }
func (localFleet) scrub(text string, _ []*Host) string { return text }

// destroy leaves a busy machine alone: the run that has it has cleared it.
func (l localFleet) destroy(ctx context.Context) (warnings []string, _ error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	machine, err := l.connect(ctx, spec.Host{})
	if err != nil {
		return nil, err
	}
	if err := clearHost(ctx, machine, time.Second, (*agent.Client).Purge); err != nil && !errors.Is(err, errBusy) {
		warnings = append(warnings, fmt.Sprintf("this machine was not cleared: %v", err))
	}
	return warnings, ctx.Err()
}

// localLink starts the agent at its path as a child process. It cannot be lost.
type localLink string

func (localLink) address() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }
func (localLink) Err() error          { return nil }
func (localLink) Close() error        { return nil }

func (path localLink) startAgent(ctx context.Context, options ...string) (*agent.Client, error) {
	c := &child{cmd: exec.Command(string(path), append([]string{agent.Command}, options...)...)}
	// Ctrl-C must not reach the agent before the controller has collected what was measured.
	c.cmd.Stderr, c.cmd.SysProcAttr, c.cmd.WaitDelay = &c.stderr, host.OwnSession(), time.Second
	var inErr, outErr error
	c.WriteCloser, inErr = c.cmd.StdinPipe()
	c.Reader, outErr = c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.cmd.Start()); err != nil {
		return nil, err
	}
	return greet(ctx, c, string(path))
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

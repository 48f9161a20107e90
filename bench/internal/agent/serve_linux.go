package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// Serve answers one controller. It returns, with everything stopped that it
// started, when the input ends, the lease lapses or ctx is done.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return serve(ctx, in, out, lease)
}

// Delegate starts this agent again in a scope of its own, where only systemd
// can grant it cgroups. If it returns, the agent goes on as it is.
func Delegate(ctx context.Context) {
	self, err := os.Executable()
	if command := host.Delegate(ctx, []string{self, Command}); err == nil && command[0] != self {
		if path, err := exec.LookPath(command[0]); err == nil {
			_ = syscall.Exec(path, command, os.Environ())
		}
	}
}

func serve(ctx context.Context, in io.Reader, out io.Writer, lease time.Duration) error {
	ctx, end := context.WithCancelCause(ctx)
	a := &agent{ctx: ctx}
	err := answer(ctx, a, in, out, lease)
	end(err)
	return errors.Join(err, a.cleanUp())
}

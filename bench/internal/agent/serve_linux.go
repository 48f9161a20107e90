package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// epoch is when the agent's clock reads 0.
var epoch = time.Now()

// Serve answers one controller. It returns, with everything stopped that it
// started, when the input ends, the lease lapses or ctx is done.
func Serve(ctx context.Context, options []string, input io.Reader, output io.Writer) error {
	installed := slices.Contains(options, Installed)
	if slices.Contains(options, Delegated) {
		delegate(ctx, slices.DeleteFunc(slices.Clone(options), func(option string) bool { return option == Delegated }))
	}
	runtimes := runtimes{spec.ProcessRuntime: newProcessRuntime(installed), spec.ContainerRuntime: containerRuntime{}}
	return newAgent(runtimes).serve(ctx, input, output, lease)
}

// delegate starts this agent again in a scope of its own, where only systemd
// can grant it cgroups. If it returns, the agent goes on as it is.
func delegate(ctx context.Context, options []string) {
	self, err := os.Executable()
	if command := host.Delegate(ctx, append([]string{self, Command}, options...)); err == nil && command[0] != self {
		if path, err := exec.LookPath(command[0]); err == nil {
			_ = syscall.Exec(path, command, os.Environ())
		}
	}
}

// agent is a service for each role. What their calls do is documented on Client.
type agent struct {
	host        *hostService
	target      *targetService
	application applicationService
	origins     *originService
	generator   *generatorService
}

func newAgent(runtimes runtimes) *agent {
	h := &hostService{role: newRole(), runtimes: runtimes}
	h.assignment.Store(&Assignment{})
	target := &targetService{role: newRole(), runtimes: runtimes, assignment: h.assignment.Load}
	return &agent{
		host: h, target: target, application: applicationService{target},
		origins:   &originService{role: newRole(), runtime: runtimes[spec.ProcessRuntime], assignment: h.assignment.Load},
		generator: &generatorService{role: newRole()},
	}
}

func (a *agent) serve(ctx context.Context, input io.Reader, output io.Writer, lease time.Duration) error {
	err := a.handlers().Serve(ctx, input, output, lease)
	ctx = context.WithoutCancel(ctx)
	// The claim goes last, so that the next agent finds the host clear.
	return errors.Join(err, errorOf(a.stopAll(ctx, none{})), a.host.cleanUp(ctx))
}

func (a *agent) handlers() rpc.Server {
	s := rpc.Server{}
	helloCall.Handle(s, hello)
	pingCall.Handle(s, func(context.Context, none) (time.Duration, error) { return time.Since(epoch), nil })
	pollCall.Handle(s, a.poll)
	stopAllCall.Handle(s, a.stopAll)
	a.host.register(s)
	a.target.register(s)
	a.application.register(s)
	a.origins.register(s)
	a.generator.register(s)
	return s
}

func (a *agent) stopAll(ctx context.Context, _ none) (none, error) {
	return none{}, errors.Join(a.generator.cleanUp(ctx), a.target.cleanUp(ctx), a.origins.cleanUp(ctx))
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// epoch is when the agent's clock reads 0.
var epoch = time.Now()

// Serve answers one controller. It returns, with everything stopped that it
// started, when the input ends, the lease lapses or ctx is done.
func Serve(ctx context.Context, options []string, input io.Reader, output io.Writer) error {
	if self, err := os.Executable(); err == nil && slices.Contains(options, Delegated) {
		options := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return option == Delegated })
		// The agent starts again in a scope of its own, where only systemd can grant it cgroups.
		if command := host.Delegate(ctx, append([]string{self, Command}, options...)); command[0] != self {
			_ = syscall.Exec(command[0], command, os.Environ()) // if it returns, the agent goes on as it is
		}
	}
	installed := slices.Contains(options, Installed)
	runtimes := runtimes{spec.ProcessRuntime: newProcessRuntime(installed), spec.ContainerRuntime: containerRuntime{}, store.ByURL: urlRuntime{}}
	return newAgent(runtimes).serve(ctx, input, output, lease)
}

// agent is a service for each role. What their calls do is documented on Client.
type agent struct {
	host      *hostService
	target    *targetService
	origins   *originService
	generator *generatorService
	events    *eventService
}

func newAgent(runtimes runtimes) *agent {
	h := &hostService{role: newRole(), runtimes: runtimes}
	h.assignment.Store(&Assignment{})
	a := &agent{
		host:      h,
		target:    &targetService{role: newRole(), runtimes: runtimes, assignment: h.assignment.Load},
		origins:   &originService{role: newRole(), runtime: runtimes[spec.ProcessRuntime], assignment: h.assignment.Load},
		generator: &generatorService{role: newRole()},
	}
	a.events = &eventService{role: newRole(), target: a.target, origins: a.origins}
	return a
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
	a.target.registerApplication(s)
	a.origins.register(s)
	a.generator.register(s)
	a.events.register(s)
	return s
}

func (a *agent) stopAll(ctx context.Context, _ none) (none, error) {
	return none{}, errors.Join(a.generator.cleanUp(ctx), a.events.cleanUp(ctx), a.target.cleanUp(ctx), a.origins.cleanUp(ctx))
}

// poll waits for no role: it reads only what they have published, and the kernel's counters.
func (a *agent) poll(ctx context.Context, _ none) (status Status, err error) {
	programs := a.programs()
	status.Sample, err = sample(a.host.assignment.Load(), programs)
	status.Clock, status.Exit = status.Sample.Time.Sub(epoch), a.target.exit()
	fault := a.origins.fault(ctx)
	if len(programs) > 0 {
		status.Disk = programs[0].fullDisk()
	}
	switch {
	case !slices.Equal(programs, a.programs()):
		// One that was stopped meanwhile would seem to have failed.
		return a.poll(ctx, none{})
	case err != nil:
		// An error replaces the whole reply, so it must come before windows are handed over.
		return status, err
	}
	status.Status, status.Fired = a.generator.status(), a.events.take()
	status.Fault = cmp.Or(fault, status.Fault)
	return status, nil
}

// programs lists those that run.
func (a *agent) programs() (programs []*program) {
	if pool := a.origins.pool.Load(); pool != nil {
		programs = slices.Clone(pool.programs)
	}
	if target := a.target.running.Load(); target != nil {
		programs = append(programs, target)
	}
	return programs
}

// sample reads what the role uses: the programs that it started, or else this process.
func sample(assignment *Assignment, programs []*program) (s store.Sample, err error) {
	if len(programs) == 0 && assignment.Role != spec.TargetRole {
		s.Usage, err = host.SelfUsage()
	}
	for _, p := range programs {
		usage, usageErr := p.Usage()
		s.CPU, s.Memory = s.CPU+usage.CPU, s.Memory+usage.Memory
		s.Periods, s.ThrottledPeriods = s.Periods+usage.Periods, s.ThrottledPeriods+usage.ThrottledPeriods
		s.Sides, err = p.SideUsage(), errors.Join(err, usageErr)
	}
	s.Role, s.Time = assignment.Role, time.Now()
	// That takes a file for each thread, so it is read only where it is needed.
	if assignment.Mode != "" && assignment.Role == spec.TargetRole && len(programs) > 0 {
		s.Queued = programs[0].Queued()
	}
	var coresErr, linksErr error
	s.Cores, coresErr = host.CoreTimes(assignment.CPUs)
	if len(assignment.Siblings) > 0 {
		// A container may be shown only its own CPUs. The siblings' times are then absent.
		s.Siblings, _ = host.CoreTimes(assignment.Siblings)
	}
	if !assignment.Address.IsLoopback() {
		s.Links, linksErr = host.Links()
	}
	return s, errors.Join(err, coresErr, linksErr)
}

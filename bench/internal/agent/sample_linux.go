package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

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
	status.Status = a.generator.status()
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

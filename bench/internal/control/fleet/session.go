package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const claimInterval = 250 * time.Millisecond

// Agent is a host's fresh agent.
type Agent struct {
	*Host
	*agent.Client
	// Index counts from 0 among the agents of its role.
	Index int
	// CPUs are its role's, and Spare those for work that must keep off a target's. Place sets them.
	CPUs, Spare []int
	// Staggered gives its target, as the side of a pair, a CPU period that the other side does not have.
	Staggered bool
	// siblings is the other hardware threads of a target's cores.
	siblings []int
	claims   bool
}

// Session is one agent on each host, for one turn.
type Session struct {
	Agents []*Agent
	tune   bool
}

// StartAgents starts a fresh agent on every host.
func (f *Fleet) StartAgents(ctx context.Context) (*Session, error) {
	s := &Session{tune: f.Fleet.Tune}
	for _, h := range f.hosts {
		var options []string
		if h.Role == spec.TargetRole {
			options = append(options, agent.Delegated)
		}
		client, err := h.link.startAgent(ctx, options...)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("start the agent of host %q: %w", h.Name, err), s.Close())
		}
		s.Agents = append(s.Agents, &Agent{Host: h, Client: client, Index: len(s.Of(h.Role))})
	}
	return s, nil
}

// greet connects to an agent that was started from an executable on this machine.
func greet(ctx context.Context, stream io.ReadWriteCloser, executable string) (*agent.Client, error) {
	client, err := agent.Connect(ctx, stream)
	if errors.Is(err, agent.ErrOtherBuild) {
		err = fmt.Errorf("%w. Replace %s with the agent of this program's release, or build both from one checkout (`make build agents`)", err, executable)
	}
	return client, err
}

// Of returns the agents that have a role.
func (s *Session) Of(role spec.Role) []*Agent {
	return slices.DeleteFunc(slices.Clone(s.Agents), func(a *Agent) bool { return a.Role != role })
}

// Target returns the agent on the target's host.
func (s *Session) Target() *Agent { return s.Agents[0] }

// Claim waits until the session has every host to itself, calling waiting
// meanwhile, and tunes them if the fleet asks for that. All controllers claim
// in one order, so two that share hosts cannot wait for each other.
func (s *Session) Claim(ctx context.Context, waiting func()) error {
	waited := false
	wait := func() error {
		waited = true
		waiting()
		return nil
	}
	byNetwork := slices.SortedStableFunc(slices.Values(s.Agents), func(a, b *Agent) int { return cmp.Compare(a.Greeting.Network, b.Greeting.Network) })
	for _, a := range slices.CompactFunc(byNetwork, func(a, b *Agent) bool { return a.Greeting.Network == b.Greeting.Network }) {
		if err := claim(ctx, a.Client, wait); err != nil {
			return fmt.Errorf("reserve host %q for this run: %w", a.Name, err)
		}
		a.claims = true
	}
	return each(s.Agents, func(a *Agent) (err error) {
		if waited { // clocks drift apart
			err = a.Synchronize(ctx)
		}
		if err == nil && s.tune {
			err = a.Tune(ctx)
		}
		return a.named(err)
	})
}

// claim tries until it has the host, or busy returns an error.
func claim(ctx context.Context, client *agent.Client, busy func() error) error {
	for {
		if claimed, err := client.Claim(ctx); claimed || err != nil {
			return err
		}
		if err := busy(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(claimInterval):
		}
	}
}

// named says which host an error is from.
func (a *Agent) named(err error) error {
	if err != nil {
		return fmt.Errorf("host %q: %w", a.Name, err)
	}
	return nil
}

// Place shares out each machine's cores, and reports whether the target has as many as its limit.
func (s *Session) Place(cpus float64) (fits bool) {
	for _, a := range s.Agents {
		var roles []spec.Role
		for _, other := range s.Agents {
			if other.Greeting.Kernel == a.Greeting.Kernel && slices.EqualFunc(other.Greeting.Cores, a.Greeting.Cores, slices.Equal) {
				roles = append(roles, other.Role)
			}
		}
		if cpus == 0 {
			// No target and no origin is started, so nothing needs cores of its own.
			a.CPUs, a.Spare, a.siblings, fits = slices.Concat(a.Greeting.Cores...), slices.Concat(a.Greeting.Cores...), nil, true
			continue
		}
		placement, enough := place(a.Greeting.Cores, cpus, roles...)
		a.CPUs, a.Spare = placement[a.Role], placement[a.Role]
		if a.Role == spec.TargetRole {
			a.Spare, a.siblings, fits = placement[spec.OriginRole], siblings(a.Greeting.Threads, a.CPUs), enough
		}
	}
	return fits
}

// Unfair says why a placed session's target would not have its limits to itself, or returns "".
func (f *Fleet) Unfair(s *Session, limits spec.Limits) string {
	target := s.Target()
	crowds := func(a *Agent) bool {
		return a.Greeting.Kernel == target.Greeting.Kernel && overlap(a.CPUs, target.CPUs)
	}
	switch memory := target.Greeting.Machine.Memory; {
	// A fraction of the only core leaves the rest of it.
	case limits.CPUs >= 1 && slices.ContainsFunc(s.Of(spec.GeneratorRole), crowds):
		return fmt.Sprintf("the limits give it %g CPUs, which leaves no core of the machine for the generator. Use smaller limits, or give the generator a host of its own", limits.CPUs)
	case f.kind().reservesMemory() && !preflight.Holds(memory, limits.Memory):
		return fmt.Sprintf("the limits give it %d MiB of memory, and the machine has %d MiB. Use smaller limits, or a larger machine", limits.Memory>>20, memory>>20)
	}
	return ""
}

// AssignRole gives a placed agent its role.
func (a *Agent) AssignRole(ctx context.Context, profile spec.Profile, limits spec.Limits, mode store.Mode) error {
	return a.named(a.Assign(ctx, agent.Assignment{
		Role: a.Role, CPUs: a.CPUs, OwnCPUs: a.Spare, Siblings: a.siblings, Address: a.IP, Profile: profile, Limits: limits, Mode: mode, Staggered: a.Staggered,
	}))
}

// Rig describes the machines, and holds neither names nor addresses.
func (s *Session) Rig() result.Rig {
	var rig result.Rig
	for _, a := range slices.Concat(s.Of(spec.GeneratorRole), s.Of(spec.TargetRole), s.Of(spec.OriginRole)) {
		cores := slices.DeleteFunc(slices.Clone(a.Greeting.Cores), func(threads []int) bool { return !overlap(threads, a.CPUs) })
		rig.Hosts = append(rig.Hosts, result.Host{
			Role: string(a.Role), Machine: a.Greeting.Machine, CPUs: a.CPUs, PhysicalCores: len(cores), Siblings: a.siblings, Runtimes: a.Greeting.Go,
		})
		rig.Shared = rig.Shared || a.Role == spec.GeneratorRole && a.Greeting.Kernel == s.Target().Greeting.Kernel
	}
	return rig
}

// Lapsed names a host whose agent may have stopped for want of its controller, or is nil.
// That takes a shorter silence than the loss of its link does.
func (s *Session) Lapsed() error {
	for _, a := range s.Agents {
		if a.Lapsed() {
			return a.named(errors.New("its agent heard nothing from the controller for too long, and may have stopped the turn. Check the network, and that this machine does not sleep"))
		}
	}
	return nil
}

// Close ends the agents, those that hold a claim last.
func (s *Session) Close() (err error) {
	for _, withClaim := range []bool{false, true} {
		err = errors.Join(err, each(s.Agents, func(a *Agent) error {
			if a.claims != withClaim {
				return nil
			}
			return a.named(a.Close())
		}))
	}
	return err
}

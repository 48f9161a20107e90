package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/remote"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const claimInterval = 250 * time.Millisecond

// Agent is a host's fresh agent.
type Agent struct {
	*Host
	*agent.Client
	// Index counts from 0 among the members of its role.
	Index int
	// CPUs are its role's, and Spare those for work that must keep off a target's. Place sets them.
	CPUs, Spare []int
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
	c := &Session{tune: f.Fleet.Tune}
	for _, h := range f.hosts {
		client, err := open(ctx, h.link, h.Role == spec.TargetRole)
		// Between two turns, another controller's destroy may have removed the agent.
		if machine, isRemote := h.link.(*remote.Host); err != nil && isRemote && machine.Install(ctx, h.agent) == nil {
			client, err = open(ctx, h.link, h.Role == spec.TargetRole)
		}
		if errors.Is(err, agent.ErrOtherBuild) {
			err = fmt.Errorf("%w. Replace %s with the agent of this program's release, or build both from one checkout (`make build agents`)", err, h.agent)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("start the agent of host %q: %w", h.Name, err), c.Close())
		}
		c.Agents = append(c.Agents, &Agent{Host: h, Client: client, Index: len(c.Of(h.Role))})
	}
	return c, nil
}

func open(ctx context.Context, l link, delegated bool) (*agent.Client, error) {
	args := []string{agent.Command}
	if delegated {
		args = append(args, agent.Delegated)
	}
	stream, err := l.Start(ctx, args...)
	if err != nil {
		return nil, err
	}
	return agent.Connect(ctx, stream)
}

// Of returns the members that have a role.
func (c *Session) Of(role spec.Role) []*Agent {
	return slices.DeleteFunc(slices.Clone(c.Agents), func(m *Agent) bool { return m.Role != role })
}

// Target returns the member on the target's host.
func (c *Session) Target() *Agent { return c.Agents[0] }

// Claim waits until the crew has every host to itself, calling waiting
// meanwhile, and tunes them if the fleet asks for that. All controllers claim
// in one order, so two that share hosts cannot wait for each other.
func (c *Session) Claim(ctx context.Context, waiting func()) error {
	waited := false
	wait := func() error {
		waited = true
		waiting()
		return nil
	}
	byNetwork := slices.SortedStableFunc(slices.Values(c.Agents), func(a, b *Agent) int { return cmp.Compare(a.Greeting.Network, b.Greeting.Network) })
	for _, m := range slices.CompactFunc(byNetwork, func(a, b *Agent) bool { return a.Greeting.Network == b.Greeting.Network }) {
		if err := claim(ctx, m.Client, wait); err != nil {
			return fmt.Errorf("claim host %q: %w", m.Name, err)
		}
		m.claims = true
	}
	return each(c.Agents, func(m *Agent) (err error) {
		if waited { // clocks drift apart
			err = m.Synchronize(ctx)
		}
		if err == nil && c.tune {
			err = m.Tune(ctx)
		}
		return m.blame(err)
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

func (m *Agent) blame(err error) error {
	if err != nil {
		return fmt.Errorf("host %q: %w", m.Name, err)
	}
	return nil
}

// Place shares out each machine's cores, and reports whether the target has as many as its limit.
func (c *Session) Place(cpus float64) (fits bool) {
	for _, m := range c.Agents {
		var roles []spec.Role
		for _, other := range c.Agents {
			if other.Greeting.Kernel == m.Greeting.Kernel && slices.EqualFunc(other.Greeting.Cores, m.Greeting.Cores, slices.Equal) {
				roles = append(roles, other.Role)
			}
		}
		placement, enough := Place(m.Greeting.Cores, cpus, roles...)
		if m.CPUs, m.Spare = placement[m.Role], placement[m.Role]; m.Role == spec.TargetRole {
			m.Spare, m.siblings, fits = placement[spec.OriginRole], siblings(m.Greeting.Threads, m.CPUs), enough
		}
	}
	return fits
}

// Unfair says why a placed crew's target would not have its limits to itself, or returns "".
func (f *Fleet) Unfair(c *Session, limits spec.Limits) string {
	target := c.Target()
	crowds := func(m *Agent) bool {
		return m.Greeting.Kernel == target.Greeting.Kernel && overlap(m.CPUs, target.CPUs)
	}
	switch memory := target.Greeting.Machine.Memory; {
	// A fraction of the only core leaves the rest of it.
	case limits.CPUs >= 1 && slices.ContainsFunc(c.Of(spec.GeneratorRole), crowds):
		return fmt.Sprintf("the limits give it %g CPUs, which leaves no core of the machine for the generator", limits.CPUs)
	case !f.local() && !preflight.Holds(memory, limits.Memory):
		return fmt.Sprintf("the limits give it %d MiB, and the machine has %d", limits.Memory>>20, memory>>20)
	}
	return ""
}

// AssignRole gives a placed member its post.
func (m *Agent) AssignRole(ctx context.Context, profile spec.Profile, limits spec.Limits) error {
	return m.blame(m.Assign(ctx, agent.Assignment{Role: m.Role, CPUs: m.CPUs, OwnCPUs: m.Spare, Siblings: m.siblings, Address: m.IP, Profile: profile, Limits: limits}))
}

// Rig describes the machines, and holds neither names nor addresses.
func (c *Session) Rig() result.Rig {
	var rig result.Rig
	for _, m := range slices.Concat(c.Of(spec.GeneratorRole), c.Of(spec.TargetRole), c.Of(spec.OriginRole)) {
		cores := slices.DeleteFunc(slices.Clone(m.Greeting.Cores), func(threads []int) bool { return !overlap(threads, m.CPUs) })
		rig.Hosts = append(rig.Hosts, result.Host{
			Role: string(m.Role), Machine: m.Greeting.Machine, CPUs: m.CPUs, PhysicalCores: len(cores), Siblings: m.siblings, Runtimes: m.Greeting.Go,
		})
		rig.Shared = rig.Shared || m.Role == spec.GeneratorRole && m.Greeting.Kernel == c.Target().Greeting.Kernel
	}
	return rig
}

// Lapsed names a host whose agent may have stopped for want of its controller, or is nil.
// That takes a shorter silence than the loss of its link does.
func (c *Session) Lapsed() error {
	for _, m := range c.Agents {
		if m.Lapsed() {
			return m.blame(errors.New("its agent was out of touch for longer than its lease"))
		}
	}
	return nil
}

// Close ends the agents, those that hold a claim last.
func (c *Session) Close() (err error) {
	for _, claimants := range []bool{false, true} {
		err = errors.Join(err, each(c.Agents, func(m *Agent) error {
			if m.claims != claimants {
				return nil
			}
			return m.blame(m.Close())
		}))
	}
	return err
}

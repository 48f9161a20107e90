package control

import (
	"context"
	"net/netip"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// startServers starts what the target's kind calls for, and sets peers. Even a start that fails has its files.
func (c *conductor) startServers(ctx context.Context) (agent.TargetStart, error) {
	if c.Target.Kind != spec.Service {
		if err := c.startOrigins(ctx); err != nil || c.Target.Kind == spec.Direct {
			return agent.TargetStart{}, err
		}
	}
	return c.startTarget(ctx)
}

func (c *conductor) post(ctx context.Context, m *fleet.Member) error {
	if !slices.Contains(c.posted, m) {
		c.posted = append(c.posted, m)
	}
	return m.Post(ctx, c.Profile, c.Limits)
}

func (c *conductor) postGenerators(ctx context.Context) error {
	for _, generator := range c.crew.Of(spec.GeneratorRole) {
		if err := c.post(ctx, generator); err != nil {
			return err
		}
	}
	return nil
}

// startOrigins deals the pool out to the origin hosts, and gives each at least one.
func (c *conductor) startOrigins(ctx context.Context) error {
	hosts := c.crew.Of(spec.OriginRole)
	for i, m := range hosts {
		if err := c.post(ctx, m); err != nil {
			return err
		}
		addresses, err := m.StartOrigins(ctx, agent.OriginOrder{Count: max((c.Profile.Origins.Count-i+len(hosts)-1)/len(hosts), 1), Key: c.key})
		if err != nil {
			return err
		}
		c.peers = append(c.peers, addresses...)
	}
	return nil
}

func (c *conductor) startTarget(ctx context.Context) (start agent.TargetStart, err error) {
	target := c.crew.Target()
	order := agent.TargetOrder{Program: c.Target.Process, Runtime: c.Runtime, Origins: c.peers, TLS: c.TLS, SourceDir: c.SourceDir}
	if c.Runtime == spec.ContainerRuntime {
		order.Program = c.Target.Container
	}
	for _, image := range c.Images {
		if image.Service == "" {
			order.Image = image.Reference
		}
	}
	if err := c.post(ctx, target); err != nil {
		return start, err
	}
	if c.isApplication() {
		if err := c.furnish(ctx); err != nil {
			return start, err
		}
	}
	c.launched = true
	if start, err = target.StartTarget(ctx, order); err != nil {
		return start, err
	}
	c.peers = []netip.AddrPort{start.Listen}
	if start.Disk != nil {
		return start, fullDisk(*start.Disk, "as it started ("+start.Failure+")")
	} else if start.Failure != "" {
		return start, ending{store.StartFailed, start.Failure}
	}
	return start, c.inspect(ctx)
}

package bench

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Access is a fleet and what it takes to use it. Its fields are those of Options.
type Access struct {
	Fleet spec.Fleet
	Keys  [][]byte
	Agent string
}

func (a Access) internal() fleet.Access {
	return fleet.Access{Fleet: a.Fleet, Keys: a.Keys, Agents: fleet.Agents{Named: a.Agent, SelfServes: servesAsAgent.Load()}}
}

// validateFleet takes the zero Fleet as this machine.
func validateFleet(f spec.Fleet) error {
	if len(f.Hosts) == 0 && len(f.Sizes) > 0 {
		return fmt.Errorf("fleet %q has sizes and no hosts: make its machines first, and give it their addresses", f.Name)
	}
	f.Name = cmp.Or(f.Name, "unnamed")
	return f.Validate()
}

// WithSSHPorts returns the fleet with a port in each address: the one that ssh's
// configuration gives that host, or else 22. It connects to nothing. A run finds the same ports by itself.
func WithSSHPorts(ctx context.Context, f spec.Fleet) (spec.Fleet, error) {
	return fleet.WithPorts(ctx, f)
}

// Prepare waits for a fleet's hosts to boot, installs the agent on them, and
// describes their machines. Run does the same, so calling it first is optional.
func Prepare(ctx context.Context, a Access) ([]result.Host, error) {
	if err := validateFleet(a.Fleet); err != nil {
		return nil, err
	}
	f, err := fleet.Connect(ctx, a.internal())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	session, err := f.StartAgents(ctx)
	if err != nil {
		return nil, err
	}
	return session.Rig().Hosts, session.Close()
}

// Destroy removes what bench has left on a fleet's hosts: processes, cgroups,
// containers, built images, fixtures and files. It never touches results, and may be
// called again. A host that is gone, is in use by another run or cannot be cleared is a warning.
func Destroy(ctx context.Context, a Access) (warnings []string, err error) {
	return fleet.Destroy(ctx, a.internal())
}

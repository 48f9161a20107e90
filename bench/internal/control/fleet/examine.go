package fleet

import (
	"context"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Demand is what a run asks of a fleet.
type Demand struct {
	Connections int
	// Limits is the least that a target is given.
	Limits spec.Limits
	// Kinds lists those of the targets, and Containers says that some run in one.
	Kinds      []spec.Kind
	Containers bool
	// Fixtures is the disk space that a suite takes.
	Fixtures int64
}

// Examine holds each host against the demand, and tries each route that load will take.
// It also returns the versions of the target's container engine, if that is needed.
func (f *Fleet) Examine(ctx context.Context, c *Session, d Demand) (findings []preflight.Finding, engine string, err error) {
	forwards := slices.Contains(d.Kinds, spec.Proxy)
	for _, role := range []spec.Role{spec.GeneratorRole, spec.TargetRole, spec.OriginRole} {
		members, size := c.Of(role), f.Fleet.Sizes[role]
		for _, m := range members {
			isTarget := role == spec.TargetRole
			survey, err := m.Survey(ctx, agent.Inquiry{Cgroups: isTarget, Containers: isTarget && d.Containers})
			if err != nil {
				return nil, "", m.blame(err)
			}
			engine += survey.Engine
			findings = append(findings, preflight.Check(preflight.Needs{
				Host: m.Name, Role: role, Size: size, Connections: (d.Connections + len(members) - 1) / len(members),
				Limits: d.Limits, Forwards: forwards, Containers: d.Containers, Fixtures: d.Fixtures, Local: f.local(),
			}, survey)...)
		}
	}
	if f.local() {
		return findings, engine, nil
	}
	var originsClients []*Agent
	if forwards {
		originsClients = c.Of(spec.TargetRole)
	}
	if slices.Contains(d.Kinds, spec.Direct) {
		originsClients = append(originsClients, c.Of(spec.GeneratorRole)...)
	}
	for _, server := range slices.Concat(c.Of(spec.TargetRole), c.Of(spec.OriginRole)) {
		clients := originsClients
		if server.Role == spec.TargetRole {
			clients = c.Of(spec.GeneratorRole)
		}
		routes, err := reach(ctx, clients, server)
		if err != nil {
			return nil, "", err
		}
		findings = append(findings, routes...)
	}
	return findings, engine, nil
}

func reach(ctx context.Context, clients []*Agent, server *Agent) (findings []preflight.Finding, err error) {
	address, listenErr := server.Listen(ctx, server.IP)
	for _, client := range clients {
		problem := ""
		if listenErr != nil {
			problem = listenErr.Error()
		} else if problem, err = client.Reach(ctx, address); err != nil {
			return nil, client.blame(err)
		}
		findings = append(findings, preflight.Reach(client.Name, server.Name, problem))
	}
	return findings, nil
}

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
	Connections, Streams int
	// Reconnects is set if connections are closed as planned, and UDP if the clients use that.
	Reconnects, UDP bool
	// Limits is the least that a target is given.
	Limits spec.Limits
	// Kinds and Runtimes list those of the targets that are to be started. Without any, only the generators are needed.
	Kinds    []spec.Kind
	Runtimes []spec.Runtime
	// Fixtures is the disk space that a suite takes.
	Fixtures int64
}

// Examine holds each host against the demand, and tries each route that load will take.
// It also returns the versions of the target's container engine, if that is needed.
func (f *Fleet) Examine(ctx context.Context, s *Session, d Demand) (findings []preflight.Finding, engine string, err error) {
	inquiries := map[spec.Role]agent.Inquiry{spec.TargetRole: {Cgroups: true, Runtimes: d.Runtimes}}
	for _, role := range []spec.Role{spec.GeneratorRole, spec.TargetRole, spec.OriginRole} {
		agents, size := s.Of(role), f.Fleet.Sizes[role]
		if len(d.Kinds) == 0 && role != spec.GeneratorRole {
			return findings, "", nil
		}
		for _, a := range agents {
			survey, err := a.Survey(ctx, inquiries[role])
			if err != nil {
				return nil, "", a.named(err)
			}
			engine += survey.Engine
			findings = append(findings, preflight.Check(preflight.Needs{
				Host: a.Name, Role: role, Size: size, Connections: (d.Connections + len(agents) - 1) / len(agents),
				Streams: d.Streams, Reconnects: d.Reconnects, UDP: d.UDP && (role != spec.OriginRole || slices.Contains(d.Kinds, spec.Direct)),
				Limits: d.Limits, Forwards: slices.Contains(d.Kinds, spec.Proxy), Fixtures: d.Fixtures, ReservesMemory: f.kind().reservesMemory(),
			}, survey)...)
		}
	}
	routes, err := f.kind().checkRoutes(ctx, s, d)
	return append(findings, routes...), engine, err
}

func (sshFleet) checkRoutes(ctx context.Context, s *Session, d Demand) (findings []preflight.Finding, _ error) {
	var originsClients []*Agent
	if slices.Contains(d.Kinds, spec.Proxy) {
		originsClients = s.Of(spec.TargetRole)
	}
	if slices.Contains(d.Kinds, spec.Direct) {
		originsClients = append(originsClients, s.Of(spec.GeneratorRole)...)
	}
	for _, server := range slices.Concat(s.Of(spec.TargetRole), s.Of(spec.OriginRole)) {
		clients := originsClients
		if server.Role == spec.TargetRole {
			clients = s.Of(spec.GeneratorRole)
		}
		address, listenErr := server.Listen(ctx, server.IP)
		for _, client := range clients {
			var problem string
			var err error
			route := agent.Route{To: address, UDP: d.UDP && client.Role == spec.GeneratorRole}
			if listenErr != nil {
				problem = listenErr.Error()
			} else if problem, err = client.Reach(ctx, route); err != nil {
				return nil, client.named(err)
			}
			findings = append(findings, preflight.Reach(client.Name, server.Name, route.UDP, problem))
		}
	}
	return findings, nil
}

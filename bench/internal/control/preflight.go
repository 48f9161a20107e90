package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Planner checks a fleet against a run, and prepares its turns.
type Planner struct {
	Fleet   *fleet.Fleet
	Targets []spec.Target
	Workload
	Limits []spec.Limits
	// Progress is told of waiting for another run, and of each target that is prepared.
	Progress func(result.Progress)
}

// runtimeOf chooses how a target is started. Only the agent acts on the choice.
func runtimeOf(target spec.Target, preferred spec.Runtime) spec.Runtime {
	switch {
	case target.URL != "":
		return store.ByURL
	case target.Container.Source != "" && (preferred == spec.ContainerRuntime || target.Process.Source == ""):
		return spec.ContainerRuntime
	case target.Process.Source != "":
		return spec.ProcessRuntime
	}
	return ""
}

// Examine holds the fleet against what the run needs.
func (p Planner) Examine(ctx context.Context) (findings []preflight.Finding, err error) {
	session, err := p.Fleet.StartAgents(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	findings, subjects, err := p.examine(ctx, session)
	if err != nil {
		return nil, err
	}
	// The rest warns of the limits and the targets that a run would skip.
	host := session.Target()
	starts := slices.ContainsFunc(subjects, func(s Subject) bool { return !s.external() })
	for _, limits := range p.Limits {
		if why := p.place(p.Fleet, session, limits); why != "" && starts {
			findings = append(findings, preflight.UnfitLimits(host.Name, limits, why))
		}
	}
	for _, s := range subjects[:len(p.Targets)] {
		if len(s.needs.Programs) > 0 {
			findings = append(findings, preflight.Programs(host.Name, s.Target, s.needs.Missing))
		}
	}
	openFiles, err := p.examineOpenFiles(ctx, session, subjects)
	return append(findings, openFiles...), err
}

// place shares out the cores. If the limits are to be skipped, it says why.
func (w Workload) place(f *fleet.Fleet, session *fleet.Session, limits spec.Limits) (whyNot string) {
	switch {
	case !session.Place(limits.CPUs):
		return fmt.Sprintf("the limits give it %g CPUs, and the machine has %d. Use smaller limits, or a larger machine", limits.CPUs, len(session.Target().CPUs))
	case w.Sweep && limits.CPUs > 0:
		return f.Unfair(session, limits)
	}
	return ""
}

// examine also returns the turns of one round.
func (p Planner) examine(ctx context.Context, session *fleet.Session) ([]preflight.Finding, []Subject, error) {
	demand := fleet.Demand{Connections: p.Visible.Connections, Streams: p.Visible.Streams, Reconnects: p.Visible.RequestsPerConnection > 0, UDP: p.Visible.Protocol == catalog.HTTP3}
	// Limits that do not fit are skipped by name, as long as some do. A suite's
	// always are, since each variant of a sweep is a run of its own in Terraform.
	if !p.Sweep {
		demand.Limits = slices.MinFunc(p.Limits, func(a, b spec.Limits) int { return cmp.Compare(a.CPUs, b.CPUs) })
	}
	for _, target := range p.Targets {
		demand.Fixtures = max(demand.Fixtures, p.disk(target))
	}
	// Looking disturbs no other run, but tuning and building do.
	disturbs := p.Fleet.Fleet.Tune
	var subjects []Subject
	for i, limits := range p.Limits {
		for _, target := range p.Targets {
			deployment := agent.Deployment{Target: target, Runtime: runtimeOf(target, p.Fleet.Fleet.Runtime)}
			if target.URL != "" {
				// No limits can be put on it, so it has one turn in a round, whatever the others have.
				if i == 0 {
					subjects = append(subjects, Subject{Deployment: deployment})
				}
				continue
			}
			needs, err := session.Target().Needs(ctx, deployment)
			if err != nil {
				return nil, nil, fmt.Errorf("host %q: %w", session.Target().Name, err)
			}
			subjects = append(subjects, Subject{Deployment: deployment, Limits: limits, needs: needs})
			demand.Kinds, demand.Runtimes = append(demand.Kinds, target.Kind), append(demand.Runtimes, deployment.Runtime)
			disturbs = disturbs || needs.Preparation
		}
	}
	if disturbs {
		if err := session.Claim(ctx, func() { p.Progress(result.Progress{Phase: result.Waiting}) }); err != nil {
			return nil, nil, err
		}
	}
	findings, engine, err := p.Fleet.Examine(ctx, session, demand)
	for i := range subjects {
		subjects[i].Engine = engine
	}
	return findings, subjects, err
}

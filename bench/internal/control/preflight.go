package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Lineup is the turns of a run, before any has begun.
type Lineup struct {
	Fleet   *fleet.Fleet
	Targets []spec.Target
	Workload
	Limits []spec.Limits
	// Progress is told of waiting for another run, and of each target that is prepared.
	Progress func(result.Progress)
}

func runtimeOf(target spec.Target, preferred spec.Runtime) spec.Runtime {
	switch {
	case target.Container.Source != "" && (preferred == spec.ContainerRuntime || target.Process.Source == ""):
		return spec.ContainerRuntime
	case target.Process.Source != "":
		return spec.ProcessRuntime
	}
	return ""
}

// Examine holds the fleet against what the run needs.
func (l Lineup) Examine(ctx context.Context) (findings []preflight.Finding, err error) {
	crew, err := l.Fleet.Muster(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, crew.Close()) }()
	findings, subjects, err := l.examine(ctx, crew)
	if err != nil {
		return nil, err
	}
	skips, err := l.foreseeSkips(ctx, crew, subjects[:len(l.Targets)])
	return slices.Concat(findings, skips), err
}

// foreseeSkips warns of the limits and the targets that a run would skip.
func (l Lineup) foreseeSkips(ctx context.Context, crew *fleet.Crew, subjects []Subject) (findings []preflight.Finding, _ error) {
	host := crew.Target()
	for _, limits := range l.Limits {
		if why := l.place(l.Fleet, crew, limits); why != "" {
			findings = append(findings, preflight.Unheld(host.Name, limits, why))
		}
	}
	for _, s := range subjects {
		if s.Runtime == spec.ProcessRuntime && len(s.Target.Requires) > 0 {
			missing, err := host.Missing(ctx, s.Target.Requires)
			if err != nil {
				return nil, err
			}
			findings = append(findings, preflight.Programs(host.Name, s.Target, missing))
		}
	}
	return findings, nil
}

// place shares out the cores. If the limits are to be skipped, it says why.
func (w Workload) place(f *fleet.Fleet, crew *fleet.Crew, limits spec.Limits) (whyNot string) {
	switch {
	case !crew.Place(limits.CPUs):
		return fmt.Sprintf("the limits give it %g CPUs, and the machine has %d", limits.CPUs, len(crew.Target().CPUs))
	case w.isSuite():
		// The variants of a sweep are read against each other, so a caveat on one is not enough.
		return f.Unfair(crew, limits)
	}
	return ""
}

// examine also returns the turns of one round.
func (l Lineup) examine(ctx context.Context, crew *fleet.Crew) ([]preflight.Finding, []Subject, error) {
	demand := fleet.Demand{Connections: l.Profile.Connections}
	// Limits that do not fit are skipped by name, as long as some do. A suite's
	// always are, since each variant of a sweep is a run of its own in Terraform.
	if !l.isSuite() {
		demand.Limits = slices.MinFunc(l.Limits, func(a, b spec.Limits) int { return cmp.Compare(a.CPUs, b.CPUs) })
	}
	for _, target := range l.Targets {
		demand.Fixtures = max(demand.Fixtures, l.disk(target))
	}
	var subjects []Subject
	for _, limits := range l.Limits {
		for _, target := range l.Targets {
			runtime := runtimeOf(target, l.Fleet.Fleet.Runtime)
			subjects = append(subjects, Subject{Target: target, Limits: limits, Runtime: runtime})
			demand.Kinds, demand.Containers = append(demand.Kinds, target.Kind), demand.Containers || runtime == spec.ContainerRuntime
		}
	}
	// Looking disturbs no other run, but tuning and building do.
	if l.Fleet.Fleet.Tune || demand.Containers || slices.ContainsFunc(subjects, Subject.needsSource) {
		if err := crew.Claim(ctx, func() { l.Progress(result.Progress{Phase: result.Waiting}) }); err != nil {
			return nil, nil, err
		}
	}
	findings, engine, err := l.Fleet.Examine(ctx, crew, demand)
	for i := range subjects {
		subjects[i].Engine = engine
	}
	return findings, subjects, err
}

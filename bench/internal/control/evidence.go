package control

import (
	"context"
	"errors"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// rig describes the machines, and what runs containers on the target's.
func (in *instance) rig() result.Rig {
	rig := in.session.Rig()
	if in.external() {
		return generatorsOf(rig, in.Target.URL)
	}
	for i, host := range rig.Hosts {
		if host.Role == string(spec.TargetRole) && in.Engine != "" {
			rig.Hosts[i].Runtimes += ", " + in.Engine
		}
	}
	return rig
}

// describe gives a turn what is known of the instance so far.
func (in *instance) describe(turn *store.Turn) {
	turn.Version = in.scrub(in.version())
	if in.external() {
		return
	}
	turn.Environment, turn.Evidence.WorkdirInMemory = in.started.Environment, in.started.WorkdirInMemory
	if turn.Scenario != nil && in.application != nil && in.started.Failure == "" {
		turn.Scenario.Startup, turn.Scenario.Idle = in.started.Startup, in.application.idle
	}
}

func (in *instance) hasTarget() bool {
	return !in.external() && slices.Contains(in.serving, in.session.Target())
}

// inspect reads back the target's port and limits.
func (in *instance) inspect(ctx context.Context, evidence *store.Evidence) error {
	if !in.hasTarget() {
		return nil
	}
	seen, err := in.session.Target().Inspect(ctx)
	if err != nil {
		return err
	}
	evidence.Confinement = append(evidence.Confinement, seen.Confinement)
	if seen.Sockets != nil {
		evidence.Sockets = append(evidence.Sockets, *seen.Sockets)
	}
	return nil
}

// observe collects the evidence from a target that goes on running.
func (in *instance) observe(ctx context.Context, turn *store.Turn) (err error) {
	turn.Output, err = in.session.Target().Output(ctx)
	return errors.Join(err, in.inspect(ctx, &turn.Evidence))
}

// stop stops the target, and collects the evidence that it and the origins leave.
func (in *instance) stop(ctx context.Context, turn *store.Turn) error {
	err := in.inspect(ctx, &turn.Evidence)
	if in.hasTarget() {
		end, stopErr := in.session.Target().StopTarget(ctx)
		turn.Output, turn.Evidence.LogLines, err = end.Output, end.LogLines, errors.Join(err, stopErr)
	}
	// With the target gone, no more requests are on their way to the origins.
	for _, a := range in.serving {
		if a.Role == spec.OriginRole {
			counts, countErr := a.OriginCounts(ctx)
			turn.Evidence.Origins, err = append(turn.Evidence.Origins, counts...), errors.Join(err, countErr)
		}
	}
	return err
}

package control

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Running is a target that Up has started, or tried to.
type Running struct {
	agent.TargetStart
	// Peers is where requests go: the target, or for a direct one the origins. It is empty if the start failed.
	Peers []netip.AddrPort
	// Data is an application's data folder.
	Data string
	// Requests holds what a run would send: one for each scenario that is not skipped, or each of the profile's.
	Requests []Named
}

// Named is a request, and the name of its scenario or its entry of a mix, if it has one.
type Named struct {
	Scenario string
	spec.Request
}

// Up starts a turn's origins and target, calls started, and keeps them running
// without load until ctx ends. If they stop first, the error says why and ends
// with the target's output. It needs no Store, and scrubs nothing that the target prints.
func Up(ctx context.Context, plan Plan, started func(Running)) (err error) {
	if plan.external() {
		return fmt.Errorf("target %q is only a URL, so there is nothing to start", plan.Target.Name)
	}
	if len(plan.takenBy(plan.Target)) == 0 {
		return fmt.Errorf("target %q: %s", plan.Target.Name, programs.Program(plan.Target.Application).Skips(plan.Parts[0].label()))
	}
	in := newInstance(plan)
	if in.session, err = in.Fleet.StartAgents(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.session.Close()) }()
	if err := in.claimHosts(ctx); err != nil {
		return err
	}
	if err = in.admit(ctx); err == nil {
		var running Running
		running, err = in.up(ctx)
		started(running)
	}
	for err == nil {
		err = in.servers().Check(ctx, result.Idling)
	}
	if ctx.Err() != nil {
		return nil
	}
	left := store.Turn{Output: in.Output}
	_ = in.stop(ctx, &left) // the first failure is the one to tell
	return fmt.Errorf("target %q: %w%s", in.Target.Name, err, strings.TrimRight("\n"+left.Output, "\n"))
}

func (in *instance) up(ctx context.Context) (Running, error) {
	err := in.start(ctx)
	r := Running{TargetStart: in.started}
	r.Version = in.version()
	if err != nil {
		return r, err
	}
	if in.application != nil {
		r.Data = path.Join(r.Workdir, in.application.prepared.Data)
	}
	for _, part := range in.takenBy(in.Target) {
		s, err := in.route(ctx, part.Stage)
		if err != nil {
			return r, err
		}
		for _, request := range s.Requests {
			named := Named{part.scenario(), request.Request}
			if s.Mixed() {
				named.Scenario = request.Label
			}
			if len(request.Paths) > 0 {
				named.Path = request.Paths[0]
			}
			r.Requests = append(r.Requests, named)
		}
	}
	r.Peers = in.peers
	return r, nil
}

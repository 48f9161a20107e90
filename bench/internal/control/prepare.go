package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/gitrepo"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Prepare refuses a fleet that is unfit, and fetches and builds every source
// and image, so that none of that disturbs a ramp. It returns the turns of one
// round. If a link is lost meanwhile, it begins again, once.
func (p Planner) Prepare(ctx context.Context) (plans []Plan, err error) {
	// These come first, so that what the user edits during a build is no part of the run.
	snapshots := takeSnapshots(ctx, p.Targets)
	subjects, err := p.prepare(ctx, snapshots)
	if err != nil && ctx.Err() == nil && p.Fleet.Lost() != nil {
		p.Progress(result.Progress{Phase: result.Reconnecting})
		if err = p.Fleet.Reconnect(ctx); err == nil {
			subjects, err = p.prepare(ctx, snapshots)
		}
	}
	var certificate *agent.Certificate
	if err == nil && p.Visible.TLS != "" {
		certificate, err = agent.NewCertificate()
	}
	for _, s := range subjects {
		s.vars = recordedVars(s.Target)
		for name, value := range s.vars {
			s.vars[name] = p.Fleet.Scrub(value)
		}
		plans = append(plans, Plan{Subject: s, Workload: p.Workload, Fleet: p.Fleet, TLS: certificate, Progress: p.Progress})
	}
	return plans, err
}

func (p Planner) prepare(ctx context.Context, snapshots map[string]snapshot) ([]Subject, error) {
	session, err := p.Fleet.StartAgents(ctx)
	if err != nil {
		return nil, err
	}
	findings, subjects, err := p.examine(ctx, session)
	if err == nil {
		err = preflight.Refusal(findings)
	}
	for i := 0; i < len(subjects) && err == nil; i++ {
		err = p.prepareSubject(ctx, session, &subjects[i], snapshots[subjects[i].Target.Name])
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	subjects[0].leftover = session.Close()
	return subjects, nil
}

// prepareSubject gives the agent no role, which would keep it and its builds off some cores.
func (p Planner) prepareSubject(ctx context.Context, session *fleet.Session, s *Subject, code snapshot) (err error) {
	if !s.needs.Preparation {
		return nil
	}
	p.Progress(result.Progress{Target: s.Target.Name, Phase: result.Preparing})
	host := session.Target()
	s.Prepared, err = host.Prepare(ctx, agent.PrepareOrder{
		Deployment: s.Deployment, Address: host.IP, Profile: p.Visible, Limits: s.Limits,
		Skipped: p.place(p.Fleet, session, s.Limits) != "", NoPull: p.Fleet.Fleet.NoPull, Snapshot: code.Snapshot,
	})
	if err != nil {
		return fmt.Errorf("prepare target %q: %w", s.Target.Name, err)
	}
	s.Source.URL = p.Fleet.Scrub(s.Source.URL)
	if s.Failure != "" && code.failure != nil {
		s.Failure += ". bench looked for it on the host because it could not be sent from this machine: " + code.failure.Error()
	}
	return nil
}

// snapshot is a target's code from a repository on this machine. Without one, the host tries the same path on itself.
type snapshot struct {
	*source.Snapshot
	failure error
}

func takeSnapshots(ctx context.Context, targets []spec.Target) map[string]snapshot {
	snapshots := map[string]snapshot{}
	for _, target := range targets {
		if gitrepo.IsLocal(target.Source.Git) {
			taken, err := gitrepo.Snapshot(ctx, target.Source.Git, target.Source.Ref)
			snapshots[target.Name] = snapshot{taken, err}
		}
	}
	return snapshots
}

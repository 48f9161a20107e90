package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Prepare refuses a fleet that is unfit, and fetches and builds every source
// and image, so that none of that disturbs a ramp. It returns the turns of one
// round. If a link is lost meanwhile, it begins again, once.
func (p Planner) Prepare(ctx context.Context) (plans []Plan, err error) {
	subjects, err := p.prepare(ctx)
	if err != nil && ctx.Err() == nil && p.Fleet.Lost() != nil {
		p.Progress(result.Progress{Phase: result.Reconnecting})
		if err = p.Fleet.Reconnect(ctx); err == nil {
			subjects, err = p.prepare(ctx)
		}
	}
	var certificate *agent.Certificate
	if err == nil && p.Visible.TLS != "" {
		certificate, err = agent.NewCertificate()
	}
	for _, s := range subjects {
		plans = append(plans, Plan{Subject: s, Workload: p.Workload, Fleet: p.Fleet, TLS: certificate, Progress: p.Progress})
	}
	return plans, err
}

func (p Planner) prepare(ctx context.Context) ([]Subject, error) {
	session, err := p.Fleet.StartAgents(ctx)
	if err != nil {
		return nil, err
	}
	findings, subjects, err := p.examine(ctx, session)
	if err == nil {
		err = preflight.Refusal(findings)
	}
	for i := 0; i < len(subjects) && err == nil; i++ {
		err = p.prepareSubject(ctx, session, &subjects[i])
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	subjects[0].leftover = session.Close()
	return subjects, nil
}

// prepareSubject gives the agent no role, which would keep it and its builds off some cores.
func (p Planner) prepareSubject(ctx context.Context, session *fleet.Session, s *Subject) (err error) {
	if !s.needs.Preparation {
		return nil
	}
	p.Progress(result.Progress{Target: s.Target.Name, Phase: result.Preparing})
	host := session.Target()
	s.Prepared, err = host.Prepare(ctx, agent.PrepareOrder{
		Deployment: s.Deployment, Address: host.IP, Profile: p.Visible, Limits: s.Limits,
		Skipped: p.place(p.Fleet, session, s.Limits) != "", NoPull: p.Fleet.Fleet.NoPull,
	})
	if err != nil {
		return fmt.Errorf("prepare target %q: %w", s.Target.Name, err)
	}
	s.Source.URL = p.Fleet.Scrub(s.Source.URL)
	return nil
}

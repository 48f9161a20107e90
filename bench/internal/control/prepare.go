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
func (l Lineup) Prepare(ctx context.Context) ([]Subject, error) {
	subjects, err := l.prepare(ctx)
	if err == nil || ctx.Err() != nil || l.Fleet.Lost() == nil {
		return subjects, err
	}
	l.Progress(result.Progress{Phase: result.Reconnecting})
	if err := l.Fleet.Reconnect(ctx); err != nil {
		return nil, err
	}
	return l.prepare(ctx)
}

func (l Lineup) prepare(ctx context.Context) ([]Subject, error) {
	session, err := l.Fleet.StartAgents(ctx)
	if err != nil {
		return nil, err
	}
	findings, subjects, err := l.examine(ctx, session)
	if err == nil {
		err = preflight.Refusal(findings)
	}
	for i := 0; i < len(subjects) && err == nil; i++ {
		err = l.prepareSubject(ctx, session, &subjects[i])
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	subjects[0].leftover = session.Close()
	return subjects, nil
}

// prepareSubject gives the agent no role, which would keep it and its builds off some cores.
func (l Lineup) prepareSubject(ctx context.Context, session *fleet.Session, s *Subject) (err error) {
	if !s.needs.Preparation {
		return nil
	}
	l.Progress(result.Progress{Target: s.Target.Name, Phase: result.Preparing})
	host := session.Target()
	s.Prepared, err = host.Prepare(ctx, agent.PrepareOrder{
		Deployment: s.Deployment, Address: host.IP, Profile: l.Visible, Limits: s.Limits,
		Skipped: l.place(l.Fleet, session, s.Limits) != "", NoPull: l.Fleet.Fleet.NoPull,
	})
	if err != nil {
		return fmt.Errorf("prepare target %q: %w", s.Target.Name, err)
	}
	s.Source.URL = l.Fleet.Scrub(s.Source.URL)
	return nil
}

package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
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
	// Sources come first: a role, which images need, keeps the agent and its builds off some cores.
	if err == nil {
		err = l.prepareSources(ctx, session.Target(), subjects)
	}
	if err == nil {
		err = l.prepareImages(ctx, session, subjects)
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	subjects[0].leftover = session.Close()
	return subjects, nil
}

func (s Subject) needsSource() bool {
	return s.Runtime == spec.ProcessRuntime && !s.Target.Source.IsZero()
}

func (l Lineup) prepareSources(ctx context.Context, host *fleet.Agent, subjects []Subject) error {
	byTarget := map[string]agent.Prepared{}
	for i, s := range subjects {
		prepared, known := byTarget[s.Target.Name]
		if !known && s.needsSource() {
			// A target that lacks a program is skipped when its turn comes.
			missing, err := host.Missing(ctx, s.Target.Requires)
			if err == nil && len(missing) == 0 {
				l.Progress(result.Progress{Target: s.Target.Name, Phase: result.Preparing})
				prepared, err = host.PrepareSource(ctx, agent.SourceOrder{Source: s.Target.Source, Installed: len(l.Fleet.Fleet.Hosts) > 0})
			}
			if err != nil {
				return fmt.Errorf("prepare the source of target %q: %w", s.Target.Name, err)
			}
			prepared.Source.URL = l.Fleet.Scrub(prepared.Source.URL)
		}
		subjects[i].Prepared, byTarget[s.Target.Name] = prepared, prepared
	}
	return nil
}

// prepareImages does so for each set of limits, which an image may depend on.
func (l Lineup) prepareImages(ctx context.Context, session *fleet.Session, subjects []Subject) error {
	for i, s := range subjects {
		// Limits that do not fit are skipped when their turn comes.
		if s.Runtime != spec.ContainerRuntime || l.place(l.Fleet, session, s.Limits) != "" {
			continue
		}
		l.Progress(result.Progress{Target: s.Target.Name, Phase: result.Preparing})
		err := session.Target().AssignRole(ctx, l.Visible, s.Limits)
		if err == nil {
			subjects[i].Prepared, err = session.Target().PrepareImages(ctx, agent.ImageOrder{Program: s.Target.Container, NoPull: l.Fleet.Fleet.NoPull})
		}
		if err != nil {
			return fmt.Errorf("prepare the images of target %q: %w", s.Target.Name, err)
		}
	}
	return nil
}

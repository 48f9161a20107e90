package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// applicationAgent is the part of the target's agent that sets up an application.
type applicationAgent interface {
	PrepareApplication(context.Context, agent.ApplicationOrder) (agent.PreparedApplication, error)
	Version(context.Context) (string, error)
	RunStep(ctx context.Context, name string) (agent.StepResult, error)
	Route(context.Context, agent.RouteOrder) (agent.Routed, error)
}

// setUp takes an application to where it can be measured, and notes the secrets that it meets on the way.
type setUp struct {
	agent    applicationAgent
	secrets  *secrets
	announce func(result.Phase)

	prepared agent.PreparedApplication
	// version is the application's answer, once it was asked.
	version string
	asked   bool
	idle    []store.Sample
}

// prepare has the mock started and the fixtures placed.
func (s *setUp) prepare(ctx context.Context, order agent.ApplicationOrder) (err error) {
	if len(order.Place) > 0 {
		s.announce(result.PlacingFixtures)
		defer s.announce(result.Starting)
	}
	s.prepared, err = s.agent.PrepareApplication(ctx, order)
	if s.prepared.Failure != "" {
		return startFailed(s.prepared.Failure)
	}
	s.secrets.addRequest(spec.Request(s.prepared.Ready))
	for _, step := range s.prepared.Versions {
		s.secrets.addRequest(spec.Request(step.Request))
	}
	return err
}

// run lets a ready application settle, reads its version and its idle use, and runs its steps.
func (s *setUp) run(ctx context.Context, servers conduct.Hosts, settle, idle time.Duration) (err error) {
	if _, err = s.watch(ctx, servers.Target(), result.Settling, settle); err != nil {
		return err
	}
	s.asked = true
	if s.version, err = s.agent.Version(ctx); err != nil {
		return err
	}
	if s.idle, err = s.watch(ctx, servers.Target(), result.Idling, idle); err != nil {
		return err
	}
	for _, name := range s.prepared.Steps {
		s.announce(result.SettingUp)
		step, err := s.agent.RunStep(ctx, name)
		if err != nil {
			return err
		}
		s.secrets.addRequest(step.Request)
		s.secrets.addCaptured(slices.AppendSeq(slices.Collect(maps.Values(step.Session.Captured)), maps.Values(step.Session.Cookies)))
		if step.Failure != "" {
			// A crash is the better explanation.
			return cmp.Or(servers.Check(ctx, result.SettingUp), startFailed(fmt.Sprintf("its set-up step %q failed: %s", name, step.Failure)))
		}
	}
	return nil
}

// watch samples a target that gets no requests, at both ends of a span and at least at every poll's interval.
func (s *setUp) watch(ctx context.Context, target conduct.Host, phase result.Phase, length time.Duration) (samples []store.Sample, _ error) {
	if length == 0 {
		return nil, nil
	}
	s.announce(phase)
	intervals := (length + conduct.PollInterval - 1) / conduct.PollInterval
	for {
		sample, err := target.Sample(ctx, phase)
		if err != nil {
			return samples, err
		}
		samples = append(samples, sample)
		if len(samples) > int(intervals) {
			return samples, nil
		}
		if err := conduct.Pause(ctx, length/intervals); err != nil {
			return samples, err
		}
	}
}

// route returns a stage with its requests as the application takes them.
func (s *setUp) route(ctx context.Context, st stage.Stage, fixtures map[string]spec.Fixture) (stage.Stage, error) {
	st.Requests = slices.Clone(st.Requests)
	for i := range st.Requests {
		r := &st.Requests[i]
		r.Reply.Status = r.Expect.Status
		routed, err := s.agent.Route(ctx, agent.RouteOrder{Name: r.Label, Request: r.Request, Reply: r.Reply.Reply})
		s.secrets.addRequest(spec.Request(routed.Request))
		s.secrets.addDerived(routed.Request.Path, routed.Public.Path)
		if routed.Failure != "" {
			return st, startFailed(routed.Failure)
		} else if err != nil {
			return st, err
		}
		r.Request, r.Masked, r.Expect.Status = spec.Request(routed.Request), &routed.Public, routed.Reply.Status
		if r.Reply, err = application.Want(spec.Reply(routed.Reply), fixtures); err != nil {
			return st, startFailed(err.Error())
		}
	}
	return st, nil
}

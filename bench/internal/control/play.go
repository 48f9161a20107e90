package control

import (
	"context"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// scenarioObjective is a profile's default.
var scenarioObjective = spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}

func (c *conductor) playProfile(ctx context.Context) error {
	if c.isApplication() {
		if err := c.routeProfile(ctx); err != nil {
			return err
		}
	}
	if err := c.postGenerators(ctx); err != nil {
		return err
	}
	if err := c.generate(ctx, c.rampStage()); err != nil {
		return err
	}
	return c.followUp(ctx, load.Reply{}, c.Profile.Cooldown)
}

func (c *conductor) runLoad(ctx context.Context, l spec.ScenarioLoad, routed agent.Routed, errand application.Errand) error {
	c.Profile = spec.Profile{
		Connections: l.Connections, Timeout: l.Timeout, Warmup: l.Warmup, Ramp: l.Ramp, ErrorBudget: l.ErrorBudget,
		Objective: scenarioObjective, Request: routed.Request, Expect: spec.Expect{Status: routed.Reply.Status},
	}
	c.record.Profile = c.Profile
	c.record.Profile.Request = routed.Public
	if err := c.postGenerators(ctx); err != nil {
		return err
	}
	// The engine reads no JSON, so one reply is counted beforehand. A wrong status is for the load to count.
	if errand.Timeout = l.Timeout; errand.Wanted.JSONLength != nil {
		run, err := c.crew.Of(spec.GeneratorRole)[0].RunErrand(ctx, errand)
		if err != nil {
			return err
		} else if run.Unmet != "" {
			return ending{store.WrongReply, run.Unmet}
		}
	}
	s := c.rampStage()
	s.name, s.after, s.reply = result.Loading, c.later, errand.Wanted.ForEngine()
	s.schedule.Closed, s.schedule.Requests = l.Ramp.To == 0, l.Requests
	if err := c.generate(ctx, s); err != nil {
		return err
	}
	if err := c.followUp(ctx, s.reply, c.later); err != nil {
		return err
	} else if why := judge.Hung(c.record); why != "" {
		return ending{store.NoRecovery, why}
	} else if len(c.record.Recovery) > 0 || !slices.ContainsFunc(c.record.Ramp.Windows, func(w result.Window) bool { return w.Errors() > 0 }) {
		return nil
	}
	return c.unlessCrashed(ctx, nil)
}

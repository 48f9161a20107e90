package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// isApplication reports whether the target is furnished and set up. With a profile, that takes an application block.
func (c *conductor) isApplication() bool { return c.isSuite() || c.Target.Application.Source != "" }

// furnish has the mock started and the fixtures placed.
func (c *conductor) furnish(ctx context.Context) error {
	order := agent.Furnishing{Target: c.Target, Runtime: c.Runtime, SourceDir: c.SourceDir, Fixtures: c.Suite.Fixtures}
	if order.Place, order.Spare = c.stock(c.Target); len(order.Place) > 0 {
		c.announce(result.PlacingFixtures)
		defer c.announce(result.Starting)
	}
	furnished, err := c.crew.Target().Furnish(ctx, order)
	if c.application = furnished.Application; furnished.Failure != "" {
		return ending{store.StartFailed, furnished.Failure}
	}
	c.secrets.addRequest(c.application.Ready)
	for _, step := range c.application.Versions {
		c.secrets.addRequest(step.Request)
	}
	return err
}

// setUp takes a ready application to where it can be measured.
func (c *conductor) setUp(ctx context.Context) error {
	if _, err := c.watch(ctx, result.Settling, c.Suite.Settle); err != nil {
		return err
	}
	version, err := c.crew.Target().Version(ctx)
	if c.record.Version = c.scrubOutput(version); err != nil {
		return err
	}
	if scene := c.record.Scene; scene != nil {
		if scene.Idle, err = c.watch(ctx, result.Idling, c.Suite.Idle); err != nil {
			return err
		}
	}
	for _, name := range c.application.Steps {
		c.announce(result.SettingUp)
		taken, err := c.crew.Target().TakeStep(ctx, name)
		if err != nil {
			return err
		}
		c.secrets.addRequest(taken.Request)
		c.secrets.addCaptured(slices.AppendSeq(slices.Collect(maps.Values(taken.Session.Captured)), maps.Values(taken.Session.Cookies)))
		if taken.Failure != "" {
			return c.unlessCrashed(ctx, ending{store.StartFailed, fmt.Sprintf("its set-up step %q failed: %s", name, taken.Failure)})
		}
	}
	return nil
}

// route returns a scenario as the target takes it.
func (c *conductor) route(ctx context.Context, scenario spec.Scenario) (agent.Routed, error) {
	routed, err := c.crew.Target().Route(ctx, scenario)
	c.secrets.addRequest(routed.Request)
	if c.secrets.addDerived(routed.Request.Path, routed.Public.Path); routed.Failure != "" {
		err = ending{store.StartFailed, routed.Failure}
	}
	return routed, err
}

// routeProfile takes the profile's request for a scenario of the same name.
func (c *conductor) routeProfile(ctx context.Context) error {
	routed, err := c.route(ctx, spec.Scenario{Name: c.Profile.Name, Request: c.Profile.Request, Reply: spec.Reply{Status: c.Profile.Expect.Status}})
	if err == nil && routed.Skip != "" {
		return ending{store.Skipped, routed.Skip}
	} else if err == nil {
		c.Profile.Request, c.Profile.Expect.Status = routed.Request, routed.Reply.Status
	}
	return err
}

// watch samples a target that gets no requests, at both ends of a span and at least every pollInterval.
func (c *conductor) watch(ctx context.Context, phase result.Phase, length time.Duration) (samples []store.Sample, err error) {
	if length == 0 {
		return nil, nil
	}
	c.announce(phase)
	intervals := (length + pollInterval - 1) / pollInterval
	for i := time.Duration(0); ; i++ {
		sample, err := c.sampleTarget(ctx)
		if err != nil {
			return samples, err
		}
		if samples = append(samples, sample); i == intervals {
			return samples, nil
		}
		if err := pause(ctx, length/intervals); err != nil {
			return samples, err
		}
	}
}

func (c *conductor) sampleTarget(ctx context.Context) (store.Sample, error) {
	target := c.crew.Target()
	news, err := target.Poll(ctx)
	return news.Sample, c.trouble(target, news, err)
}

// unlessCrashed gives a target that has just failed a request the time to be seen dead.
func (c *conductor) unlessCrashed(ctx context.Context, otherwise error) error {
	err := pause(ctx, pollInterval)
	if err == nil {
		_, err = c.sampleTarget(ctx)
	}
	if err != nil {
		return err
	}
	return otherwise
}

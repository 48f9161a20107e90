package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// runSuite plays the scenarios on one instance, which the first to need it starts.
// Each is stored as a turn, also one that is skipped or never reached.
func (c *conductor) runSuite(ctx context.Context) error {
	var halt *ending
	for i, scenario := range c.Suite.Scenarios {
		if err := c.beginScene(scenario); err != nil {
			return err
		}
		var err error
		c.later = lengthOf(c.Suite.Scenarios[i+1:])
		switch reason := c.Target.Skips(scenario.Name); {
		case reason != "":
			err = c.pass(ending{store.Skipped, reason})
		case halt != nil:
			err = c.pass(*halt)
		default:
			halt, err = c.runScene(ctx, scenario)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// beginScene carries over what is known of the instance.
func (c *conductor) beginScene(scenario spec.Scenario) error {
	scene := store.Scene{Suite: c.Suite.Name, Scenario: scenario, Fixtures: c.Suite.Needs(scenario)}
	if earlier := c.record.Scene; earlier != nil {
		scene.Startup, scene.Idle = earlier.Startup, earlier.Idle
	}
	return c.begin(store.Turn{
		Scene: &scene, Version: c.record.Version, Environment: c.record.Environment,
		Evidence: store.Evidence{WorkdirInMemory: c.record.Evidence.WorkdirInMemory},
	})
}

// pass stores a scenario that is not played.
func (c *conductor) pass(why ending) error {
	c.record.Ending, c.record.Cause = why.how, why.cause
	return c.writer.Finish(c.record)
}

// runScene returns the ending of all later scenarios, if the instance cannot go on.
func (c *conductor) runScene(ctx context.Context, scenario spec.Scenario) (halt *ending, err error) {
	var outcome error
	if c.ended != "" {
		outcome = c.inspect(ctx)
	} else if outcome = c.start(ctx); outcome != nil {
		err = c.conclude(ctx, outcome, c.collect)
		return &ending{c.record.Ending, c.record.Cause}, err
	}
	if c.scenario = scenario.Name; outcome == nil {
		outcome = c.play(ctx, scenario)
	}
	err = c.conclude(ctx, outcome, c.observe)
	if slices.Contains([]store.Ending{store.Crashed, store.NoRecovery, store.DiskFilled, store.Interrupted, store.LinkLost, store.RigFailed}, c.ended) {
		halt = &ending{c.ended, fmt.Sprintf("not reached, after scenario %q: %s", scenario.Name, c.record.Cause)}
	}
	return halt, err
}

// observe collects the evidence from a target that goes on running.
func (c *conductor) observe(ctx context.Context) (err error) {
	c.record.Output, err = c.crew.Target().Output(ctx)
	return errors.Join(err, c.inspect(ctx))
}

func (c *conductor) play(ctx context.Context, scenario spec.Scenario) error {
	routed, err := c.route(ctx, scenario)
	if err != nil {
		return err
	}
	errand := application.Errand{To: c.peers[0], Request: routed.Request}
	if errand.Wanted, err = application.Want(routed.Reply, c.Suite.Fixtures); err != nil {
		return ending{store.StartFailed, err.Error()}
	}
	if scenario.Task != nil {
		return c.runTask(ctx, *scenario.Task, errand)
	}
	return c.runLoad(ctx, *scenario.Load, routed, errand)
}

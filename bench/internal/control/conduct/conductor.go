// Package conduct runs a list of stages against servers that are up, and stores them as they
// happen. It does not know where the stages came from, and reaches hosts only through interfaces.
package conduct

import (
	"context"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Conductor runs the stages of one turn.
type Conductor struct {
	Generators []Generator
	// Servers are the hosts of the target and the origins. A server that bench did not start has none.
	Servers     Hosts
	Destination generator.Destination
	// Tasks is needed only for a stage that times single requests.
	Tasks Tasks
	// Sampler is needed only for a stage that captures a CPU profile.
	Sampler  Sampler
	Record   *Record
	Progress *Progress
	// After is the time that the instance still takes once these stages have ended.
	After time.Duration
	// Meeting is set where another conductor runs the same stages at the same time.
	Meeting *Meeting
}

// Run plays the stages in order, each with the light loads and holds that its verdict needs.
// What the target did to stop it is returned as an Ending.
func (c *Conductor) Run(ctx context.Context, stages ...stage.Stage) error {
	for _, s := range stages {
		if err := c.play(ctx, s); err != nil {
			return err
		}
		if s.FollowUp {
			if err := c.followUp(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Conductor) play(ctx context.Context, s stage.Stage) error {
	if err := Pause(ctx, s.Pause); err != nil {
		return err
	}
	c.Record.Stages = append(c.Record.Stages, store.Stage{Plan: s.Masked()})
	if err := c.Record.save(); err != nil {
		return err
	}
	if s.Kind == stage.Task {
		return task{c, s}.run(ctx)
	}
	if s.Kind == stage.Main && s.Requests[0].Reply.JSONLength != nil {
		// The engine reads no JSON, so one reply is counted beforehand. A wrong status is for the load to count.
		if run, err := c.Tasks.TimeRequest(ctx, c.timed(s)); err != nil {
			return err
		} else if run.Unmet != "" {
			return Ending{store.WrongReply, run.Unmet}
		}
	}
	if err := newFollower(c, s).run(ctx); err != nil || !s.Capture.CPUProfile {
		return err
	}
	return c.stopSampling(ctx)
}

func (c *Conductor) followUp(ctx context.Context, main stage.Stage) error {
	for {
		next, due := judge.NextStage(c.Record.Turn, main)
		if !due {
			break
		}
		if err := c.play(ctx, next); err != nil {
			return err
		}
	}
	if why := judge.Hung(c.Record.Turn); why != "" {
		return Ending{store.NoRecovery, why}
	}
	// Errors that no light load followed may be the first sign of a crash.
	if last := c.Record.current(); last.Plan.Kind == stage.Main && slices.ContainsFunc(last.Windows, hasErrors) {
		return c.Servers.Check(ctx, c.Progress.Phase)
	}
	return nil
}

func hasErrors(w result.Window) bool { return w.Errors() > 0 }

// Pause waits for length, or until ctx ends.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}

package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// inspect reads back the target's port and limits.
func (c *conductor) inspect(ctx context.Context) error {
	seen, err := c.crew.Target().Inspect(ctx)
	if err != nil {
		return err
	}
	evidence := &c.record.Evidence
	if evidence.Confinement = append(evidence.Confinement, seen.Confinement); seen.Sockets != nil {
		evidence.Sockets = append(evidence.Sockets, *seen.Sockets)
	}
	return nil
}

// conclude collects the evidence before teardown destroys it, and stores how the turn ended.
func (c *conductor) conclude(ctx context.Context, outcome error, collect func(context.Context) error) error {
	if ctx.Err() == nil {
		outcome = cmp.Or(outcome, collect(ctx))
	}
	c.record.Ending, c.record.Cause = c.classify(ctx, outcome)
	c.ended = c.record.Ending
	c.record.Cause, c.record.Output = c.scrubOutput(c.record.Cause), c.scrubOutput(c.record.Output)
	if failure, found := errors.AsType[storeError](outcome); found {
		return errors.Join(failure.error, c.writer.Update(c.record))
	}
	return c.writer.Finish(c.record)
}

func (c *conductor) classify(ctx context.Context, outcome error) (store.Ending, string) {
	early, isEnding := errors.AsType[ending](outcome)
	switch lost := c.Fleet.Lost(); {
	case outcome == nil && ctx.Err() == nil && c.collapsed:
		return store.Collapsed, ""
	case outcome == nil && ctx.Err() == nil:
		return store.Completed, ""
	case lost != nil && ctx.Err() == nil:
		return store.LinkLost, fmt.Sprintf("in phase %q, %v", c.phase, lost)
	case isEnding:
		return early.how, early.cause
	case ctx.Err() != nil:
		return store.Interrupted, "the run was stopped during this turn"
	case c.crew.Lapsed() != nil:
		return store.LinkLost, fmt.Sprintf("in phase %q, %v", c.phase, c.crew.Lapsed())
	case !c.launched || errors.As(outcome, new(rigFault)):
		return store.RigFailed, "not the target's fault: " + outcome.Error()
	}
	return store.RigFailed, "the cause is unknown: " + outcome.Error()
}

func (c *conductor) collect(ctx context.Context) (err error) {
	if target := c.crew.Target(); slices.Contains(c.posted, target) {
		inspectErr := c.inspect(ctx)
		end, stopErr := target.StopTarget(ctx)
		c.record.Output, c.record.Evidence.LogLines, err = end.Output, end.LogLines, errors.Join(inspectErr, stopErr)
	}
	// With the target gone, no more requests are on their way to the origins.
	for _, m := range c.posted {
		if m.Role == spec.OriginRole {
			counts, countErr := m.OriginCounts(ctx)
			c.record.Evidence.Origins, err = append(c.record.Evidence.Origins, counts...), errors.Join(err, countErr)
		}
	}
	return err
}

package control

import (
	"context"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// cleanUp ends the crew, and adds what it leaves behind to the warnings of the turn that was stored last.
func (c *conductor) cleanUp(ctx context.Context) error {
	if c.writer == nil {
		return c.crew.Close()
	}
	known := len(c.record.Warnings)
	if c.Round == 1 {
		c.warn(c.untidy)
	}
	// An agent that does not answer is on record, or shows when it is closed.
	if c.ended != store.LinkLost {
		if err := c.crew.Target().Vacate(ctx); agent.Answered(err) {
			c.warn(err)
		}
	}
	// An agent that died under load is on record, and one behind a lost link stops by itself.
	if err := c.crew.Close(); c.ended != store.RigFailed && c.ended != store.LinkLost && c.Fleet.Lost() == nil {
		c.warn(err)
	}
	if c.Prune && ctx.Err() == nil && c.Fleet.Lost() == nil {
		c.warn(c.Fleet.Prune(ctx))
	}
	if len(c.record.Warnings) == known {
		return nil
	}
	return c.writer.Update(c.record)
}

// warn notes a clean-up that failed, if it did.
func (c *conductor) warn(err error) {
	if err != nil {
		c.record.Warnings = append(c.record.Warnings, c.scrubOutput("the clean-up failed: "+err.Error()))
	}
}

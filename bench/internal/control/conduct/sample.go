package conduct

import (
	"context"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Sampler takes a CPU profile of the target.
type Sampler interface {
	StartSampling(context.Context) (denied string, err error)
	StopSampling(context.Context) (agent.CPUProfile, error)
}

// startSampling ends a turn that may not be sampled, since its load would be for nothing.
func (c *Conductor) startSampling(ctx context.Context) error {
	denied, err := c.Sampler.StartSampling(ctx)
	if denied == "" {
		return err
	}
	c.Record.Sampling.Gaps = []store.Gap{{Code: store.Denied, Message: c.Record.Scrub(denied)}}
	return Ending{store.Skipped, denied}
}

func (c *Conductor) stopSampling(ctx context.Context) error {
	profile, err := c.Sampler.StopSampling(ctx)
	if err != nil {
		return err
	}
	c.Record.Sampling.Gaps = profile.Gaps
	return Stored(c.Record.Writer.AddCPUProfile(profile.Pprof))
}

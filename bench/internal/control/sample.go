package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// A target is sampled for a third of its ramp's time, within these bounds.
const shortestSampling, longestSampling = 2 * time.Second, 10 * time.Second

// Sampled returns the plan of a turn that only takes a CPU profile, of a target with that capacity. The plan must be of a profile.
func (p Plan) Sampled(capacity float64) Plan {
	ramp := p.Parts[0]
	ramp.Stage = ramp.Stage.UnderKnee(capacity, min(max(ramp.Stage.Schedule.Duration/3, shortestSampling), longestSampling))
	p.Parts, p.sampled = []Part{ramp}, true
	return p
}

// PairSampling returns the longest that the CPU profiles of a pair take, which is if its sides take turns. The workload must be a profile.
func (w Workload) PairSampling() time.Duration {
	return 2 * paired.SampledRounds * w.Parts[0].Stage.UnderKnee(1, shortestSampling).Length()
}

// sample loads each side just under its own knee, so that both are equally busy, and batch their work alike.
func (p *pairing) sample(ctx context.Context) (err error) {
	mode, base, target := p.tally.Capacities()
	if base == 0 || target == 0 {
		return nil
	}
	ramp := p.Target.Parts[0].Stage
	p.sampling = true
	for number := 1; number <= paired.SampledRounds && err == nil && !p.linkLost(); number++ {
		round := paired.Round{Number: number, Mode: mode}
		err = cmp.Or(p.playSides(ctx, round, []stage.Stage{ramp.UnderKnee(base, shortestSampling)}, []stage.Stage{ramp.UnderKnee(target, shortestSampling)}), ctx.Err())
		if slices.ContainsFunc(p.sides, func(a *attempt) bool { return a.ended != store.Completed }) {
			break
		}
	}
	return err
}

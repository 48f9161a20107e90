package paired

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const (
	// SampledRounds is how often a pair is sampled, since an instance has luck of its own.
	SampledRounds = 4
	// recentRounds say how fast the machine is now.
	recentRounds = 5
)

// Capacities returns how the sides meet, and the rate that each can then answer. Both are 0 if a side has failed.
func (t *Tally) Capacities() (mode store.Mode, base, target float64) {
	mode, _ = t.mode()
	standing := t.standing()
	if mode == store.Trial || !standing[len(standing)-1].measured() {
		return mode, 0, 0
	}
	rounds, share := t.counted(), 1.0
	if rounds == nil {
		rounds, share = standing[:1], shareIn(mode)
	}
	rounds = rounds[max(len(rounds)-recentRounds, 0):]
	return mode, share * stats.Median(seq.Map(rounds, func(r round) float64 { return r.base.Rate })),
		share * stats.Median(seq.Map(rounds, func(r round) float64 { return r.target.Rate }))
}

func (t *Tally) addSampled(turn store.Turn) {
	t.sampled.Add(turn)
	switch turn.Ending {
	case store.Completed:
		t.sampledTurns++
	case store.Interrupted, store.LinkLost, "":
	default:
		t.samplingFailed = true
	}
}

// SamplingEnded reports whether the sides have been sampled, or cannot be.
func (t *Tally) SamplingEnded() bool { return t.samplingFailed || t.sampledTurns >= 2*SampledRounds }

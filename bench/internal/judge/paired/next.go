package paired

import (
	"cmp"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// An instance has luck of its own, so many short rounds tell more than a few long ones.
const (
	shortestTrial    = 800 * time.Millisecond
	longestTrial     = 2 * time.Second
	saturatedLength  = 600 * time.Millisecond
	steadyLength     = 500 * time.Millisecond
	longestSaturated = 8 * time.Second
	longestSteady    = 2 * time.Second
	// A load lasts until the slower side has sent leastReplies, and repliesPerConnection on each connection.
	leastReplies, repliesPerConnection = 100, 20
	// Where one side is farApart times as fast, roughReplies on each connection are exact enough.
	farApart, roughReplies = 3, 3
	// steadyShare of the slower side's capacity is still held if the machine loses half of its speed.
	steadyShare = 0.3
	// Once the costs have an interval, only one round in steadyEvery adds to it, since throughput decides.
	steadyEvery = 8
)

// Round is how to play a round.
type Round struct {
	Number int
	Mode   store.Mode
	// Saturated is the length of the closed loop.
	Saturated time.Duration
	// Steady is the length of the load at Rate, which is 0 in a round without one.
	Steady time.Duration
	Rate   float64
}

// Next returns the round that is due. None is once the pair is decided, a side has failed, or more rounds are no cure.
// The length of the profile's ramp sets that of the trial.
func (t *Tally) Next(ramp time.Duration) (next Round, due bool) {
	mode, _ := t.mode()
	trialLength := min(max(ramp/2, shortestTrial), longestTrial).Round(result.WindowLength)
	next = Round{Number: len(t.rounds), Mode: mode, Saturated: trialLength}
	standing := t.standing()
	if n := len(standing); n > 0 && !standing[n-1].measured() && !standing[n-1].endedAs(store.LinkLost) {
		return next, false
	}
	if mode == store.Trial {
		next.Steady, next.Rate = steadyLength, verdict.RestRate
		return next, true
	}
	trial := standing[0]
	share, profile := shareIn(mode), trial.base.Settings.Profile
	slower, replies := min(trial.base.Rate, trial.target.Rate), repliesPerConnection
	if max(trial.base.Rate, trial.target.Rate) >= farApart*slower {
		replies = roughReplies
	}
	capacity := share * slower
	least := saturatedLength
	if trial.mayWait() != "" {
		least = trialLength // a shorter round could end before the waiting begins
	}
	next.Saturated = timeFor(max(leastReplies, replies*profile.Connections*max(profile.Streams, 1)), capacity, least, longestSaturated)
	if t.pair.Step != (store.Step{}) {
		return next, true // its bisection decides
	}
	if t.pair.ByCost {
		// The cost of a request falls as the rate rises, so the sides get the profile's own wherever they can hold it.
		next.Rate = max(math.Round(min(profile.Ramp.To, 2*steadyShare*capacity)), 1)
		next.Steady = timeFor(leastReplies, next.Rate, 2*steadyLength, longestSteady)
		return next, Find(IntervalOf(costLogs(t.counted(), analysis.CPUPerRequest)), figure.Lower, t.pair.MinEffect) == analysis.Inconclusive
	}
	logs := t.LogRatios()
	if !t.pair.Ranking && (len(logs) < stats.LeastForSequence || len(logs)%steadyEvery == 0) {
		next.Rate = max(math.Round(min(cmp.Or(share*profile.Reference.Rate, capacity), steadyShare*capacity)), 1)
		next.Steady = timeFor(leastReplies, next.Rate, steadyLength, longestSteady)
	}
	return next, Find(IntervalOf(logs), figure.Higher, t.pair.MinEffect) == analysis.Inconclusive
}

// shareIn returns how much of its limit a side gets.
func shareIn(mode store.Mode) float64 {
	if mode == store.Together {
		return 0.5
	}
	return 1
}

// timeFor returns how long some replies take at a rate, within bounds and in whole windows.
func timeFor(replies int, rate float64, least, most time.Duration) time.Duration {
	seconds := min(float64(replies)/rate, most.Seconds())
	return max(time.Duration(seconds*float64(time.Second)).Round(result.WindowLength), least)
}

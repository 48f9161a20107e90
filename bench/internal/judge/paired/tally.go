// Package paired judges a paired measurement: what its next round must be, and what its rounds show.
// It imports the data types, cpu, figure, verdict and judge's helpers.
package paired

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/cpu"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// farIdler is how much more of its time than the other a side must sleep for that to be no chance.
const farIdler = 0.15

// Tally gathers the turns of one pair, and keeps none of their raw data. The zero value is ready.
type Tally struct {
	pair   store.Pair
	rounds []round
	timeUp bool
	// sampled holds the turns that took CPU profiles, of which sampledTurns were completed.
	sampled        cpu.Rounds
	sampledTurns   int
	samplingFailed bool
}

// round lacks a side that was never begun.
type round struct {
	number       int
	mode         store.Mode
	base, target *side
	ended        time.Time
}

type side struct {
	analysis.Result
	verdict.Share
	ending store.Ending
}

// Add analyses a turn of the pair.
func (t *Tally) Add(turn store.Turn) {
	if turn.Sampling != nil && len(t.rounds) > 0 {
		t.addSampled(turn)
		return
	}
	t.pair, t.timeUp = turn.Pairing.Pair, t.timeUp || turn.Pairing.TimeUp
	if n := len(t.rounds); n == 0 || t.rounds[n-1].number != turn.Round {
		t.rounds = append(t.rounds, round{number: turn.Round, mode: turn.Pairing.Mode})
	}
	judged, measured := verdict.Judge(turn)
	s := &side{Result: judged, ending: turn.Ending}
	s.Figures = analysis.Figures{} // a side's own rate is no result
	if s.Measured() {
		s.Share = measured.Share()
	}
	r := &t.rounds[len(t.rounds)-1]
	if turn.Pairing.IsBase {
		r.base = s
	} else {
		r.target = s
	}
	r.ended = slices.MaxFunc(append(seq.Map(turn.Stages, endOf), turn.Started, r.ended), time.Time.Compare)
}

func endOf(s store.Stage) time.Time { return s.Start.Add(s.Elapsed) }

func (r round) sides() []*side {
	return seq.Filter([]*side{r.base, r.target}, func(s *side) bool { return s != nil })
}

func (r round) endedAs(endings ...store.Ending) bool {
	return slices.ContainsFunc(r.sides(), func(s *side) bool { return slices.Contains(endings, s.ending) })
}

// stopped reports whether the user ended the round, or its controller died.
func (r round) stopped() bool {
	return r.endedAs(store.Interrupted, "") || len(r.sides()) < 2 && !r.endedAs(store.LinkLost)
}

func (r round) measured() bool {
	return len(r.sides()) == 2 && r.base.Measured() && r.target.Measured()
}

// failure returns the side that is to blame for a round without a ratio.
func (r round) failure() *side {
	return slices.MaxFunc(r.sides(), func(a, b *side) int {
		return slices.Index(verdict.Severity, a.Status) - slices.Index(verdict.Severity, b.Status)
	})
}

// logRatio is that of the rates. Where the scheduler dealt out the CPU, it may have favoured a side, so each rate is taken per CPU.
func (r round) logRatio() float64 {
	ratio := r.target.Rate / r.base.Rate
	if r.mode == store.Together && (r.base.Crowded || r.target.Crowded) && r.base.HeldBack == "" && r.target.HeldBack == "" {
		ratio *= r.base.CPU / r.target.CPU
	}
	return math.Log(ratio)
}

// mayWait says which sides of a trial may have a pace that is set by more than its CPU, and why, or returns "".
func (r round) mayWait() string {
	var whys []string
	for _, sides := range [][2]*side{{r.base, r.target}, {r.target, r.base}} {
		switch s, other := sides[0], sides[1]; {
		case s.MayWait != "":
			whys = append(whys, s.Target+" "+s.MayWait)
		// A busy rig starves the faster side, so it does not explain a slower one's sleep.
		case s.Asleep > other.Asleep+farIdler && (!s.BusyRig || s.Rate < other.Rate):
			whys = append(whys, s.Target+" was idle far more often than the other when it ran alone")
		}
	}
	return strings.Join(slices.Compact(whys), ", ")
}

// whole returns the rounds that say something of the sides. One that lost a link does only if no other followed.
func (t *Tally) whole() (rounds []round) {
	for i, r := range t.rounds {
		if !r.stopped() && (!r.endedAs(store.LinkLost) || i == len(t.rounds)-1) {
			rounds = append(rounds, r)
		}
	}
	return rounds
}

// mode returns how the sides are to meet, as far as the rounds show. If they must take turns, it says why.
func (t *Tally) mode() (mode store.Mode, why string) {
	rounds := t.whole()
	if len(rounds) == 0 || !rounds[0].measured() {
		return store.Trial, ""
	}
	for _, s := range rounds[0].sides() {
		if s.Kind == spec.Direct {
			return store.Alternated, s.Target + " has no process that could share a core"
		}
	}
	if why := rounds[0].mayWait(); why != "" {
		return store.Alternated, why + ". Sharing a core would hide any time that it spends waiting"
	}
	for i, r := range rounds[1:] {
		// Each ran alone in the trial, so one that fails at once, or cannot start, is kept from running by the other.
		if r.mode == store.Together && !r.measured() && !r.endedAs(store.LinkLost) && (i == 0 || r.endedAs(store.StartFailed)) {
			s := r.failure()
			return store.Alternated, fmt.Sprintf("%s did not run beside the other: %s", s.Target, s.Reasons[0].Message)
		}
	}
	return store.Together, ""
}

// standing returns the trial and the rounds in the pair's mode.
func (t *Tally) standing() []round {
	mode, _ := t.mode()
	return seq.Filter(t.whole(), func(r round) bool { return r.mode == store.Trial || r.mode == mode })
}

// counted returns the rounds that the ratio is from.
func (t *Tally) counted() []round {
	return seq.Filter(t.standing(), func(r round) bool {
		return r.mode != store.Trial && r.measured() && r.base.Rate > 0 && r.target.Rate > 0
	})
}

// LogRatios returns the logarithm of the target's rate over the base's, for each of those rounds.
func (t *Tally) LogRatios() []float64 { return seq.Map(t.counted(), round.logRatio) }

// failed returns the first round in which a side had no figures.
func (t *Tally) failed() (round, bool) {
	standing := t.standing()
	if i := slices.IndexFunc(standing, func(r round) bool { return !r.measured() }); i >= 0 {
		return standing[i], true
	}
	return round{}, false
}

// RigFailed reports whether a side has no figures through no fault of its own.
func (t *Tally) RigFailed() bool {
	r, _ := t.failed()
	return r.endedAs(store.RigFailed, store.LinkLost)
}

// BaseFailed reports whether the base has no figures, and not just for lack of the other side.
func (t *Tally) BaseFailed() bool {
	r, _ := t.failed()
	return r.base != nil && !r.base.Measured() && r.base.ending != store.Unpaired
}

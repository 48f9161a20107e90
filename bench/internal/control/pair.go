package control

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Pair is a paired measurement to make. Its plans are of one profile and one set of limits, and Target's is told the progress.
type Pair struct {
	Base, Target Plan
	MinEffect    float64
	Ranking      bool
	// No round begins that would end after MaxTime, once LeastRounds have counted.
	MaxTime     time.Duration
	LeastRounds int
}

// RunPair waits for the fleet, and plays rounds of fresh instances until they decide or the time is up.
// After a lost link it goes on, once. Its errors are those of Run.
func RunPair(ctx context.Context, pair Pair) error {
	p := &pairing{Pair: pair}
	err := p.holdFleet(ctx)
	if ctx.Err() != nil || p.Target.Fleet.Lost() == nil {
		return err
	}
	p.tell(result.Reconnecting)
	if err := p.Target.Fleet.Reconnect(ctx); err != nil {
		return err
	}
	return p.holdFleet(ctx)
}

// pairing is a pair under way.
type pairing struct {
	Pair
	// began is zero until the fleet is first had, since waiting for it is no part of MaxTime.
	began time.Time
	tally paired.Tally
	// sofar is what the rounds show, and roundTook how long the last one was.
	sofar     analysis.Pair
	roundTook time.Duration
	telling   sync.Mutex
}

// holdFleet plays the rounds under one claim, so that no other run comes between them.
func (p *pairing) holdFleet(ctx context.Context) (err error) {
	holder, err := p.Target.Fleet.StartAgents(ctx)
	if err != nil {
		return err
	}
	defer func() {
		// Behind a lost link, an agent stops by itself.
		if closeErr := holder.Close(); p.Target.Fleet.Lost() == nil {
			err = errors.Join(err, closeErr)
		}
	}()
	if err := holder.Claim(ctx, func() { p.tell(result.Waiting) }); err != nil {
		return err
	}
	if p.began.IsZero() {
		p.began = time.Now()
	}
	for err == nil && p.Target.Fleet.Lost() == nil {
		next, due := p.tally.Next()
		if !due || p.sofar.Rounds >= p.LeastRounds && next.Number > 0 && time.Since(p.began)+p.expect(next) > p.MaxTime {
			break
		}
		began := time.Now()
		err = errors.Join(p.playRound(ctx, next), ctx.Err())
		p.roundTook = time.Since(began)
		p.tell(result.Pairing)
	}
	return err
}

// expect returns how long a round may take. The last one is no guide where that was the trial, or in another mode.
func (p *pairing) expect(next paired.Round) time.Duration {
	loads := next.Saturated + next.Steady
	if next.Mode == store.Alternated {
		loads *= 2
	}
	return max(p.roundTook, loads)
}

func (p *pairing) tell(phase result.Phase) {
	p.telling.Lock()
	defer p.telling.Unlock()
	left := p.MaxTime
	if !p.began.IsZero() {
		left = max(left-time.Since(p.began), 0)
	}
	p.Target.Progress(result.Progress{
		Target: p.Target.Target.Name, Phase: phase, Left: left,
		Pair: result.PairProgress{Base: p.Base.Target.Name, Rounds: p.sofar.Rounds, Change: p.sofar.Change, Low: p.sofar.Low, High: p.sofar.High},
	})
}

// playRound draws which side goes first, since whatever comes with that could favour it.
func (p *pairing) playRound(ctx context.Context, round paired.Round) (err error) {
	sides := []*attempt{p.side(p.Base, true, round), p.side(p.Target, false, round)}
	if mathrand.N(2) == 0 {
		slices.Reverse(sides)
	}
	ramp := p.Target.Parts[0].Stage
	stages := []stage.Stage{ramp.Saturated(round.Saturated)}
	if round.Steady > 0 {
		stages = append(stages, ramp.AtRate(round.Rate, round.Steady))
	}
	if round.Mode == store.Together {
		err = playAtOnce(ctx, stages, sides...)
	} else {
		for i := 0; i < len(sides) && err == nil && ctx.Err() == nil && p.Target.Fleet.Lost() == nil; i++ {
			err = playAtOnce(ctx, stages, sides[i])
		}
	}
	for _, side := range sides {
		if side.record != nil {
			p.tally.Add(side.record.Turn)
			p.sofar = p.tally.Pair()
		}
	}
	return err
}

func (p *pairing) side(plan Plan, isBase bool, round paired.Round) *attempt {
	plan.Round, plan.Progress = round.Number, func(result.Progress) { p.tell(result.Pairing) }
	plan.pairing = &store.Pairing{
		Pair:   store.Pair{Began: p.began.UTC(), Base: p.Base.Target.Name, Target: p.Target.Target.Name, MinEffect: p.MinEffect, Ranking: p.Ranking},
		IsBase: isBase, Mode: round.Mode,
	}
	return &attempt{instance: newInstance(plan), id: rand.Text()}
}

// playAtOnce starts the sides in order, on hosts that are claimed already, and takes them through the stages in step.
func playAtOnce(ctx context.Context, stages []stage.Stage, sides ...*attempt) (err error) {
	defer func() {
		err = errors.Join(err, atOnce(sides, func(a *attempt) error {
			if a.session == nil {
				return nil
			}
			return a.cleanUp(ctx)
		}))
	}()
	for _, a := range sides {
		if err := a.join(ctx); err != nil {
			return err
		}
	}
	for _, a := range sides {
		if outcome := a.startInstance(ctx); outcome != nil {
			return giveUp(ctx, sides, a, outcome)
		}
	}
	var meeting *conduct.Meeting
	if len(sides) > 1 {
		meeting = conduct.NewMeeting()
	}
	return atOnce(sides, func(a *attempt) error {
		outcome := a.conduct(ctx, conduct.Conductor{Meeting: meeting}, stages...)
		if meeting != nil {
			meeting.Leave()
		}
		return a.conclude(ctx, outcome, a.stop)
	})
}

// join gives a side its own agents, and begins its turn.
func (a *attempt) join(ctx context.Context) (err error) {
	if a.session, err = a.Fleet.StartAgents(ctx); err != nil {
		return err
	}
	a.unfit = a.place(a.Fleet, a.session, a.Limits)
	return a.begin(a.Parts[0])
}

// giveUp ends the turns of a round in which one side did not start.
func giveUp(ctx context.Context, sides []*attempt, failed *attempt, outcome error) error {
	return atOnce(sides, func(a *attempt) error {
		if a == failed {
			return a.conclude(ctx, outcome, a.stop)
		}
		return a.conclude(ctx, conduct.Ending{How: store.Unpaired, Cause: "the other side did not start"}, a.stop)
	})
}

func atOnce(sides []*attempt, do func(*attempt) error) error {
	errs := make([]error, len(sides))
	var all sync.WaitGroup
	for i, side := range sides {
		all.Go(func() { errs[i] = do(side) })
	}
	all.Wait()
	return errors.Join(errs...)
}

package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Pair is a paired measurement to make. Its plans are of one profile and one set of limits, and Target's is told the progress.
type Pair struct {
	Base, Target    Plan
	MinEffect       float64
	Ranking, ByCost bool
	// No round begins that would end after MaxTime, once LeastRounds have counted.
	MaxTime     time.Duration
	LeastRounds int
	// Step makes the pair one of a bisection, which has rounds for as long as Wanted says so.
	Step   store.Step
	Wanted func() (bool, error)
	// CPUProfile, if set, is asked after the last round whether both sides are to be sampled.
	CPUProfile func() bool
}

// RunPair waits for the fleet, and plays rounds of fresh instances until they decide or the time is up.
// After a lost link it goes on, once. Its errors are those of Run.
func RunPair(ctx context.Context, pair Pair) error {
	p := &pairing{Pair: pair, fleet: pair.Target.Fleet}
	err := p.run(ctx)
	if ctx.Err() != nil || !p.linkLost() {
		return err
	}
	return p.run(ctx)
}

// pairing is a pair under way.
type pairing struct {
	Pair
	fleet *fleet.Fleet
	// sessions has one for each side. The first holds the claim through all rounds, so that no other run comes between them.
	sessions []*fleet.Session
	// began is zero until the fleet is first had, since waiting for it is no part of MaxTime.
	began time.Time
	tally paired.Tally
	// sofar is what the rounds show. Of the last one, sides holds those that were begun, and took its length.
	sofar analysis.Pair
	sides []*attempt
	took  time.Duration
	// sampling is set once the rounds are those of the CPU profiles.
	sampling bool
	telling  sync.Mutex
}

func (p *pairing) linkLost() bool {
	return p.fleet.Lost() != nil || slices.ContainsFunc(p.sides, func(a *attempt) bool { return a.ended == store.LinkLost })
}

func (p *pairing) run(ctx context.Context) (err error) {
	p.sessions, p.sides = nil, nil
	defer func() { err = errors.Join(err, p.close()) }()
	if err := p.claimHosts(ctx); err != nil {
		return err
	}
	if !p.sampling {
		err = p.playRounds(ctx)
	}
	if err != nil || p.linkLost() || p.CPUProfile == nil || !p.CPUProfile() {
		return err
	}
	return p.sample(ctx)
}

func (p *pairing) playRounds(ctx context.Context) (err error) {
	for err == nil && !p.linkLost() {
		next, due := p.tally.Next(p.Target.Parts[0].Stage.Schedule.Duration)
		if due && p.Wanted != nil && next.Mode != store.Trial {
			due, err = p.Wanted()
		}
		if !due {
			break
		}
		if p.Wanted == nil && p.sofar.Rounds >= p.LeastRounds && next.Number > 0 && time.Since(p.began)+p.expect(next) > p.MaxTime {
			return p.markTimeUp()
		}
		began := time.Now()
		err = cmp.Or(p.playRound(ctx, next), ctx.Err())
		p.took = time.Since(began)
		p.tell()
	}
	return err
}

// markTimeUp stores that the clock ended the pair, which earns it a narrower interval. Just after a lost link there is no turn to mark.
func (p *pairing) markTimeUp() error {
	if len(p.sides) == 0 {
		return nil
	}
	last := p.sides[len(p.sides)-1]
	last.record.Pairing.TimeUp = true
	return last.writer.Update(last.record.Turn)
}

func (p *pairing) claimHosts(ctx context.Context) error {
	if p.fleet.Lost() != nil {
		p.announce(result.Reconnecting)
		if err := p.fleet.Reconnect(ctx); err != nil {
			return err
		}
	}
	for i := range 2 {
		session, err := p.fleet.StartAgents(ctx)
		if err != nil {
			return err
		}
		session.Target().Staggered = i == 1
		p.sessions = append(p.sessions, session)
		if i == 0 {
			if err := session.Claim(ctx, func() { p.announce(result.Waiting) }); err != nil {
				return err
			}
		}
	}
	if p.began.IsZero() {
		p.began = time.Now()
	}
	return nil
}

// close ends the agents, and adds what they leave behind to the warnings of the last turn.
func (p *pairing) close() (err error) {
	for _, session := range slices.Backward(p.sessions) {
		err = errors.Join(err, session.Close())
	}
	switch {
	// An agent that died under load is on record, and one behind a lost link stops by itself.
	case p.linkLost() || slices.ContainsFunc(p.sides, func(a *attempt) bool { return a.ended == store.RigFailed }):
		return nil
	case len(p.sides) > 0:
		return p.sides[0].warn(err)
	}
	return err
}

// expect returns how long a round may take. The last one is no guide where that was the trial, or in another mode.
func (p *pairing) expect(next paired.Round) time.Duration {
	loads := next.Saturated + next.Steady
	if next.Mode == store.Alternated {
		loads *= 2
	}
	return max(p.took, loads)
}

func (p *pairing) announce(phase result.Phase) {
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

// tell says how the rounds stand.
func (p *pairing) tell() {
	if p.sampling {
		p.announce(result.Sampling)
	} else {
		p.announce(result.Pairing)
	}
}

func (p *pairing) playRound(ctx context.Context, round paired.Round) error {
	ramp := p.Target.Parts[0].Stage
	stages := []stage.Stage{ramp.Saturated(round.Saturated)}
	if round.Steady > 0 {
		stages = append(stages, ramp.AtRate(round.Rate, round.Steady))
	}
	err := p.playSides(ctx, round, stages, stages)
	for _, side := range p.sides {
		p.tally.Add(side.record.Turn)
		p.sofar = p.tally.Pair()
	}
	return err
}

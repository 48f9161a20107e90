package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// playSides draws which side goes first and which agents it gets, since whatever comes with either could favour it.
func (p *pairing) playSides(ctx context.Context, round paired.Round, base, target []stage.Stage) (err error) {
	drawn := mathrand.N(2)
	sides := []*attempt{p.side(p.Base, true, round, p.sessions[drawn]), p.side(p.Target, false, round, p.sessions[1-drawn])}
	sides[0].stages, sides[1].stages = base, target
	if mathrand.N(2) == 0 {
		slices.Reverse(sides)
	}
	p.sides = sides
	if round.Mode == store.Together {
		err = playAtOnce(ctx, sides...)
	} else {
		for i := 0; i < len(sides) && err == nil && ctx.Err() == nil && !p.linkLost(); i++ {
			err = playAtOnce(ctx, sides[i])
		}
	}
	p.sides = slices.DeleteFunc(sides, func(a *attempt) bool { return a.record == nil })
	return err
}

func (p *pairing) side(plan Plan, isBase bool, round paired.Round, session *fleet.Session) *attempt {
	plan.Round, plan.sampled, plan.Progress = round.Number, p.sampling, func(result.Progress) { p.tell() }
	plan.pairing = &store.Pairing{
		Pair:   store.Pair{Began: p.began.UTC(), Base: p.Base.Target.Name, Target: p.Target.Target.Name, MinEffect: p.MinEffect, Ranking: p.Ranking, ByCost: p.ByCost, Step: p.Step},
		IsBase: isBase, Mode: round.Mode,
	}
	in := newInstance(plan)
	in.session, in.unfit = session, plan.place(p.fleet, session, plan.Limits)
	return &attempt{instance: in, id: rand.Text()}
}

// playAtOnce starts the sides of a paired round, takes them through their stages in step, and stops all that they started.
func playAtOnce(ctx context.Context, sides ...*attempt) (err error) {
	for _, a := range sides {
		if err := a.begin(a.Parts[0]); err != nil {
			return err
		}
	}
	defer func() {
		err = errors.Join(err, errors.Join(atOnce(sides, func(a *attempt) error { return a.freeAgents(ctx) })...))
	}()
	starts := atOnce(sides, func(a *attempt) error { return a.startInstance(ctx) })
	if errors.Join(starts...) != nil {
		return errors.Join(atOnce(sides, func(a *attempt) error {
			unpaired := conduct.Ending{How: store.Unpaired, Cause: "the other side of the pair did not start, so there was nothing to compare this one with"}
			return a.conclude(ctx, cmp.Or(starts[slices.Index(sides, a)], error(unpaired)), a.stop)
		})...)
	}
	meeting := conduct.NewMeeting()
	if len(sides) == 1 {
		meeting.Leave()
	}
	return errors.Join(atOnce(sides, func(a *attempt) error {
		outcome := a.conduct(ctx, conduct.Conductor{Meeting: meeting}, a.stages...)
		meeting.Leave()
		return a.conclude(ctx, outcome, a.stop)
	})...)
}

// freeAgents makes a side's agents ready for the next round. One that does not answer is on record, or fails that round.
func (a *attempt) freeAgents(ctx context.Context) error {
	if a.ended == store.LinkLost {
		return nil
	}
	var left error
	for _, host := range a.session.Agents {
		if err := host.StopAll(ctx); agent.Answered(err) {
			left = errors.Join(left, err)
		}
	}
	return a.warn(left)
}

// warn stores a clean-up that failed, if it did.
func (a *attempt) warn(err error) error {
	if err == nil {
		return nil
	}
	a.record.Warn(err)
	return a.writer.Update(a.record.Turn)
}

func atOnce(sides []*attempt, do func(*attempt) error) []error {
	errs := make([]error, len(sides))
	var all sync.WaitGroup
	for i, side := range sides {
		all.Go(func() { errs[i] = do(side) })
	}
	all.Wait()
	return errs
}

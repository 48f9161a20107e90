package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// playAtOnce starts the sides of a paired round, takes them through the stages in step, and stops all that they started.
func playAtOnce(ctx context.Context, stages []stage.Stage, sides ...*attempt) (err error) {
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
			unpaired := conduct.Ending{How: store.Unpaired, Cause: "the other side did not start"}
			return a.conclude(ctx, cmp.Or(starts[slices.Index(sides, a)], error(unpaired)), a.stop)
		})...)
	}
	meeting := conduct.NewMeeting()
	if len(sides) == 1 {
		meeting.Leave()
	}
	return errors.Join(atOnce(sides, func(a *attempt) error {
		outcome := a.conduct(ctx, conduct.Conductor{Meeting: meeting}, stages...)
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

package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/bisect"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// guessedStep stands for a step in the time that is left, until one has ended.
	guessedStep = 30 * time.Second
	// mostFaults is how often in a row the rig may fail before a search gives up.
	mostFaults = 3
)

var errOutOfTime = errors.New("out of time")

// haltError is why a search could not go on. It has been stored with the search.
type haltError struct{ error }

func (e haltError) Unwrap() error { return e.error }

// bisector builds and pairs the commits that a search asks for.
type bisector struct {
	*runner
	search *bisect.Search
	// subject is the target whose commits are searched, with its workload and limits.
	subject control.Plan
	// due is the step under way, which began at stepBegan. The ones that ended in this run took spent.
	due       bisect.Due
	stepBegan time.Time
	ended     int
	spent     time.Duration
}

// bisect starts a search, or resumes the one that began at question.Began. After it, the run takes the time later.
func (r *runner) bisect(ctx context.Context, subject control.Plan, question store.Bisection, budget, later time.Duration) error {
	if question.Began.IsZero() {
		question.Began = time.Now().UTC()
		if err := r.note(subject, question, nil); err != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeoutCause(ctx, budget, errOutOfTime)
	defer cancel()
	b := &bisector{runner: r, search: r.builder.Search(question.Began.UnixNano()), subject: subject}
	deadline, _ := limited.Deadline()
	cause := b.run(limited, func(p result.Progress) {
		p.Left = min(b.timeLeft(), max(time.Until(deadline), 0)) + later
		r.turn, r.turns = b.due.Done+1, b.due.Done+b.due.Left
		r.tell(p)
	})
	halt := func(why error) error { return r.note(subject, store.Bisection{Began: question.Began}, why) }
	switch {
	case cause == nil:
		return nil
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), halt(errors.New("the search was stopped")))
	case errors.Is(context.Cause(limited), errOutOfTime):
		return halt(fmt.Errorf("its time of %v ran out", budget.Round(time.Second)))
	}
	if err := halt(fmt.Errorf("the search could not go on: %w", cause)); err != nil {
		return errors.Join(cause, err)
	}
	return haltError{cause}
}

// note stores what is searched, or why the search does not go on.
func (r *runner) note(subject control.Plan, search store.Bisection, halt error) error {
	turn := store.Turn{
		Target: subject.Target.Name, Kind: subject.Target.Kind, Profile: &subject.Visible, Limits: subject.Limits, Started: time.Now().UTC(), BenchVersion: Version, Bisection: &search,
	}
	if halt != nil {
		turn.Ending, turn.Cause = store.Interrupted, r.fleet.Scrub(halt.Error())
	}
	_, err := r.store.Begin(turn)
	return errors.Join(err, r.catchUp())
}

func (b *bisector) run(ctx context.Context, tell func(result.Progress)) error {
	for faults := 0; ; {
		due, isDue := b.search.Next()
		if !isDue || due.Sample && b.due.Sample { // sampling is not tried twice
			return nil
		}
		b.due, b.stepBegan = due, time.Now()
		if err := errors.Join(b.step(ctx, tell), b.catchUp(), ctx.Err()); err != nil {
			return err
		}
		b.ended, b.spent = b.ended+1, b.spent+time.Since(b.stepBegan)
		switch fault := b.search.Fault(); {
		case fault == "":
			faults = 0
		case faults+1 == mostFaults:
			return errors.New(fault)
		default:
			faults++
		}
	}
}

// step pairs two commits for as long as the search asks for them. The turns that were stored decide that, as they do in a later run.
func (b *bisector) step(ctx context.Context, tell func(result.Progress)) (err error) {
	asks := func(sample bool) bool {
		next, isDue := b.search.Next()
		return isDue && next.Step == b.due.Step && next.Sample == sample
	}
	pair := control.Pair{
		Step: b.due.Step, MinEffect: b.search.Question().MinEffect,
		Wanted: func() (bool, error) {
			err := b.catchUp()
			return err == nil && asks(false), err
		},
		CPUProfile: func() bool { return asks(true) },
	}
	if pair.Base, err = b.planFor(ctx, atCommit(b.subject.Target, b.due.Base), b.subject, tell); err != nil {
		return err
	}
	if pair.Target, err = b.planFor(ctx, atCommit(b.subject.Target, b.due.Commit), b.subject, tell); err != nil {
		return err
	}
	pair.Target.Progress = tell
	return control.RunPair(ctx, pair)
}

// timeLeft takes each further step to last as long as those so far did, with their builds.
func (b *bisector) timeLeft() time.Duration {
	each := guessedStep
	if b.ended > 0 {
		each = b.spent / time.Duration(b.ended)
	}
	return time.Duration(b.due.Left-1)*each + max(each-time.Since(b.stepBegan), each/10)
}

package conduct

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// readyInterval is short, so that warm connections do not wait long for the schedule.
	readyInterval = 50 * time.Millisecond
	// pairedGap is how soon the short loads of a paired round are seen to be ready, and to have ended.
	pairedGap = 20 * time.Millisecond
	// beginLead is how far ahead the start is set, beyond the time that telling the generators takes.
	beginLead = 50 * time.Millisecond
	// stopTimeout bounds fetching the last windows of a load that was cut short.
	stopTimeout = 3 * time.Second
)

// follower runs one stage's load on the generators, and stores it as it comes in.
type follower struct {
	*Conductor
	stage   stage.Stage
	stored  *store.Stage
	shares  *shares
	samples store.SampleThinner
	// warm is the earliest end of the warm-up.
	warm time.Time
	// acting holds the hosts that were given events.
	acting Hosts
}

func newFollower(c *Conductor, s stage.Stage) *follower {
	// Generators share a schedule only if they run equally many threads.
	smallest := slices.MinFunc(c.Generators, func(a, b Generator) int { return a.CPUs - b.CPUs })
	s.Threads, s.Connections = cmp.Or(s.Threads, smallest.CPUs), max(s.Connections, len(c.Generators))
	return &follower{Conductor: c, stage: s, stored: c.Record.current(), shares: newShares(len(c.Generators))}
}

// run lasts to the load's end, or until there is a reason to stop it.
func (f *follower) run(ctx context.Context) error {
	for _, g := range f.Generators {
		if err := g.StartLoad(ctx, generator.Order{Stage: f.stage, Destination: f.Destination, Shard: g.Index, Shards: len(f.Generators)}); err != nil {
			return err
		}
	}
	f.warm = time.Now().Add(f.stage.Warmup.Duration)
	// Calls outlast ctx, since a poll that is abandoned loses its windows.
	calls, cancel := outlast(ctx, stopTimeout)
	defer cancel()
	err := f.follow(ctx, calls)
	if !f.shares.ended() {
		err = cmp.Or(err, f.stop(calls, !isStoreError(err)))
	}
	err = cmp.Or(err, f.stopEvents(calls))
	// After a failed write, further windows would leave a gap in the file.
	if !f.begun() || isStoreError(err) {
		return err
	}
	f.shares.merger.Finish()
	// What follows a load is chosen from the same readings as its verdict.
	f.Record.Samples = append(f.Record.Samples, f.samples.Samples()...)
	return cmp.Or(f.save(), err)
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = Pause(longer, by)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}

func (f *follower) begun() bool { return !f.stored.Start.IsZero() }

func (f *follower) follow(ctx, calls context.Context) error {
	for {
		f.Progress.Tell(f.progress())
		if err := Pause(ctx, f.interval()); err != nil {
			return err
		}
		if err := f.poll(calls); err != nil || f.shares.ended() {
			return err
		}
		if !f.begun() && f.shares.ready() {
			if err := f.begin(calls); err != nil {
				return err
			}
		}
		if f.stage.StopEarly && judge.Collapsed(f.stored.Load, f.stage.Timeout) {
			f.stored.Events = append(f.stored.Events, store.Event{Name: store.StoppedEarly, At: time.Since(f.stored.Start)})
			return nil
		}
	}
}

// interval returns the time until the next poll.
func (f *follower) interval() time.Duration {
	switch paired := f.stage.Phase == result.Pairing; {
	case paired && !f.begun():
		return max(time.Until(f.warm), pairedGap)
	case paired:
		return min(result.WindowLength, max(time.Until(f.stored.Start.Add(f.stage.Schedule.Duration)), pairedGap))
	case !f.begun() || f.stage.Kind == stage.Light:
		return readyInterval
	}
	return PollInterval
}

// begin gives all generators one instant, each in terms of its own clock.
func (f *follower) begin(ctx context.Context) error {
	if f.stage.Capture.CPUProfile {
		if err := f.startSampling(ctx); err != nil {
			return err
		}
	}
	lead := beginLead
	for _, g := range f.Generators {
		lead += 2 * g.RoundTrip
	}
	if len(f.stage.Events) > 0 {
		for _, h := range f.Servers {
			lead += 2 * h.RoundTrip
		}
	}
	start := f.Meeting.start(ctx, lead)
	for _, g := range f.Generators {
		if err := g.Begin(ctx, start); err != nil {
			return err
		}
	}
	f.stored.Start = start.UTC()
	return cmp.Or(f.startEvents(ctx, start), f.Record.save())
}

func (f *follower) stop(ctx context.Context, keepLastWindows bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for _, g := range f.Generators {
		err = cmp.Or(err, g.StopLoad(ctx))
	}
	if keepLastWindows {
		err = cmp.Or(err, f.poll(ctx))
	}
	return err
}

// poll stores what each host has to tell. A fault of the rig outranks a target that may have died of it.
func (f *follower) poll(ctx context.Context) error {
	var hosts []Host
	for _, g := range f.Generators {
		hosts = append(hosts, g.Host)
	}
	hosts = append(hosts, f.Servers...)
	// All are asked at once, so that neither a host that hangs nor many distant ones delay the others' samples.
	statuses, errs := make([]agent.Status, len(hosts)), make([]error, len(hosts))
	var polls sync.WaitGroup
	for i, h := range hosts {
		polls.Go(func() { statuses[i], errs[i] = h.Poll(ctx) })
	}
	polls.Wait()
	var fault, crash error
	for i, h := range hosts {
		err := errs[i]
		if err == nil {
			err = f.keep(h, statuses[i])
		}
		switch trouble := h.trouble(statuses[i], err, f.Progress.Phase); {
		case isStoreError(err):
			return err
		case errors.As(trouble, new(Ending)):
			crash = trouble
		default:
			fault = cmp.Or(fault, trouble)
		}
	}
	return cmp.Or(f.save(), fault, crash)
}

func (f *follower) keep(h Host, status agent.Status) error {
	if h.Role == spec.GeneratorRole {
		if err := f.shares.receive(h.Index, status.Status); err != nil {
			return err
		}
	}
	f.keepEvents(status.Fired)
	// Where a system does not tell what a process uses, there is no sample.
	if !f.stage.Capture.Samples || status.Sample.Time.IsZero() {
		return nil
	}
	status.Sample.Host = h.Index
	f.samples.Add(status.Sample)
	return Stored(f.Record.Writer.AddSamples(status.Sample))
}

// save brings the record up to date, and stores the windows that were merged since the last call.
func (f *follower) save() error {
	l, fresh := f.shares.take()
	for class, message := range l.Messages {
		l.Messages[class] = f.Record.Scrub(message)
	}
	l.Start, l.Offered = f.stored.Start, f.stage.Schedule
	f.stored.Load = l
	return Stored(f.Record.Writer.AddWindows(f.Record.Stages, fresh...))
}

func (f *follower) progress() result.Progress {
	s, after := f.stage, f.stage.HoldFor+f.After
	if !f.begun() && s.Kind != stage.Light {
		return result.Progress{Phase: result.WarmingUp, Left: s.Warmup.Duration + s.Schedule.Duration + after}
	}
	p := progressOf(f.shares.recent, s.Schedule.Duration)
	p.Phase, p.Left = s.Phase, p.Left+after
	return p
}

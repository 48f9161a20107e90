package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	pollInterval = 250 * time.Millisecond
	// readyInterval is shorter, so that warm connections do not wait long for the schedule.
	readyInterval = 50 * time.Millisecond
	// beginLead is how far ahead the start is set, beyond the time that telling the generators takes.
	beginLead = 50 * time.Millisecond
	// stopTimeout bounds fetching the last windows of a load that was cut short.
	stopTimeout = 3 * time.Second
)

// follower runs one load on the generators, and stores it as it comes in.
type follower struct {
	*conductor
	stage
	generators []*fleet.Member
	// news is each generator's latest, and received counts its whole windows.
	news     []agent.News
	received []int
	merger   merge.Merger
	// kept holds the merged windows. Of those, unsaved are not on disk yet, and recent show the progress.
	kept            store.Condenser
	unsaved, recent []result.Window
	samples         store.SampleThinner
}

// generate runs a load to its end, or until there is a reason to stop it.
func (c *conductor) generate(ctx context.Context, s stage) error {
	f := &follower{conductor: c, stage: s, generators: c.crew.Of(spec.GeneratorRole)}
	f.news, f.received = make([]agent.News, len(f.generators)), make([]int, len(f.generators))
	f.merger = merge.Merger{Sources: len(f.generators), Emit: f.add}
	order := c.order(s)
	for _, generator := range f.generators {
		order.Shard = generator.Index
		if err := generator.StartLoad(ctx, order); err != nil {
			return err
		}
	}
	// Calls outlast ctx, since a poll that is abandoned loses its windows.
	calls, cancel := outlast(ctx, stopTimeout)
	defer cancel()
	err := f.follow(ctx, calls)
	if !f.all(ended) && !errors.As(err, new(storeError)) {
		err = cmp.Or(err, f.stop(calls))
	}
	// After a failed write, further windows would leave a gap in the file.
	if s.load.Start.IsZero() || errors.As(err, new(storeError)) {
		return err
	}
	f.merger.Finish()
	// What follows a load is chosen from the same readings as its verdict.
	c.record.Samples = append(c.record.Samples, f.samples.Samples()...)
	return cmp.Or(f.save(), err)
}

func (f *follower) add(w result.Window) {
	f.kept.Add(w)
	f.unsaved, f.recent = append(f.unsaved, w), append(f.recent[max(len(f.recent)-progress.Recent, 0):], w)
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = pause(longer, by)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}

func ready(n agent.News) bool { return n.Ready }
func ended(n agent.News) bool { return n.LoadEnded }

func (f *follower) all(are func(agent.News) bool) bool {
	return !slices.ContainsFunc(f.news, func(n agent.News) bool { return !are(n) })
}

func (f *follower) follow(ctx, calls context.Context) error {
	for {
		f.tell(f.progress())
		interval := pollInterval
		if f.load.Start.IsZero() || f.name == result.Recovering {
			interval = readyInterval
		}
		if err := pause(ctx, interval); err != nil {
			return err
		}
		if err := f.poll(calls); err != nil || f.all(ended) {
			return err
		}
		if f.load.Start.IsZero() && f.all(ready) {
			if err := f.beginSchedule(calls); err != nil {
				return err
			}
		}
		if f.name == result.Ramping && f.Profile.StopEarly && judge.Collapsed(*f.load) {
			f.collapsed = true
			return nil
		}
	}
}

// beginSchedule gives all generators one instant, each in terms of its own clock.
func (f *follower) beginSchedule(ctx context.Context) error {
	start := time.Now().Add(beginLead)
	for _, generator := range f.generators {
		start = start.Add(2 * generator.RoundTrip)
	}
	for _, generator := range f.generators {
		if err := generator.Begin(ctx, start); err != nil {
			return err
		}
	}
	f.load.Start = start.UTC()
	return stored(f.writer.Update(f.record))
}

func (f *follower) stop(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for _, generator := range f.generators {
		err = cmp.Or(err, generator.StopLoad(ctx))
	}
	return cmp.Or(err, f.poll(ctx))
}

// poll stores what each agent has to tell. A fault of the rig outranks a target that may have died of it.
func (f *follower) poll(ctx context.Context) error {
	// All are asked at once, so that neither a host that hangs nor many distant ones delay the others' samples.
	replies, errs := make([]agent.News, len(f.posted)), make([]error, len(f.posted))
	var polls sync.WaitGroup
	for i, m := range f.posted {
		polls.Go(func() { replies[i], errs[i] = m.Poll(ctx) })
	}
	polls.Wait()
	var fault, crash error
	for i, m := range slices.Backward(f.posted) {
		news, err := replies[i], errs[i]
		if err == nil {
			err = f.keep(m, news)
		}
		switch trouble := f.trouble(m, news, err); {
		case errors.As(err, new(storeError)):
			return err
		case errors.As(trouble, new(ending)):
			crash = trouble
		default:
			fault = cmp.Or(fault, trouble)
		}
	}
	return cmp.Or(f.save(), fault, crash)
}

func (f *follower) keep(m *fleet.Member, news agent.News) error {
	if m.Role == spec.GeneratorRole {
		if err := f.receive(m.Index, news.Windows); err != nil {
			return err
		}
		f.news[m.Index] = news
		f.combine()
	}
	// A light load is no part of any figure.
	if f.name == result.Recovering {
		return nil
	}
	news.Sample.Host = m.Index
	f.samples.Add(news.Sample)
	return stored(f.writer.AddSamples(news.Sample))
}

// receive merges a generator's windows, which must come in order and without a gap.
func (f *follower) receive(generator int, windows []result.Window) error {
	for _, w := range windows {
		if w.Index != f.received[generator] {
			return errors.New("some of its windows were lost on their way")
		}
		if f.merger.Add(w); !w.Partial {
			f.received[generator]++
		}
	}
	return nil
}

// combine adds up what the generators say of their shares of the load.
func (f *follower) combine() {
	sum := result.Load{Start: f.load.Start, Messages: map[string]string{}}
	for _, news := range f.news {
		if share := news.Load; share != nil {
			sum.Offered, sum.Engine, sum.Elapsed = share.Offered, share.Engine, max(sum.Elapsed, share.Elapsed)
			sum.Threads, sum.Connected = sum.Threads+share.Threads, sum.Connected+share.Connected
			sum.Warmup.Add(share.Warmup)
			maps.Copy(sum.Messages, share.Messages)
			sum.TLS = append(sum.TLS, slices.DeleteFunc(slices.Clone(share.TLS), func(h result.Handshake) bool { return slices.Contains(sum.TLS, h) })...)
		}
	}
	scrubAll(sum.Messages, f.scrubOutput)
	*f.load = sum
}

// save stores the windows that were merged since the last call.
func (f *follower) save() error {
	f.kept.Fill(f.load)
	fresh := f.unsaved
	f.unsaved = nil
	return stored(f.store(fresh...))
}

func (f *follower) progress() result.Progress {
	if f.load.Start.IsZero() && f.name != result.Recovering {
		return result.Progress{Phase: result.WarmingUp, Left: f.Profile.Warmup + f.schedule.Duration + f.after}
	}
	p := progress.Of(f.recent, f.schedule.Duration)
	p.Phase, p.Left = f.name, p.Left+f.after
	return p
}

package conduct

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// capacity says how many requests a second a target answers, some time after the test began. The rest time out.
type capacity func(since time.Duration) float64

func steady(time.Duration) float64 { return 1000 }

// fakeGenerator makes up the windows of its share of each load, on the test's clock.
type fakeGenerator struct {
	target capacity
	epoch  time.Time
	orders []generator.Order
	stops  int

	start   time.Time
	next    int
	stopped bool
	ended   bool
}

func (g *fakeGenerator) StartLoad(_ context.Context, order generator.Order) error {
	g.orders, g.start, g.next, g.stopped, g.ended = append(g.orders, order), time.Time{}, 0, false, false
	return nil
}

func (g *fakeGenerator) Begin(_ context.Context, start time.Time) error {
	g.start = start
	return nil
}

func (g *fakeGenerator) StopLoad(context.Context) error {
	g.stopped = true
	g.stops++
	return nil
}

func (g *fakeGenerator) Poll(context.Context) (agent.Status, error) {
	status := agent.Status{Status: generator.Status{Ready: true, Ended: g.ended}, Sample: store.Sample{Role: spec.GeneratorRole, Time: time.Now()}}
	if g.start.IsZero() {
		return status, nil
	}
	order := g.orders[len(g.orders)-1]
	elapsed := min(time.Since(g.start), order.Stage.Schedule.Duration)
	for ; g.next < int(elapsed/result.WindowLength); g.next++ {
		status.Windows = append(status.Windows, g.window(order))
	}
	if !g.ended && (g.stopped || elapsed == order.Stage.Schedule.Duration) {
		g.ended, status.Ended, status.Windows = true, true, append(status.Windows, result.Window{Index: g.next, Partial: true})
	}
	status.Load = &result.Load{Elapsed: elapsed, Threads: order.Stage.Threads, Connected: order.Stage.Connections / order.Shards, Messages: map[string]string{"timeout": "no reply to sesame"}}
	return status, nil
}

func (g *fakeGenerator) window(order generator.Order) result.Window {
	s, at := order.Stage.Schedule, time.Duration(g.next)*result.WindowLength
	dueBy := func(t time.Duration) int64 {
		return int64(math.Round((s.From + (s.To-s.From)*t.Seconds()/s.Duration.Seconds()/2) * t.Seconds() / float64(order.Shards)))
	}
	due := dueBy(at+result.WindowLength) - dueBy(at)
	ok := min(due, int64(g.target(g.start.Add(at).Sub(g.epoch))*result.WindowLength.Seconds())/int64(order.Shards))
	w := result.Window{Index: g.next, Counts: result.Counts{
		Scheduled: due, Sent: due, OK: ok, Failed: map[result.Class]int64{result.Timeout: due - ok},
	}}
	if ok > 0 {
		w.Statuses = map[int]int64{200: ok}
	}
	return w
}

// pollFunc is a server's host.
type pollFunc func() (agent.Status, error)

func (f pollFunc) Poll(context.Context) (agent.Status, error) {
	status, err := f()
	status.Sample = store.Sample{Role: spec.TargetRole, Time: time.Now()}
	return status, err
}

// after reports a status once some time has passed, and nothing before.
func after(delay time.Duration, status agent.Status, err error) pollFunc {
	then := time.Now().Add(delay)
	return func() (agent.Status, error) {
		if time.Now().Before(then) {
			return agent.Status{}, nil
		}
		return status, err
	}
}

const never = 24 * time.Hour

// rig is a conductor with made-up hosts and a real store.
type rig struct {
	Conductor
	fakes  []*fakeGenerator
	dir    string
	phases []result.Phase
}

func newRig(t *testing.T, profile spec.Profile, target capacity, generators int) *rig {
	t.Helper()
	r := &rig{dir: t.TempDir()}
	run, err := store.Create(r.dir)
	check(t, err)
	t.Cleanup(func() { check(t, run.Close()) })
	r.Record = &Record{Turn: store.Turn{Target: "t", Kind: spec.Service, Round: 1, Profile: &profile}, Scrub: hideSesame}
	r.Record.Writer, err = run.Begin(r.Record.Turn)
	check(t, err)
	r.Progress = &Progress{Show: func(p result.Progress) {
		if len(r.phases) == 0 || r.phases[len(r.phases)-1] != p.Phase {
			r.phases = append(r.phases, p.Phase)
		}
	}}
	r.Servers = Hosts{{Poller: after(never, agent.Status{}, nil), Role: spec.TargetRole}}
	for i := range generators {
		g := &fakeGenerator{target: target, epoch: time.Now()}
		r.fakes = append(r.fakes, g)
		r.Generators = append(r.Generators, Generator{Host: Host{Poller: g, Role: spec.GeneratorRole, Index: i}, Loader: g, CPUs: 3 - i})
	}
	return r
}

func ramp(from, to float64, length time.Duration) spec.Profile {
	return spec.Profile{
		Name: "p", Connections: 10, Timeout: time.Second, ErrorBudget: 0.01, Request: spec.Request{Method: "GET", Path: "/"},
		Ramp: spec.Ramp{From: from, To: to, Duration: length}, Reference: spec.Reference{Rate: max(from, 200), Band: 0.2},
	}
}

// play runs the rig's profile to its end, and returns the turn as it was stored.
func (r *rig) play(ctx context.Context, t *testing.T) (store.Turn, error) {
	t.Helper()
	outcome := r.Run(ctx, stage.OfProfile(*r.Record.Profile))
	check(t, r.Record.Finish(r.Record.Completed(), nil))
	turns, err := store.Open(r.dir)
	check(t, err)
	return turns[0], outcome
}

func kindsOf(turn store.Turn) (kinds []stage.Kind) {
	for _, s := range turn.Stages {
		kinds = append(kinds, s.Plan.Kind)
	}
	return kinds
}

func verdictOn(turn store.Turn) analysis.Result {
	var b judge.Builder
	b.Add(turn)
	return b.Report().Results[0]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package agent

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var loopback = netip.MustParseAddr("127.0.0.1")

// fakeRuntime starts nothing. One of its operations can be made to take as long as a test likes.
type fakeRuntime struct {
	slow    atomic.Value // the name of that operation
	release chan struct{}
	// waiting counts the slow operations under way, and running the instances that have not been stopped.
	waiting, running atomic.Int32
	stopErr          error
	// duringUsage is called as an instance is sampled.
	duringUsage func()
}

func (f *fakeRuntime) do(ctx context.Context, operation string) error {
	if f.slow.Load() == operation {
		f.waiting.Add(1)
		defer f.waiting.Add(-1)
		select {
		case <-f.release:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (f *fakeRuntime) survey(ctx context.Context, _ *Survey)  { _ = f.do(ctx, "survey") }
func (f *fakeRuntime) needs(spec.Target) Needs                { return Needs{Preparation: true} }
func (f *fakeRuntime) hostAddress(context.Context) netip.Addr { return loopback }
func (f *fakeRuntime) purge(context.Context) error            { return nil }

func (f *fakeRuntime) prepare(ctx context.Context, _ *role, _ PrepareOrder) (Prepared, error) {
	return Prepared{}, f.do(ctx, "build")
}

func (f *fakeRuntime) start(ctx context.Context, p *program, _ Deployment) error {
	if err := f.do(ctx, "start"); err != nil {
		return err
	}
	f.running.Add(1)
	p.instance = &fakeInstance{fakeRuntime: f}
	p.awaitReady = func(_ *program, ctx context.Context) error { return f.do(ctx, "ready") }
	if p.application != nil {
		p.application.folder = f
	}
	return nil
}

func (f *fakeRuntime) Reset(ctx context.Context, _ spec.Reset) error { return f.do(ctx, "reset") }

func (f *fakeRuntime) Check(ctx context.Context, _ spec.DiskCheck, _ string) (fixture.Verdict, error) {
	return fixture.Verdict{}, f.do(ctx, "check")
}

// fakeInstance has always used one second of CPU time.
type fakeInstance struct {
	*fakeRuntime
	stopped atomic.Bool
}

func (*fakeInstance) Done() <-chan struct{}                       { return nil }
func (*fakeInstance) Processes() ([]int, error)                   { return nil, nil }
func (*fakeInstance) Signal(syscall.Signal) error                 { return nil }
func (*fakeInstance) Queued() time.Duration                       { return 0 }
func (*fakeInstance) SideUsage() map[string]store.Usage           { return nil }
func (*fakeInstance) Sockets(process.Port) (store.Sockets, error) { return store.Sockets{}, nil }

func (i *fakeInstance) Exit() string {
	if i.stopped.Load() {
		return "a stop"
	}
	return ""
}

func (i *fakeInstance) Usage() (store.Usage, error) {
	if i.duringUsage != nil {
		i.duringUsage()
	}
	if i.stopped.Load() {
		return store.Usage{}, errors.New("it has been stopped")
	}
	return store.Usage{CPU: time.Second}, nil
}

func (i *fakeInstance) Confinement() (store.Confinement, error) {
	return store.Confinement{}, i.do(context.Background(), "inspect")
}

func (i *fakeInstance) Output(ctx context.Context) string {
	_ = i.do(ctx, "logs")
	return "output"
}

func (i *fakeInstance) Version(ctx context.Context) string {
	_ = i.do(ctx, "version")
	return "1.0"
}

func (i *fakeInstance) Exec(ctx context.Context, _ string, _ []string) (string, error) {
	return "", i.do(ctx, "exec")
}

func (i *fakeInstance) Stop() error {
	if !i.stopped.Swap(true) {
		_ = i.do(context.Background(), "stop")
		i.running.Add(-1)
	}
	return i.stopErr
}

// testAgent is an agent with a fake runtime, behind a pipe in memory.
type testAgent struct {
	*Client
	fake       *fakeRuntime
	agent      *agent
	deployment Deployment
	served     chan error
}

var fakeTarget = sync.OnceValues(func() (spec.Target, error) {
	s, err := spec.Load("testdata/application.hcl")
	if err != nil {
		return spec.Target{}, err
	}
	return s.Targets["fake"], nil
})

func newTestAgent(t *testing.T, role spec.Role, origins spec.OriginPool) *testAgent {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	target, err := fakeTarget()
	check(t, err)
	a := &testAgent{fake: &fakeRuntime{release: make(chan struct{})}, deployment: Deployment{Target: target, Runtime: spec.ProcessRuntime}, served: make(chan error, 1)}
	a.agent = newAgent(runtimes{spec.ProcessRuntime: a.fake})
	// Assign would pin the test's process.
	a.agent.host.assignment.Store(&Assignment{Role: role, Address: loopback, Profile: spec.Profile{Origins: origins}})
	near, far := net.Pipe()
	go func() { a.served <- a.agent.serve(t.Context(), far, far, lease) }()
	a.Client, err = Connect(t.Context(), near)
	check(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// end closes the link, and requires the agent to leave nothing behind.
func (a *testAgent) end(t *testing.T) error {
	t.Helper()
	check(t, a.Close())
	err := <-a.served
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 || a.fake.running.Load() != 0 {
		t.Errorf("%d instances are left, and the files %v", a.fake.running.Load(), left)
	}
	return err
}

func (a *testAgent) startTarget(ctx context.Context) error {
	return failure(a.StartTarget(ctx, TargetOrder{Deployment: a.deployment}))
}

func (a *testAgent) startApplication(ctx context.Context) error {
	return errors.Join(failure(a.PrepareApplication(ctx, ApplicationOrder{Deployment: a.deployment})), a.startTarget(ctx))
}

func (a *testAgent) stopTarget(ctx context.Context) error { return failure(a.StopTarget(ctx)) }

var programOrigins = spec.OriginPool{Process: spec.Program{Source: "process {}"}}

type slowCall struct {
	// operation is the runtime's that takes long.
	operation string
	call      func(*testAgent, context.Context) error
	// started says that the call needs a running application, and sampled that a program runs during it.
	started, sampled bool
	// finishes says that the operation is not given up once it has begun.
	finishes bool
}

var slowCalls = map[string]slowCall{
	"a survey of the engine": {operation: "survey", call: func(a *testAgent, ctx context.Context) error {
		return failure(a.Survey(ctx, Inquiry{Runtimes: []spec.Runtime{spec.ProcessRuntime}}))
	}},
	"a build": {operation: "build", call: func(a *testAgent, ctx context.Context) error {
		return failure(a.Prepare(ctx, PrepareOrder{Deployment: a.deployment}))
	}},
	"a start":                {operation: "start", call: (*testAgent).startTarget},
	"a wait for the target":  {operation: "ready", call: (*testAgent).startTarget, sampled: true},
	"an application's start": {operation: "ready", call: (*testAgent).startApplication, sampled: true},
	"an origin's start": {operation: "ready", call: func(a *testAgent, ctx context.Context) error {
		return failure(a.StartOrigins(ctx, OriginOrder{Count: 2}))
	}},
	"a version command": {operation: "version", started: true, call: func(a *testAgent, ctx context.Context) error { return failure(a.Version(ctx)) }},
	"a set-up step":     {operation: "exec", started: true, call: func(a *testAgent, ctx context.Context) error { return failure(a.RunStep(ctx, "set-up")) }},
	"a reset":           {operation: "reset", started: true, call: func(a *testAgent, ctx context.Context) error { return a.Reset(ctx, spec.Reset{}) }},
	"a check":           {operation: "check", started: true, call: func(a *testAgent, ctx context.Context) error { return failure(a.Check(ctx, CheckOrder{})) }},
	"reading the logs":  {operation: "logs", started: true, call: func(a *testAgent, ctx context.Context) error { return failure(a.Output(ctx)) }},
	"a stop's logs":     {operation: "logs", started: true, call: (*testAgent).stopTarget},
	"an inspection":     {operation: "inspect", started: true, finishes: true, call: func(a *testAgent, ctx context.Context) error { return failure(a.Inspect(ctx)) }},
	"a stop":            {operation: "stop", started: true, finishes: true, call: (*testAgent).stopTarget},
	"stopping all":      {operation: "stop", started: true, finishes: true, call: (*testAgent).StopAll},
}

// eachSlowCall runs a test while each slow call in turn hangs on the agent. The call's result comes on done.
func eachSlowCall(t *testing.T, test func(t *testing.T, a *testAgent, c slowCall, cancel context.CancelFunc, done <-chan error)) {
	t.Helper()
	for name, c := range slowCalls {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := newTestAgent(t, spec.TargetRole, programOrigins)
				if c.started {
					check(t, a.startApplication(t.Context()))
				}
				a.fake.slow.Store(c.operation)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := make(chan error, 1)
				go func() { done <- c.call(a, ctx) }()
				synctest.Wait()
				if a.fake.waiting.Load() != 1 {
					t.Fatalf("the call never reached its operation: %v", <-done)
				}
				test(t, a, c, cancel, done)
			})
		})
	}
}

func TestSlowCallDoesNotDelaySampling(t *testing.T) {
	eachSlowCall(t, func(t *testing.T, a *testAgent, c slowCall, _ context.CancelFunc, done <-chan error) {
		began := time.Now()
		status, err := a.Poll(t.Context())
		if err != nil || time.Since(began) > 0 || status.Exit != "" {
			t.Errorf("the poll took %v, with exit %q: %v", time.Since(began), status.Exit, err)
		}
		if want := c.sampled || c.started && c.operation != "stop"; want != (status.Sample.CPU == time.Second) {
			t.Errorf("the sample has %v of CPU time", status.Sample.CPU)
		}
		close(a.fake.release)
		check(t, errors.Join(<-done, a.end(t)))
	})
}

func TestCancelledCallStopsOnTheAgent(t *testing.T) {
	eachSlowCall(t, func(t *testing.T, a *testAgent, c slowCall, cancel context.CancelFunc, done <-chan error) {
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("the call gave %v", err)
		}
		synctest.Wait()
		if !c.finishes && a.fake.waiting.Load() != 0 {
			t.Error("the operation goes on")
		}
		if !c.started && a.fake.running.Load() != 0 {
			t.Error("what the call started still runs")
		}
		close(a.fake.release)
		// The agent can still do the same, and clean up.
		if c.operation != "stop" {
			check(t, c.call(a, t.Context()))
		}
		check(t, errors.Join(a.StopAll(t.Context()), a.startTarget(t.Context()), a.end(t)))
	})
}

func TestEndOfInputStopsASlowCall(t *testing.T) {
	eachSlowCall(t, func(t *testing.T, a *testAgent, c slowCall, _ context.CancelFunc, _ <-chan error) {
		if c.finishes {
			time.AfterFunc(time.Second, func() { close(a.fake.release) })
		}
		check(t, a.end(t))
	})
}

func TestCallThatTimesOutStopsOnTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, spec.OriginPool{})
		check(t, a.startTarget(t.Context()))
		a.fake.slow.Store("logs")
		_, err := a.Output(t.Context())
		synctest.Wait()
		if err == nil || Answered(err) || a.fake.waiting.Load() != 0 {
			t.Errorf("got %v, and %d operations go on", err, a.fake.waiting.Load())
		}
		check(t, a.end(t))
	})
}

func TestCallsOfOneRoleTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, programOrigins)
		check(t, a.startApplication(t.Context()))
		a.fake.slow.Store("reset")
		go func() { _ = a.Reset(t.Context(), spec.Reset{}) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		check(t, failure(a.StartOrigins(ctx, OriginOrder{Count: 1})))
		if err := a.stopTarget(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a stop during a reset gave %v", err)
		}
		synctest.Wait()
		close(a.fake.release)
		synctest.Wait()
		if running := a.fake.running.Load(); running != 2 {
			t.Errorf("%d instances run after a stop that was cancelled while it waited", running)
		}
		check(t, a.end(t))
	})
}

func TestTargetStoppedDuringASampleHasNotFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, spec.OriginPool{})
		a.fake.duringUsage = func() { _ = a.stopTarget(t.Context()) }
		check(t, a.startTarget(t.Context()))
		if status, err := a.Poll(t.Context()); err != nil || status.Exit != "" {
			t.Errorf("got exit %q and %v", status.Exit, err)
		}
		check(t, a.end(t))
	})
}

func TestFailedStopOfACancelledStartIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, spec.OriginPool{})
		a.fake.stopErr = errors.New("it will not die")
		a.fake.slow.Store("ready")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = a.startTarget(ctx)
		if err := a.end(t); !errors.Is(err, a.fake.stopErr) {
			t.Errorf("the agent ended with %v", err)
		}
	})
}

func TestLapsedLeaseStopsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, spec.OriginPool{})
		check(t, a.startApplication(t.Context()))
		a.stop() // the heartbeat
		time.Sleep(lease + time.Second)
		if err := a.end(t); !errors.Is(err, rpc.ErrLeaseLapsed) {
			t.Errorf("the agent ended with %v", err)
		}
	})
}

func TestEndedOriginIsAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.OriginRole, programOrigins)
		check(t, failure(a.StartOrigins(t.Context(), OriginOrder{Count: 3})))
		if status, err := a.Poll(t.Context()); err != nil || status.Fault != "" || status.Sample.CPU != 3*time.Second {
			t.Errorf("three sound origins gave %+v and %v", status, err)
		}
		check(t, a.agent.origins.pool.Load().programs[1].Stop())
		if fault := a.agent.origins.fault(t.Context()); fault != "an origin ended with a stop: output" {
			t.Errorf("the fault is %q", fault)
		}
		check(t, a.end(t))
	})
}

func TestClearingTheHostNeedsTheClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newTestAgent(t, spec.TargetRole, spec.OriginPool{})
		for _, err := range []error{a.Prune(t.Context()), a.Purge(t.Context())} {
			if !Answered(err) || !strings.Contains(err.Error(), "needs the claim") {
				t.Errorf("got %v", err)
			}
		}
		check(t, a.end(t))
	})
}

func TestLoadOutlivesItsCall(t *testing.T) {
	a := newTestAgent(t, spec.GeneratorRole, spec.OriginPool{Bodies: map[string]int64{"/": 1}})
	a.agent.host.assignment.Load().CPUs = []int{0}
	peers, err := a.StartOrigins(t.Context(), OriginOrder{Count: 1, Key: make([]byte, proof.KeySize)})
	check(t, err)
	order := generator.Order{Destination: generator.Destination{Endpoint: endpoint.At(peers[0]), Peers: peers}, Shards: 1, Stage: stage.Stage{
		Schedule: result.Schedule{From: 10, To: 10, Duration: time.Minute}, Connections: 1, Threads: 1, Timeout: time.Minute,
		Requests: []stage.Request{{Request: spec.Request{Method: "GET", Path: "/"}}},
	}}

	check(t, a.StartLoad(t.Context(), order))
	for ready := false; !ready; time.Sleep(time.Millisecond) {
		status, err := a.Poll(t.Context())
		if err != nil || status.Ended {
			t.Fatalf("the load ended before it began, with %q: %v", status.Fault, err)
		}
		ready = status.Ready
	}
	check(t, errors.Join(a.Begin(t.Context(), time.Now()), a.StopLoad(t.Context())))
	if status, err := a.Poll(t.Context()); err != nil || !status.Ended || status.Fault != "" {
		t.Errorf("a stopped load gave %+v and %v", status.Status, err)
	}
	check(t, a.end(t))
}

func TestDigestOfABodyCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := application.BodyDigest(ctx, application.TimedRequest{Request: spec.Request{BodySize: 1 << 30}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryCallIsDeclaredAndAnswered(t *testing.T) {
	answered, declared := slices.Sorted(maps.Keys(newAgent(nil).handlers())), slices.Sorted(maps.Keys(signatures))
	if !slices.Equal(answered, declared) {
		t.Errorf("the agent answers %q, and the digest covers %q", answered, declared)
	}
}

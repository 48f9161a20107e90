package conduct

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// fakeTasks takes 220 ms for each request, and notes what it is asked.
type fakeTasks struct {
	calls []string
	// unmetFrom is the first run that does not do its work.
	unmetFrom int64
}

func (f *fakeTasks) TimeRequest(ctx context.Context, r application.TimedRequest) (store.TaskRun, error) {
	f.calls = append(f.calls, fmt.Sprint("time ", r.Seed))
	run := store.TaskRun{Start: time.Now(), Elapsed: 220 * time.Millisecond, Status: 200}
	if r.Seed >= f.unmetFrom {
		run.Unmet = "sesame is missing"
	}
	return run, Pause(ctx, run.Elapsed)
}

func (*fakeTasks) BodyDigest(_ context.Context, r application.TimedRequest) (string, error) {
	return fmt.Sprint("body", r.Seed), nil
}

func (f *fakeTasks) Reset(_ context.Context, reset spec.Reset) error {
	f.calls = append(f.calls, fmt.Sprint("reset ", reset.Remove))
	return nil
}

func (f *fakeTasks) Check(_ context.Context, order agent.CheckOrder) (fixture.Verdict, error) {
	f.calls = append(f.calls, "check "+order.BodyDigest)
	return fixture.Verdict{Output: 7}, nil
}

func taskRig(t *testing.T, unmetFrom int64) (*rig, *fakeTasks, stage.Stage) {
	t.Helper()
	r, tasks := newRig(t, spec.Profile{}, steady, 1), &fakeTasks{unmetFrom: unmetFrom}
	r.Tasks, r.Destination.Peers = Tasks{tasks, tasks}, []netip.AddrPort{{}}
	return r, tasks, stage.OfScenario(spec.Scenario{Request: spec.Request{BodySize: 9}, Task: &spec.Task{
		Runs: 1, Reset: spec.Reset{Remove: []string{"out"}, Copy: map[string]string{"in*": "f"}}, Check: spec.DiskCheck{Paths: []string{"out"}, SameAsBody: true},
	}})
}

func TestEachRunOfATaskIsResetTimedSampledAndChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, tasks, s := taskRig(t, 2)
		check(t, r.Run(t.Context(), s))
		wantSame(t, "the calls", []string{"reset [out]", "time 0", "check body0", "reset [out]", "time 1", "check body1", `reset [out in\*]`}, tasks.calls)
		run := r.Record.Main().Runs[1]
		if run.Credited != 9 || run.Output != 7 || !run.Before.Time.Equal(run.Start) || run.After.Time.Sub(run.Start) != run.Elapsed {
			t.Errorf("got %+v", run)
		}
	})
}

func TestTheTimeLeftOfATaskFollowsItsDataAndThenItsRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, s := taskRig(t, 3)
		s.Task.Runs, s.Task.Footprint = 2, 1e9
		var left []time.Duration
		r.Progress.Show = func(p result.Progress) { left = append(left, p.Left) }
		check(t, r.Run(t.Context(), s))
		wantSame(t, "the time left", []time.Duration{3 * 20500 * time.Millisecond, 440 * time.Millisecond, 220 * time.Millisecond}, left)
	})
}

func TestATaskEndsAtItsFirstRunThatFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, s := taskRig(t, 0)
		check(t, r.Run(t.Context(), s))
		if runs := r.Record.Main().Runs; len(runs) != 1 || runs[0].Unmet != "(hidden) is missing" {
			t.Errorf("got %+v", runs)
		}

		r, _, s = taskRig(t, 0)
		r.Servers[0].Poller = after(300*time.Millisecond, agent.Status{Exit: "a signal"}, nil)
		if ending, _ := errors.AsType[Ending](r.Run(t.Context(), s)); ending.How != store.Crashed {
			t.Errorf("a target that died of the request ended as %+v", ending)
		}
	})
}

func TestAListIsCountedBeforeItsLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _ := taskRig(t, 0)
		err := r.Run(t.Context(), stage.OfScenario(spec.Scenario{Reply: spec.Reply{JSONLength: new(3)}, Load: &spec.ScenarioLoad{Ramp: spec.Ramp{Duration: time.Second}}}))
		if ending, _ := errors.AsType[Ending](err); ending.How != store.WrongReply || len(r.fakes[0].orders) > 0 {
			t.Errorf("got %v, after %d loads", err, len(r.fakes[0].orders))
		}
	})
}

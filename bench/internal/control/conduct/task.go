package conduct

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// taskInterval is how often a target is sampled in a run, which may be short.
const taskInterval = 50 * time.Millisecond

// Tasks is what times single requests, and what looks after the files that they work on.
type Tasks struct {
	Timer
	DataFolder
}

// Timer sends single requests from a generator's host.
type Timer interface {
	TimeRequest(context.Context, application.TimedRequest) (store.TaskRun, error)
	BodyDigest(context.Context, application.TimedRequest) (string, error)
}

// DataFolder is an application's, on the target's host.
type DataFolder interface {
	Reset(context.Context, spec.Reset) error
	Check(context.Context, agent.CheckOrder) (fixture.Verdict, error)
}

func (c *Conductor) timed(s stage.Stage) application.TimedRequest {
	return application.TimedRequest{To: c.Destination.Endpoint, Request: s.Requests[0].Request, Wanted: s.Requests[0].Reply, Timeout: s.Timeout}
}

// task runs a stage of that kind.
type task struct {
	*Conductor
	stage stage.Stage
}

// run stops at the first run that fails, since the task then has no figure.
func (t task) run(ctx context.Context) error {
	request, runs, stored := t.timed(t.stage), t.stage.Task.Runs+1, t.Record.current()
	began, each := time.Now(), t.stage.GuessedRun()
	for i := range runs {
		if i > 0 {
			each = time.Since(began) / time.Duration(i)
		}
		t.Progress.Tell(result.Progress{Phase: t.stage.Phase, Left: time.Duration(runs-i)*each + t.After})
		// Each run has a body of its own, so that what an earlier one left cannot pass the check.
		request.Seed = int64(i)
		run, err := t.runOnce(ctx, request)
		if err != nil {
			return err
		}
		run.Failure, run.Unmet = t.Record.Scrub(run.Failure), t.Record.Scrub(run.Unmet)
		stored.Runs = append(stored.Runs, run)
		if run.Failure != "" || run.Unmet != "" {
			if err := t.Servers.Check(ctx, t.stage.Phase); err != nil {
				return err
			}
			break
		}
	}
	return t.removeOutputs(ctx)
}

var patternSyntax = regexp.MustCompile(`[*?[\\]`)

// removeOutputs frees the space that later scenarios need.
func (t task) removeOutputs(ctx context.Context) error {
	reset := t.stage.Task.Reset
	tidy := spec.Reset{Remove: slices.Clone(reset.Remove), Sync: reset.Sync}
	for path := range reset.Copy {
		tidy.Remove = append(tidy.Remove, patternSyntax.ReplaceAllString(path, `\$0`))
	}
	err := t.Tasks.Reset(ctx, tidy)
	if agent.Answered(err) {
		t.Record.Warn(err)
		return nil
	}
	return err
}

func (t task) runOnce(ctx context.Context, request application.TimedRequest) (store.TaskRun, error) {
	plan := t.stage.Task
	if err := t.Tasks.Reset(ctx, plan.Reset); err != nil {
		return store.TaskRun{}, err
	}
	run, err := t.timeAndSample(ctx, request)
	run.Credited = int64(len(request.Request.Body)) + request.Request.BodySize
	if plan.Credit != "" {
		run.Credited = plan.CreditBytes
	}
	if err != nil || run.Failure != "" || run.Unmet != "" || len(plan.Check.Paths) == 0 {
		return run, err
	}
	order := agent.CheckOrder{Check: plan.Check}
	if plan.Check.SameAsBody {
		if order.BodyDigest, err = t.Tasks.BodyDigest(ctx, request); err != nil {
			return run, err
		}
	}
	verdict, err := t.Tasks.Check(ctx, order)
	run.Unmet, run.Output = verdict.Unmet, verdict.Output
	return run, err
}

// timeAndSample samples the target just before the request, during it and just after it.
func (t task) timeAndSample(ctx context.Context, request application.TimedRequest) (run store.TaskRun, err error) {
	target := t.Servers.Target()
	before, err := target.Sample(ctx, t.stage.Phase)
	if err != nil {
		return run, err
	}
	running, stop := context.WithCancel(ctx)
	var timing sync.WaitGroup
	var requestErr error
	timing.Go(func() {
		defer stop()
		run, requestErr = t.Tasks.TimeRequest(running, request)
	})
	samples := []store.Sample{before}
	for last := false; !last && err == nil; {
		last = Pause(running, taskInterval) != nil
		var sample store.Sample
		if sample, err = target.Sample(ctx, t.stage.Phase); err == nil {
			samples = append(samples, sample)
		}
	}
	stop()
	timing.Wait()
	run.Before, run.After = before, samples[len(samples)-1]
	// Nothing is read of a server that bench did not start.
	samples = slices.DeleteFunc(samples, func(s store.Sample) bool { return s.Time.IsZero() })
	return run, cmp.Or(Stored(t.Record.Writer.AddSamples(samples...)), err, requestErr)
}

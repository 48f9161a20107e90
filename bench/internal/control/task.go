package control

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
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// taskInterval is how often a target is sampled in a run, which may be short.
const taskInterval = 50 * time.Millisecond

var patternSyntax = regexp.MustCompile(`[*?[\\]`)

// runTask stops at the first run that fails, since the task then has no figure.
func (c *conductor) runTask(ctx context.Context, task spec.Task, errand application.Errand) error {
	if err := c.postGenerators(ctx); err != nil {
		return err
	}
	errand.Timeout = task.Timeout
	for i := range task.Runs + 1 {
		c.tell(result.Progress{Phase: result.Timing, Left: time.Duration(task.Runs+1-i)*guessedRun + c.later})
		// Each run has a body of its own, so that what an earlier one left cannot pass the check.
		errand.Seed = int64(i)
		run, err := c.runOnce(ctx, task, errand)
		if err != nil {
			return err
		}
		run.Failure, run.Unmet = c.scrubOutput(run.Failure), c.scrubOutput(run.Unmet)
		c.record.Scene.Runs = append(c.record.Scene.Runs, run)
		if run.Failure != "" || run.Unmet != "" {
			if err := c.unlessCrashed(ctx, nil); err != nil {
				return err
			}
			break
		}
	}
	// Outputs would take the space of later scenarios.
	tidy := spec.Reset{Remove: slices.Clone(task.Reset.Remove), Sync: task.Reset.Sync}
	for path := range task.Reset.Copy {
		tidy.Remove = append(tidy.Remove, patternSyntax.ReplaceAllString(path, `\$0`))
	}
	err := c.crew.Target().Reset(ctx, tidy)
	if agent.Answered(err) {
		c.warn(err)
		return nil
	}
	return err
}

func (c *conductor) runOnce(ctx context.Context, task spec.Task, errand application.Errand) (store.TaskRun, error) {
	target, generator := c.crew.Target(), c.crew.Of(spec.GeneratorRole)[0]
	if err := target.Reset(ctx, task.Reset); err != nil {
		return store.TaskRun{}, err
	}
	run, err := c.timeErrand(ctx, errand)
	if run.Credited = bodyLength(errand.Request); task.Credit != "" {
		run.Credited = fixture.Size(task.Credit, c.Suite.Fixtures)
	}
	if err != nil || run.Failure != "" || run.Unmet != "" || len(task.Check.Paths) == 0 {
		return run, err
	}
	order := agent.CheckOrder{Check: task.Check}
	if task.Check.SameAsBody {
		if order.BodyDigest, err = generator.BodyDigest(ctx, errand); err != nil {
			return run, err
		}
	}
	verdict, err := target.Check(ctx, order)
	run.Unmet, run.Output = verdict.Unmet, verdict.Output
	return run, err
}

// timeErrand samples the target just before the request, during it and just after it.
func (c *conductor) timeErrand(ctx context.Context, errand application.Errand) (run store.TaskRun, err error) {
	before, err := c.sampleTarget(ctx)
	if err != nil {
		return run, err
	}
	running, stop := context.WithCancel(ctx)
	var timing sync.WaitGroup
	var errandErr error
	timing.Go(func() {
		defer stop()
		run, errandErr = c.crew.Of(spec.GeneratorRole)[0].RunErrand(running, errand)
	})
	samples := []store.Sample{before}
	for last := false; !last && err == nil; {
		last = pause(running, taskInterval) != nil
		var sample store.Sample
		if sample, err = c.sampleTarget(ctx); err == nil {
			samples = append(samples, sample)
		}
	}
	stop()
	timing.Wait()
	run.Before, run.After = before, samples[len(samples)-1]
	return run, cmp.Or(stored(c.writer.AddSamples(samples...)), err, errandErr)
}

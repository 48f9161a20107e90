package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func countRuns(runs []store.TaskRun) (total result.Counts) {
	for _, run := range runs {
		c := result.Counts{Scheduled: 1, Sent: 1}
		if run.Status != 0 {
			c.Statuses = map[int]int64{run.Status: 1}
		}
		switch {
		case run.Unmet != "":
			c.Failed = map[result.Class]int64{result.Mismatch: 1}
		case run.Failure == "":
			c.OK, c.BytesIn = 1, run.Reply
		case run.Status == 0 || run.Status/100 == 2:
			c.Failed = map[result.Class]int64{result.Unfinished: 1}
		default:
			c.Failed = map[result.Class]int64{result.Status: 1}
		}
		total.Add(c)
	}
	return total
}

func noteFailedRun(r *analysis.Result, runs []store.TaskRun) {
	if i := slices.IndexFunc(runs, func(run store.TaskRun) bool { return run.Failure != "" }); i >= 0 {
		Note(r, analysis.Failed, "task_failed", phrase.WithNote(fmt.Sprintf("run %d of %d failed: %s", i+1, len(runs), runs[i].Failure), check.StatusHint(runs[i].Status)))
	}
}

// Runs returns a task's timed runs, without the first, which is discarded.
func (m Measured) Runs() []store.TaskRun { return m.main.Runs[1:] }

// servicesInRuns is nil if the target's usage was not read.
func (m Measured) servicesInRuns() *analysis.Services {
	services := servicesOf(seq.Map(m.Runs(), func(run store.TaskRun) store.Sample { return run.After }), m.useInRuns)
	if services.Target.Heap == nil {
		return nil
	}
	return &services
}

// useInRuns leaves out the resets and checks between the runs.
func (m Measured) useInRuns(pick service) analysis.Use {
	var cpu, elapsed time.Duration
	var heap int64
	var costs []float64
	idle, samples := m.idleCPU(pick), pick.of(m.usage[theTarget])
	for _, run := range m.Runs() {
		ends := pick.of(readings{run.Before, run.After})
		if len(ends) < 2 {
			return analysis.Use{}
		}
		used, span := max(ends[1].CPU-ends[0].CPU, 0), ends[1].Time.Sub(ends[0].Time)
		cpu, elapsed, heap = cpu+used, elapsed+span, max(heap, ends[0].Memory, ends[1].Memory)
		costs = append(costs, max(used.Seconds()-idle*span.Seconds(), 0)*1e6)
		for _, s := range samples.around(ends[0].Time, ends[1].Time) {
			if s.Time.After(ends[0].Time) && s.Time.Before(ends[1].Time) {
				heap = max(heap, s.Memory)
			}
		}
	}
	return analysis.Use{CPU: new(stats.RoundCores(stats.Ratio(cpu, elapsed))), Heap: &heap, CPUPerRequest: new(stats.Round(stats.Median(costs)))}
}

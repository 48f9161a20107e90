package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func isTask(turn store.Turn) bool {
	return turn.Scenario != nil && turn.Scenario.Definition.Task != nil
}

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

// checkRuns is a task's proof. The discarded run counts too.
func (m measured) checkRuns() finding {
	runs := m.main.Runs
	if i := slices.IndexFunc(runs, func(run store.TaskRun) bool { return run.Unmet != "" }); i >= 0 {
		return broken("run %d of %d claimed success, but %s", i+1, len(runs), runs[i].Unmet)
	}
	if scenario := m.Scenario.Definition; len(scenario.Task.Check.Paths) == 0 && !expectsContent(scenario.Reply) {
		return unchecked("the task checks only the status")
	}
	return passed("all %d runs passed the task's check", len(runs))
}

func expectsContent(reply spec.Reply) bool {
	return reply.Contains != "" || reply.Fixture != "" || reply.JSONLength != nil
}

func noteFailedRun(r *analysis.Result, runs []store.TaskRun) {
	if i := slices.IndexFunc(runs, func(run store.TaskRun) bool { return run.Failure != "" }); i >= 0 {
		note(r, analysis.Failed, "task_failed", withNote(fmt.Sprintf("run %d of %d failed: %s", i+1, len(runs), runs[i].Failure), statusHint(runs[i].Status)))
	}
}

func (m measured) taskFigures() analysis.Figures {
	runs := m.main.Runs[1:]
	times := collect(runs, func(run store.TaskRun) float64 { return millis(run.Elapsed) })
	usual := func(read func(store.TaskRun) int64) *int64 {
		return middleCount(runs, func(run store.TaskRun) *int64 { return new(read(run)) })
	}
	task := &analysis.Task{RunsMillis: times, MedianMillis: tidy(median(times)), MinMillis: slices.Min(times), MaxMillis: slices.Max(times)}
	if credited := *usual(func(run store.TaskRun) int64 { return run.Credited }); credited > 0 && task.MedianMillis > 0 {
		task.MBps = new(round(float64(credited) / 1e3 / task.MedianMillis))
	}
	if check := m.Scenario.Definition.Task.Check; len(check.Paths) > 0 && !check.Absent {
		task.OutputSize = usual(func(run store.TaskRun) int64 { return run.Output })
	}
	f := analysis.Figures{Task: task, ReplyBytes: usual(func(run store.TaskRun) int64 { return run.Reply })}
	services := servicesOf(collect(runs, func(run store.TaskRun) store.Sample { return run.After }), func(pick service) analysis.Use { return m.useInRuns(pick, runs) })
	if services.Target.Heap != nil {
		f.Services, f.CPUPerRequest, f.PeakMemory = &services, services.Target.CPUPerRequest, services.Target.Heap
	}
	if f.CPUPerRequest != nil {
		task.CPUMillis = new(tidy(*f.CPUPerRequest / 1000))
	}
	last := runs[len(runs)-1]
	f.Steal = m.stealBetween(runs[0].Start, last.Start.Add(last.Elapsed))
	return f
}

// useInRuns leaves out the resets and checks between the runs.
func (m measured) useInRuns(pick service, runs []store.TaskRun) analysis.Use {
	var cpu, elapsed time.Duration
	var heap int64
	var costs []float64
	idle, samples := m.idleCPU(pick), pick.of(m.usage[theTarget])
	for _, run := range runs {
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
	return analysis.Use{CPU: new(roundCores(ratio(cpu, elapsed))), Heap: &heap, CPUPerRequest: new(round(median(costs)))}
}

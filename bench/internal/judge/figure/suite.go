package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// TaskTime is the figure that ranks the results of a task.
var TaskTime = declare(Figure{
	Name: analysis.TaskTime, Title: "task time", Order: 170, Unit: Millis, Better: Lower, Path: "task.median_ms",
	Help: "The median time of a run, in milliseconds.",
	For:  workload.Task, Default: true, Charted: true, Benchstat: "ns/op",
	Derive: func(m verdict.Measured) *analysis.Value { return exact(medianMillis(m)) },
})

var _ = declare(Figure{
	Name: "task_mb_per_s", Title: "task throughput", Order: 45, Unit: Megabytes, Better: Higher, Path: "task.mb_per_s",
	Help: "The bytes that the task counts as its work, divided by the median time, in 10^6 bytes a second.",
	For:  workload.Task, When: func(r analysis.Result) bool { return r.Task != nil && r.Task.MBps != nil },
	Columns: []Column{{In: workload.Task, Title: "MB/s", Short: "MB/s"}},
	Derive: func(m verdict.Measured) *analysis.Value {
		credited, millis := medianOfRuns(m, func(run store.TaskRun) int64 { return run.Credited }), medianMillis(m)
		// A short body tells the target what to do, as in "delete this folder", and is not the data that it works on.
		const leastUpload = 1 << 10
		if credited == 0 || millis <= 0 || m.Scenario.Definition.Task.Credit == "" && credited < leastUpload {
			return nil
		}
		return exact(stats.Round(float64(credited) / 1e3 / millis))
	},
})

var _ = declare(Figure{
	Name: "cpu_per_run_ms", Title: "CPU per run", Order: 140, Unit: Millis, Better: Lower, Path: "task.cpu_per_run_ms",
	Help: "The target's CPU time for one run, less what it uses when idle, in milliseconds.",
	For:  workload.Task, OfProcess: true, OfService: millisPerRun,
	Columns: []Column{{In: workload.Task, Title: "CPU/run", Short: "CPU/run"}},
	Derive:  func(m verdict.Measured) *analysis.Value { return ifRead(millisPerRun(targetUse(m))) },
})

var _ = declare(Figure{
	Name: "output_bytes", Title: "output size", Order: 199, Unit: Bytes, Better: Lower, Path: "task.output_bytes",
	Help: "The length of the files that a run left.",
	For:  workload.Task, When: func(r analysis.Result) bool { return r.Task != nil && r.Task.OutputSize != nil },
	Columns: []Column{{In: workload.Task, Title: "Output", Short: "output"}},
	Derive: func(m verdict.Measured) *analysis.Value {
		if files := m.Scenario.Definition.Task.Check; len(files.Paths) == 0 || files.Absent || m.External {
			return nil
		}
		return exact(medianOfRuns(m, func(run store.TaskRun) int64 { return run.Output }))
	},
})

var _ = declare(Figure{
	Name: "reply_bytes", Title: "reply size", Order: 200, Unit: Bytes, Better: Lower, Path: "reply_bytes",
	Help: "The mean length of a reply's body.",
	For:  workload.Suite,
	Columns: []Column{
		{In: workload.Scenario, Title: "Reply", Short: "reply"},
		{In: workload.Task, Title: "Reply", Short: "reply", When: func(r analysis.Result) bool { return r.ReplyBytes != nil && *r.ReplyBytes > 0 }},
	},
	Derive: func(m verdict.Measured) *analysis.Value {
		if m.Workload == workload.Task {
			return exact(medianOfRuns(m, func(run store.TaskRun) int64 { return run.Reply }))
		}
		return exact(m.Facts.Main.BytesIn / max(m.Facts.Main.OK, 1))
	},
})

var _ = declare(Figure{
	Name: "startup_ms", Title: "start-up time", Order: 210, Unit: Millis, Better: Lower, Path: "instance.startup_ms",
	Help: "The time from the target's start until it was ready, in milliseconds.", For: workload.Suite,
})

var _ = declare(Figure{
	Name: "idle_cpu_cores", Title: "idle CPU use", Order: 220, Unit: Cores, Better: Lower, Path: "instance.idle.target.cpu",
	Help: "The CPU that the target used without requests, in cores.", For: workload.Suite, OfProcess: true, Floor: 0.02, Erratic: true,
})

var _ = declare(Figure{
	Name: "idle_heap_bytes", Title: "idle memory", Order: 230, Unit: Bytes, Better: Lower, Path: "instance.idle.target.heap_bytes",
	Help: "The most memory that the target used without requests.", For: workload.Suite, OfProcess: true,
})

var _ = declare(Figure{
	Name: "image_size_bytes", Title: "image size", Order: 240, Unit: Bytes, Better: Lower, Path: "instance.image_size_bytes",
	Help: "The size of the target's own container image. Null for a process.",
	For:  workload.Suite, When: func(r analysis.Result) bool { return len(r.Images) > 0 },
})

// medianOfRuns returns the median of a count over a task's runs.
func medianOfRuns(m verdict.Measured, read func(store.TaskRun) int64) int64 {
	return *stats.MedianCount(m.Runs(), func(run store.TaskRun) *int64 { return new(read(run)) })
}

func medianMillis(m verdict.Measured) float64 {
	return *stats.MedianOf(m.Runs(), func(run store.TaskRun) *float64 { return new(stats.Millis(run.Elapsed)) })
}

func millisPerRun(u analysis.Use) *float64 {
	if u.CPUPerRequest == nil {
		return nil
	}
	return new(stats.Tidy(*u.CPUPerRequest / 1000))
}

package figure

import (
	"cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// NoProcess is why the target direct has no cost.
const NoProcess = "direct has no process to measure"

// NotStarted is why a server that bench did not start has none.
const NotStarted = "bench did not start it, and cannot read what it uses"

const notMeasured = "not measured"

// CPUPerRequest is for each run where the work is a task.
var CPUPerRequest = declare(Figure{
	Name: analysis.CPUPerRequest, Title: "CPU per request", Order: 130, Unit: Micros, Better: Lower, Path: "cpu_per_request_us",
	Help: "The target's CPU time for each successful request, in microseconds. It is measured in the same part of the load as `latency_us`.",
	For:  workload.Any, OfProcess: true, Default: true, Charted: true, Benchstat: "cpu-ns/req",
	OfService: func(u analysis.Use) *float64 { return u.CPUPerRequest },
	WhyAbsent: func(r analysis.Result) string { return whyUnsampled(r, noReference(r)) },
	Columns:   []Column{{In: workload.Load, Title: "CPU/req", Short: "CPU/req", AtReference: true}},
	Derive: func(m verdict.Measured) *analysis.Value {
		switch {
		case m.Workload != workload.Task && m.Latency.IsZero():
			return nil
		case m.Workload != workload.Profile:
			return ifRead(targetUse(m).CPUPerRequest)
		}
		from, to := m.ReferenceSpan()
		ok := capacity.Sum(m.Seen[from:to]).OK
		if cores, found := m.TargetCPU(from, to); found && ok > 0 {
			return exact(stats.Round(cores * m.Seconds(to-from) * 1e6 / float64(ok)))
		}
		return nil
	},
})

var _ = declare(Figure{
	Name: "cpu_cores", Title: "CPU use", Order: 150, Unit: Cores, Better: Lower, Path: "services.target.cpu",
	Help: "The CPU that the target used during a scenario, in cores.",
	For:  workload.Suite, OfProcess: true, OfService: func(u analysis.Use) *float64 { return u.CPU },
	Columns: []Column{{In: workload.Suite, Title: "CPU", Hint: "cores"}},
})

var _ = declare(Figure{
	Name: analysis.PeakMemory, Title: "memory", Order: 160, Unit: Bytes, Better: Lower, Path: "peak_memory_bytes",
	Help: "The most memory that the target used up to the knee.",
	For:  workload.Any, OfProcess: true, Default: true, Charted: true, Benchstat: "peak-B",
	OfService: func(u analysis.Use) *float64 {
		if u.Heap == nil {
			return nil
		}
		return new(float64(*u.Heap))
	},
	WhyAbsent: func(r analysis.Result) string { return whyUnsampled(r, notMeasured) },
	Columns:   []Column{{In: workload.Profile, Title: "Memory", Hint: "peak", Short: "memory"}, {In: workload.Suite, Title: "Memory"}},
	Derive: func(m verdict.Measured) *analysis.Value {
		if m.Workload != workload.Profile {
			return ifRead(targetUse(m).Heap)
		}
		// A target that was behind throughout has no knee, so all that measured it counts.
		return ifRead(m.TargetMemory(0, cmp.Or(m.Capacity.Knee, m.Capacity.Settled)))
	},
})

func targetUse(m verdict.Measured) analysis.Use {
	if m.Services == nil {
		return analysis.Use{}
	}
	return m.Services.Target
}

func whyUnsampled(r analysis.Result, otherwise string) string {
	switch {
	case r.Kind == spec.Direct:
		return NoProcess
	case r.Settings.External:
		return NotStarted
	}
	return otherwise
}

package verdict

import (
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// addDetails gives a result all that stands beside its numeric figures, and the blocks that some of those are put in.
func (m *Measured) addDetails(f *analysis.Figures) {
	if m.Workload == workload.Task {
		times := seq.Map(m.Runs(), func(run store.TaskRun) float64 { return stats.Millis(run.Elapsed) })
		f.Task, f.Services = &analysis.Task{RunsMillis: times, MinMillis: slices.Min(times), MaxMillis: slices.Max(times)}, m.servicesInRuns()
		return
	}
	bottleneck, evidence := m.bottleneck()
	f.Bottleneck, f.BottleneckEvidence, f.Curve, f.NoReference = &bottleneck, evidence, m.curve(), m.noReference()
	if m.Workload == workload.Scenario {
		f.Services = m.servicesUnderLoad()
	}
	f.Events = m.describeEvents()
	if f.NoReference != "" {
		return
	}
	timed := m.timed()
	m.takeLatency()
	if m.Profile.RequestsPerConnection > 0 {
		m.Connect = result.MergeHistograms(seq.Map(timed, func(w result.Window) result.Histogram { return w.Connect })...)
	}
	if m.Latency.IsZero() {
		f.NoReference = "no reply was timed at the reference rate"
		return
	}
	f.Latency, f.Spectrum = &analysis.Percentiles{Clamped: m.Latency.Clamped()}, spectrum(m.Latency)
}

// takeLatency leaves out of the added latency the time in which an origin was slowed, since that was not the target's doing.
func (m *Measured) takeLatency() {
	timed := partOf(m.timed(), m.entry)
	m.Latency = LatencyOf(timed)
	unslowed := seq.Filter(timed, func(w result.Window) bool { return !w.Added.IsZero() && !m.Events.Slowed(w.Index) })
	m.Added = result.MergeHistograms(seq.Map(unslowed, func(w result.Window) result.Histogram { return w.Added })...)
}

func (m Measured) curve() []analysis.Point {
	length := m.Second()
	if m.main.Offered.Duration <= time.Minute {
		length = min(max(m.Second()/2, 1), len(m.Windows))
	}
	var points []analysis.Point
	for from, to := 0, length; length > 0 && to <= len(m.Windows); from, to = to, to+length {
		counts := capacity.Sum(m.Seen[from:to])
		rate := func(n int64) float64 { return stats.Round(float64(n) / m.Seconds(length)) }
		p := analysis.Point{
			Seconds: stats.Round(m.Seconds(from+to) / 2), Offered: stats.Round(m.Offered(float64(from+to) / 2)),
			Achieved: rate(counts.OK), Errors: rate(counts.Errors()), Shed: rate(counts.Failed[result.Shed]),
			Memory: m.TargetMemory(from, to),
		}
		if latency := LatencyOf(m.Windows[from:to]); !latency.IsZero() {
			p50, _ := latency.Quantile(0.5)
			p99, atLeast := latency.Quantile(0.99)
			p.P50, p.P99, p.AtLeast = new(p50.Microseconds()), new(p99.Microseconds()), atLeast
		}
		if cores, found := m.TargetCPU(from, to); found {
			p.CPU = new(stats.RoundCores(cores))
		}
		points = append(points, p)
	}
	return points
}

// spectrum takes ten steps for each further nine, as far as there are samples to tell.
func spectrum(h result.Histogram) []analysis.Quantile {
	var points []analysis.Quantile
	for step := 0.0; math.Pow(10, step/10) <= float64(h.Count()); step++ {
		q := 1 - math.Pow(10, -step/10)
		value, atLeast := h.Quantile(q)
		points = append(points, analysis.Quantile{Q: q, Micros: value.Microseconds(), AtLeast: atLeast})
	}
	return points
}

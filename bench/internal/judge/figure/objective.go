package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Figure{
	Name: "slo_rps", Title: "rate within the objective", Order: 30, Unit: Requests, Better: Higher, Path: "slo_rps",
	Help: "The highest offered rate that met the profile's objective.",
	For:  workload.Load, When: func(r analysis.Result) bool { return !r.Settings.ClosedLoop },
	Derive: withinObjective, AtCapacity: metUpToCapacity,
	WhyAbsent: because("the objective was met at no rate"), AbsentIsWorst: true,
	Columns: []Column{
		{In: workload.Profile, Title: "In objective", Hint: "req/s", Short: "in SLO"},
		{In: workload.Scenario, Title: "In objective", Hint: "req/s", Short: "in SLO", When: onRamp},
	},
})

// withinObjective returns the offered rate of the last second below the knee that met the objective.
func withinObjective(m verdict.Measured) *analysis.Value {
	objective, length := m.Profile.Objective, min(m.Second(), m.Capacity.Knee)
	if m.Steady() {
		length = m.Capacity.Knee // one rate is met throughout or not at all
	}
	for end := m.Capacity.Knee; length > 0 && end >= length; end -= max(length/5, 1) {
		span := m.Windows[end-length : end]
		counts := capacity.Sum(span)
		if counts.OK == 0 || float64(counts.Errors()+counts.Failed[result.Shed]) > objective.Errors*float64(counts.Scheduled) {
			continue
		}
		if p99, atLeast := verdict.LatencyOf(span).Quantile(0.99); p99 <= objective.P99 && !atLeast {
			return exact(stats.Round(min(m.Offered(float64(end)-float64(length)/2), m.Sustained())))
		}
	}
	return nil
}

// metUpToCapacity is false for a target that missed the objective well before the sustained range ended: that rate is exact, whatever came later.
func metUpToCapacity(r analysis.Result) bool {
	if r.SLORPS == nil || r.SustainedRPS == nil {
		return false
	}
	near := 0.9 // a rig near its limit adds latency of its own
	if KeptUp(r) {
		near = 0.99
	}
	// At best, the figure lies half a second before the end.
	ramp := r.Settings.Profile.Ramp
	return *r.SLORPS >= near**r.SustainedRPS-stats.Ratio(ramp.To-ramp.From, ramp.Duration.Seconds())/2
}

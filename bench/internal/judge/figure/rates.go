package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Sustained is the figure that ranks the results of a load.
var Sustained = declare(Figure{
	Name: analysis.SustainedRPS, Title: "sustained rate", Order: 10, Unit: Requests, Better: Higher, Path: "sustained_rps",
	Help: "The successful replies a second that the target can keep up. It is a lower bound unless `bottleneck` is `target`.",
	For:  workload.Load, AtCapacity: always, Default: true, Charted: true, Benchstat: "req/s",
	Derive: func(m verdict.Measured) *analysis.Value { return exact(stats.Round(m.Sustained())) },
})

// Upload is the sustained rate in bytes.
var Upload = declare(Figure{
	Name: "sustained_mb_per_s", Title: "upload rate", Order: 40, Unit: Megabytes, Better: Higher, Path: "sustained_mb_per_s",
	Help: "The sustained rate times the size of the request body, in 10^6 bytes a second. Null without a request body.",
	For:  workload.Load, When: func(r analysis.Result) bool { return r.SustainedMBps != nil }, AtCapacity: always,
	Columns: []Column{{In: workload.Scenario, Title: "Upload", Hint: "MB/s", Short: "MB/s"}},
	Derive: func(m verdict.Measured) *analysis.Value {
		body := m.MeanBody(m.Workload != workload.Profile) // a scenario's small document is no upload, and each target has its own
		if body == 0 {
			return nil
		}
		return exact(stats.Round(m.Sustained() * body / 1e6))
	},
	// The first release kept only the rounds of the rate in requests.
	StandIn: func(r analysis.Result) []float64 {
		requests := r.Spread[Sustained.Name]
		if r.SustainedMBps == nil || requests.Median <= 0 {
			return nil
		}
		return seq.Map(requests.Rounds, func(rate float64) float64 { return stats.Tidy(rate * *r.SustainedMBps / requests.Median) })
	},
})

var _ = declare(Figure{
	Name: "best_window_rps", Title: "best window", Order: 20, Unit: Requests, Better: Higher, Path: "best_window_rps",
	Help: "The most successful replies in any one second in which the target kept up with the offered rate.",
	For:  workload.Load, AtCapacity: always, Peak: true,
	WhyAbsent: because("it needs a second after the first three in which the target kept up, and the load had none"),
	Columns:   []Column{{In: workload.Profile, Title: "Best window", Hint: "req/s", Short: "best window"}},
	// This is the rule behind published proxy figures.
	Derive: func(m verdict.Measured) (best *analysis.Value) {
		for at := 3 * m.Second(); at+m.Second() <= len(m.Seen); at += m.Second() {
			second := capacity.Sum(m.Seen[at : at+m.Second()])
			ok, scheduled := float64(second.OK), float64(second.Scheduled)
			if rate := stats.Round(ok / m.Seconds(m.Second())); ok > 0 && ok >= 0.9*scheduled && ok <= scheduled/0.9 && (best == nil || rate > best.Value) {
				best = exact(rate)
			}
		}
		return best
	},
})

var _ = declare(Figure{
	Name: "knee_rps", Title: "knee", Order: 50, Unit: Requests, Better: Higher, Path: "knee_rps",
	Help: "The offered rate at which the target fell behind and did not catch up again. Null if it never fell behind.",
	For:  workload.Load, When: onRamp, AtCapacity: always,
	Derive: func(m verdict.Measured) *analysis.Value {
		if !m.Capacity.Behind || m.Steady() {
			return nil
		}
		return exact(stats.Round(m.Offered(float64(m.Capacity.Knee))))
	},
	// A target that never fell behind has its knee above what it sustained.
	StandIn: func(r analysis.Result) []float64 { return sustainedIf(r.KneeRPS == nil, r) },
})

var _ = declare(Figure{
	Name: "collapsed_to_rps", Title: "rate past the knee", Order: 60, Unit: Requests, Better: Higher, Path: "collapsed_to_rps",
	Help: "The successful replies a second that the target still gave past its knee. Null unless that was clearly less than before the knee.",
	For:  workload.Load, When: onRamp, WorstRound: true, AtCapacity: always,
	Derive: func(m verdict.Measured) *analysis.Value {
		if m.Capacity.AfterCollapse == nil {
			return nil
		}
		return exact(stats.Round(*m.Capacity.AfterCollapse))
	},
	// A target that did not collapse went on at its sustained rate.
	StandIn: func(r analysis.Result) []float64 { return sustainedIf(r.CollapsedToRPS == nil, r) },
})

func onRamp(r analysis.Result) bool {
	return r.Settings.Profile.Ramp.From != r.Settings.Profile.Ramp.To
}

func sustainedIf(absent bool, r analysis.Result) []float64 {
	if spread, found := Sustained.Spread(r); found && absent && onRamp(r) {
		return spread.Rounds
	}
	return nil
}

var _ = declare(Figure{
	Name: "slo_rps", Peak: true, Title: "SLO rate", Order: 30, Unit: Requests, Better: Higher, Path: "slo_rps",
	Help: "The highest offered rate at which the p99 latency and the errors met the profile's `objective`.",
	For:  workload.Load, When: func(r analysis.Result) bool { return !r.Settings.ClosedLoop },
	Derive: withinObjective, AtCapacity: metUpToCapacity,
	WhyAbsent: because("the p99 latency or the errors missed the profile's objective at every rate"), AbsentIsZero: true,
	Columns: []Column{
		{In: workload.Profile, Title: "SLO rate", Hint: "req/s", Short: "SLO rate"},
		{In: workload.Scenario, Title: "SLO rate", Hint: "req/s", Short: "SLO rate", When: onRamp},
	},
})

// withinObjective returns the offered rate of the last second below the knee that met the objective.
func withinObjective(m verdict.Measured) *analysis.Value {
	objective, length := m.Profile.Objective, min(m.Second(), m.Capacity.Knee)
	if m.Steady() {
		length = m.Capacity.Knee // one rate is met throughout or not at all
	}
	for end := m.Capacity.Knee; length > 0 && end >= length; end -= max(length/5, 1) {
		span := m.Seen[end-length : end]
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
	rate := r.Spread["slo_rps"].Median
	if r.SLORPS != nil {
		rate = *r.SLORPS
	}
	if rate == 0 || r.SustainedRPS == nil {
		return false
	}
	near := 0.9 // a rig near its limit adds latency of its own
	if KeptUp(r) {
		near = 0.99
	}
	// At best, the figure lies half a second before the end.
	ramp := r.Settings.Profile.Ramp
	return rate >= near**r.SustainedRPS-stats.Ratio(ramp.To-ramp.From, ramp.Duration.Seconds())/2
}

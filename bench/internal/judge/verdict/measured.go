package verdict

import (
	"cmp"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Measured is a turn with what all its figures and checks start from.
type Measured struct {
	store.Turn
	Workload workload.Kind
	// Profile holds the effective settings, of a scenario too.
	Profile spec.Profile
	Facts   check.Facts
	// Windows holds the complete windows of the main load, and Grid their length.
	Windows []result.Window
	capacity.Grid
	Capacity capacity.Estimate
	// Latency is that at the reference rate, and Services what a scenario's services used. Only Judge sets them.
	Latency  result.Histogram
	Services *analysis.Services

	main store.Stage
	// enough is set if the turn lasted for a complete window or a timed run.
	enough bool
	// holds and lights are those that began.
	holds  []result.Load
	lights []light
	usage  map[source]readings
}

// Measure prepares a turn, which may still be under way.
func Measure(turn store.Turn) Measured {
	main := turn.Main()
	m := Measured{Turn: turn, main: main, Grid: capacity.GridOf(main.Load), Windows: capacity.Complete(main.Windows), usage: map[source]readings{}}
	m.describeWorkload()
	m.Capacity, m.enough = m.estimate()
	for _, s := range turn.Stages {
		switch {
		case s.Start.IsZero():
		case s.Plan.Kind == stage.Hold:
			m.holds = append(m.holds, s.Load)
		case s.Plan.Kind == stage.Light:
			m.lights = append(m.lights, light{s.Load, result.Merge(s.Windows...), len(m.holds)})
		}
	}
	for _, sample := range turn.Samples {
		from := source{sample.Role, sample.Host}
		m.usage[from] = append(m.usage[from], sample)
	}
	m.gatherFacts()
	return m
}

// estimate finds the capacity that the main load showed. A task has none, and needs a run after the discarded one.
func (m Measured) estimate() (c capacity.Estimate, enough bool) {
	if m.Workload == workload.Task {
		return c, len(m.main.Runs) > 1
	}
	c, enough = capacity.Sustained(m.main.Load)
	if m.Workload == workload.Profile || !m.main.Offered.Closed {
		return c, enough
	}
	// An application may answer a few requests a second, in bursts, so the median second would be too coarse.
	if enough && m.main.Offered.Requests == 0 {
		c.RPS = cmp.Or(capacity.Delivered(m.main.Load), c.RPS)
		return c, true
	}
	c.RPS, c.Behind = stats.Ratio(float64(capacity.Sum(m.main.Windows).OK), m.main.Elapsed.Seconds()), true
	return c, len(m.main.Windows) > 0 && m.main.Elapsed > 0
}

// Steady reports whether the turn's first load is constant or a closed loop, and not a ramp.
func (m Measured) Steady() bool { return m.main.Offered.From == m.main.Offered.To }

// at returns when a window of the ramp begins.
func (m Measured) at(window int) time.Time { return windowStart(m.main.Load, window) }

func windowStart(l result.Load, window int) time.Time {
	return l.Start.Add(time.Duration(window) * l.WindowSpan())
}

// Offered returns the main load's rate at a position counted in windows.
func (m Measured) Offered(window float64) float64 { return m.OfferedAt(m.main.Offered, window) }

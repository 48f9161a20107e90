package judge

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// defaultErrorBudget is for bench load, which has no profile to set one.
const defaultErrorBudget = 0.01

// measured is a finished turn with what all its figures and checks start from.
type measured struct {
	store.Turn
	// Profile holds the effective settings, of a scenario too.
	Profile spec.Profile
	main    store.Stage
	// holds and lights are those that began.
	holds  []result.Load
	lights []light
	grid
	windows  []result.Window // the complete ones of the main load
	capacity Capacity
	// total is all that the generator sent, in every load and its warm-up.
	total result.Counts
	usage map[source]readings
}

func measure(turn store.Turn, capacity Capacity) measured {
	main := turn.Main()
	m := measured{
		Turn: turn, Profile: effectiveSettings(turn), main: main,
		grid: gridOf(main.Load), windows: complete(main.Windows), capacity: capacity, usage: map[source]readings{},
	}
	if turn.External {
		m.Profile.ErrorBudget = defaultErrorBudget
	}
	for _, s := range turn.Stages {
		m.total.Add(s.Warmup)
		m.total.Add(sum(s.Windows))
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
	return m
}

// steady reports whether the turn's first load is constant or a closed loop, and not a ramp.
func (m measured) steady() bool { return m.main.Offered.From == m.main.Offered.To }

func (m measured) relaxed(check spec.Check) bool { return slices.Contains(m.Profile.Relax, check) }

// loads returns the load of every stage.
func (m measured) loads() []result.Load {
	return collect(m.Stages, func(s store.Stage) result.Load { return s.Load })
}

// at returns when a window of the ramp begins.
func (m measured) at(window int) time.Time { return windowStart(m.main.Load, window) }

func windowStart(l result.Load, window int) time.Time {
	return l.Start.Add(time.Duration(window) * l.WindowSpan())
}

func (m measured) offered(window float64) float64 { return m.offeredAt(m.main.Offered, window) }

func sum(windows []result.Window) result.Counts {
	var total result.Counts
	for _, w := range windows {
		total.Add(w.Counts)
	}
	return total
}

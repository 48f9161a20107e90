package judge

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// defaultErrorBudget is for bench load, which has no profile to set one.
const defaultErrorBudget = 0.01

// measured is a finished turn with what all its figures and checks start from.
type measured struct {
	store.Turn
	grid
	windows  []result.Window // the complete ones of the ramp
	capacity Capacity
	// total is all that the generator sent, in every load and its warm-up.
	total result.Counts
	usage map[source]readings
}

func measure(turn store.Turn, capacity Capacity) measured {
	m := measured{Turn: turn, grid: gridOf(turn.Ramp), windows: complete(turn.Ramp.Windows), capacity: capacity, usage: map[source]readings{}}
	if turn.Scene != nil && turn.Scene.Scenario.Load != nil {
		m.Profile.ErrorBudget = turn.Scene.Scenario.Load.ErrorBudget
	} else if !m.managed() && m.Profile.ErrorBudget == 0 {
		m.Profile.ErrorBudget = defaultErrorBudget
	}
	for _, l := range m.loads() {
		m.total.Add(l.Warmup)
		m.total.Add(sum(l.Windows))
	}
	for _, sample := range turn.Samples {
		from := source{sample.Role, sample.Host}
		m.usage[from] = append(m.usage[from], sample)
	}
	return m
}

// managed is false for a server that bench did not start, as under bench load.
func (m measured) managed() bool { return m.Limits != (spec.Limits{}) || m.Scene != nil }

// steady reports whether the turn's first load is constant or a closed loop, and not a ramp.
func (m measured) steady() bool { return m.Ramp.Offered.From == m.Ramp.Offered.To }

func (m measured) relaxed(check spec.Check) bool { return slices.Contains(m.Profile.Relax, check) }

// loads returns every load of the turn. A light one has its total as its one window.
func (m measured) loads() []result.Load {
	loads := append([]result.Load{m.Ramp}, m.Holds()...)
	for _, light := range m.Recovery {
		light.Windows = []result.Window{light.Total}
		loads = append(loads, light.Load)
	}
	return loads
}

// at returns when a window of the ramp begins.
func (m measured) at(window int) time.Time { return windowStart(m.Ramp, window) }

func windowStart(l result.Load, window int) time.Time {
	return l.Start.Add(time.Duration(window) * l.WindowSpan())
}

func (m measured) offered(window float64) float64 { return m.offeredAt(m.Ramp.Offered, window) }

func sum(windows []result.Window) result.Counts {
	var total result.Counts
	for _, w := range windows {
		total.Add(w.Counts)
	}
	return total
}

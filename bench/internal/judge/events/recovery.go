package events

import (
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// followRecoveries gives each firing its recovery, and lets it cover trouble that outlasts its grace and then ends.
func (a *Analysis) followRecoveries() {
	next := map[string]int{}
	for _, f := range slices.Backward(a.Firings) {
		bound, repeats := next[f.Name]
		if !repeats {
			bound = len(a.stage.Windows)
		}
		a.followRecovery(f, max(bound, f.first+1))
		next[f.Name] = f.first
	}
}

// followRecovery watches the windows before bound.
func (a *Analysis) followRecovery(f *Firing, bound int) {
	quiet, slowOnset, limit := a.quietAt(f), a.windowAt(f.Done+slowGrace), a.windowAt(f.Done+longestRecovery)
	troubled, chained := f.first-1, false
	for i := f.first; i < bound && i <= limit; i++ {
		chained = troubled >= f.first && i-troubled <= quiet
		if i > f.lastTimeout && !chained {
			break
		}
		if a.fails(f, i, chained) || (i <= slowOnset || chained) && a.slow(f, i) {
			troubled = i
		}
	}
	if troubled >= f.first {
		f.Recovery.Length = max(min(a.startOf(troubled+1), a.stage.Elapsed)-f.At, 0)
		f.Recovery.AtLeast = troubled+quiet >= min(bound, limit+1)
		f.Recovery.CutOff = f.Recovery.AtLeast && bound == len(a.stage.Windows) && troubled <= f.last
	}
	// Trouble that is not seen to end may as well have another cause.
	if !f.Recovery.AtLeast {
		f.last, f.lastTimeout = max(f.last, troubled), max(f.lastTimeout, troubled)
	}
	f.Slowest = a.slowest(f.first, min(max(troubled, slowOnset), bound-1))
}

// quietAt returns how many windows without trouble show that the target has recovered.
func (a *Analysis) quietAt(f *Firing) int {
	rate := a.OfferedAt(a.stage.Offered, float64(f.first))
	seconds := max(leastQuiet.Seconds(), min(stats.Ratio(quietRequests, rate), longestRecovery.Seconds()/3))
	return int(math.Ceil(seconds / a.Seconds(1)))
}

// fails reports whether a window has failures that may be the firing's.
func (a *Analysis) fails(f *Firing, window int, chained bool) bool {
	w := a.stage.Windows[window]
	var n int64
	for class, count := range w.Failed {
		owner := a.ownerOf(window, class)
		if slices.Contains(explainable, class) && (owner == f || chained && (owner == nil || owner.Name == f.Name)) {
			n += count
		}
	}
	return n > 0 && (!f.isReload() || n > a.races[window])
}

// slow reports whether many of a window's replies took far longer than those between events.
func (a *Analysis) slow(f *Firing, window int) bool {
	if originEvent := a.originEvent[window]; a.Calm.IsZero() || f.isReload() && originEvent != nil && window <= originEvent.last {
		return false
	}
	usual, _ := a.Calm.Quantile(0.99)
	margin := usual + slowMargin
	if f.Action == spec.SlowOrigin {
		margin = min(margin, f.planned.Delay/2)
	}
	w := a.stage.Windows[window]
	var over int64
	for latency, count := range w.Latency.All() {
		if latency > usual+margin {
			over += count
		}
	}
	// A window without any reply to many requests is a stall, whose slow replies are still to come.
	stalled := w.Latency.IsZero() && w.Scheduled >= quietRequests/4 && w.Failures() == 0
	return stalled || float64(over) > slowShare*float64(w.Latency.Count())
}

func (a *Analysis) slowest(first, last int) *Span {
	var all []result.Histogram
	for _, w := range a.stage.Windows[first : last+1] {
		all = append(all, w.Latency)
	}
	merged := result.MergeHistograms(all...)
	if merged.IsZero() {
		return nil
	}
	latency, atLeast := merged.Quantile(1)
	return &Span{Length: latency, AtLeast: atLeast}
}

// Worst returns the longest of some spans, or nil if there is none. One that the load's end cut off counts only if it is the longest already.
func Worst(spans []*Span) (worst *Span) {
	open := false
	for _, s := range spans {
		if s == nil {
			continue
		}
		open = open || s.AtLeast && !s.CutOff
		if worst == nil || s.Length > worst.Length {
			worst = s
		}
	}
	if worst == nil {
		return nil
	}
	return &Span{Length: worst.Length, AtLeast: open || worst.AtLeast}
}

// Settled returns the latest half second of the load that lies well after one of the reloads, and before the next.
func (a Analysis) Settled(reloads []*Firing) (from, to time.Duration, found bool) {
	const length = 500 * time.Millisecond
	to = a.startOf(len(a.stage.Windows) - 1)
	for _, f := range slices.Backward(reloads) {
		if to-length >= max(f.Done, f.At+f.Recovery.Length)+length/2 {
			return to - length, to, true
		}
		to = f.At
	}
	return 0, 0, false
}

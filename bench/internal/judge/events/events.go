// Package events works out what each firing of a load's events cost, and which of the load's failures it explains.
// It imports result, spec, store, and judge's capacity, check and helpers.
package events

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// grace is how long after a firing has done its work a failure is still put down to it without further evidence.
	grace = time.Second
	// slowGrace is the same for slow replies, which a busy machine also causes.
	slowGrace = 300 * time.Millisecond
	// unusedSlack is how much unused connections may add to the time until a new config serves.
	unusedSlack = 100 * time.Millisecond
	// A target has recovered once leastQuiet has passed without trouble, and at least quietRequests.
	leastQuiet, quietRequests = 500 * time.Millisecond, 20
	// longestRecovery outlasts the 10 s for which proxies commonly shun an origin that has failed.
	longestRecovery = 15 * time.Second
	// A window is slow if over slowShare of its replies took twice the p99 between events, and slowMargin more.
	slowShare, slowMargin = 0.02, 20 * time.Millisecond
)

// Span is a time that was measured, or that had not ended when the watching did.
type Span struct {
	Length  time.Duration
	AtLeast bool
	// CutOff is set where the end of the load made it a lower bound, which says nothing of the target.
	CutOff bool
}

// Firing is one occurrence of an event, and what it cost.
type Firing struct {
	store.Event
	// Lost holds the failures that it explains, and Races how many of them crossed the close of an idle connection.
	Lost          result.Counts
	Races, Closed int64
	// MaybeRaces counts those of the others that the target read and never forwarded, as it closed idle connections.
	MaybeRaces int64
	// Slowest is the highest latency from the firing until the recovery. It is nil if no reply was timed.
	Slowest *Span
	// Recovery runs from the firing to the end of the last window with failures or slow replies.
	Recovery Span
	// Serving runs from a reload to the first good reply of its config. It is nil if no reply named a generation.
	Serving *Span
	// Unused counts the connections that had no request yet at a reload, if they can have made Serving notably longer.
	// An old config keeps those, and the load comes to a new connection only after them.
	Unused int64
	// CutOff is set for a reload that was still at work, or within its grace, when the load ended.
	CutOff bool
	// Overlaps names the other events that were under way meanwhile.
	Overlaps []string
	// Done is when it had done its work, on the schedule's clock.
	Done time.Duration

	// It covers the windows from first to last, and timeouts up to lastTimeout.
	first, last, lastTimeout int
	planned                  spec.Event
}

// Failed counts the requests that were lost to the firing, without the races.
func (f Firing) Failed() int64 { return f.Lost.Failures() - f.Races }

func (f *Firing) isReload() bool { return f.Action == spec.Reload }

// Analysis is what the events of one load did. The zero value is that of a load without any.
type Analysis struct {
	Firings []*Firing
	// Excused is the load's windows with each failure that an event explains as a success, and without the closes that one explains.
	Excused []result.Window
	// Calm is the latency between events.
	Calm result.Histogram

	capacity.Grid
	stage  store.Stage
	status int
	// reload and originEvent give, for each window, the latest firing of a reload and of an origin's event that covers it.
	reload, originEvent []*Firing
	explained           []bool
	races, suspects     []int64
}

// Fired returns the firings that a stage has on record.
func Fired(s store.Stage) []store.Event {
	return seq.Filter(s.Events, func(e store.Event) bool { return e.Action != "" })
}

// Analyse takes the firings before an instant. Status is the one that is expected,
// or 0, and lostAtOrigins how many of the turn's requests reached an origin and then failed.
func Analyse(s store.Stage, status int, lostAtOrigins int64, before time.Duration) Analysis {
	a := Analysis{Grid: capacity.GridOf(s.Load), stage: s, status: status, Excused: s.Windows}
	generation, sinceReload := 1, 0
	for _, e := range Fired(s) {
		planned := slices.IndexFunc(s.Plan.Events, func(p spec.Event) bool { return p.Name == e.Name })
		if e.At >= before || planned < 0 || len(s.Windows) == 0 {
			continue
		}
		f := &Firing{Event: e, Done: e.At + e.Took, planned: s.Plan.Events[planned]}
		if f.isReload() {
			generation++
			a.followGeneration(f, generation)
			f.Unused, f.CutOff = a.unusedAt(f, sinceReload, generation == 2), f.Done+grace > s.Offered.Duration
			sinceReload = a.windowAt(f.At)
		}
		f.first, f.last, f.lastTimeout = a.windowAt(f.At), a.windowAt(f.Done+grace-1), a.windowAt(f.Done+grace+s.Plan.Timeout-1)
		a.Firings = append(a.Firings, f)
	}
	if a.Firings == nil {
		return a
	}
	a.countRaces(lostAtOrigins)
	a.cover()
	a.Calm = a.latencyWhere(func(i int) bool { return a.reload[i] == nil && a.originEvent[i] == nil })
	a.followRecoveries()
	a.cover()
	a.attribute()
	return a
}

// windowAt returns the window that holds an instant. The last one holds all of the drain.
func (a *Analysis) windowAt(t time.Duration) int {
	return min(max(a.WindowsIn(t), 0), len(a.stage.Windows)-1)
}

func (a *Analysis) startOf(window int) time.Duration {
	return time.Duration(window) * time.Duration(a.Grid)
}

// followGeneration finds when a reload's config took over. A target that watches its files may take a while.
func (a *Analysis) followGeneration(f *Firing, number int) {
	seen := a.stage.Generations
	if len(seen) == 0 {
		return
	}
	f.Serving = &Span{Length: max(a.stage.Offered.Duration-f.At, 0), AtLeast: true, CutOff: true}
	// A target may skip a generation that a later one has replaced.
	newer, _ := slices.BinarySearchFunc(seen, number, func(g result.Generation, number int) int { return g.Number - number })
	if newer < len(seen) {
		f.Serving = &Span{Length: max(seen[newer].First-f.At, 0)}
	}
	changed := f.At + f.Serving.Length
	if newer > 0 {
		changed = max(changed, seen[newer-1].Last)
	}
	f.Done = max(f.Done, min(changed, f.At+check.ReloadPatience))
}

// unusedAt returns Firing.Unused. The reload before may have closed every connection, in the window since.
func (a *Analysis) unusedAt(f *Firing, since int, first bool) int64 {
	plan, window := a.stage.Plan, a.windowAt(f.At)
	unused := int64(plan.Connections) - capacity.Sum(a.stage.Windows[since:window]).Sent
	if first {
		unused -= a.stage.Warmup.Sent
	}
	// Connections that are replaced all the time are unused for their first round.
	if plan.RequestsPerConnection > 0 {
		unused = max(unused, int64(plan.Connections/plan.RequestsPerConnection))
	}
	if f.Serving == nil || float64(unused) <= a.OfferedAt(a.stage.Offered, float64(window))*unusedSlack.Seconds() {
		return 0
	}
	return unused
}

// cover notes which firings cover each window. A later one takes over from an earlier one of its kind.
func (a *Analysis) cover() {
	n := len(a.stage.Windows)
	a.reload, a.originEvent = make([]*Firing, n), make([]*Firing, n)
	for _, f := range a.Firings {
		owners := a.originEvent
		if f.isReload() {
			owners = a.reload
		}
		for i := f.first; i <= f.lastTimeout; i++ {
			// Waiting for its last timeouts, a firing does not displace one that is still at work.
			if i <= f.last || owners[i] == nil || owners[i].last < i {
				owners[i] = f
			}
		}
	}
}

func (a *Analysis) latencyWhere(keep func(window int) bool) result.Histogram {
	var kept []result.Histogram
	for i, w := range a.stage.Windows {
		if keep(i) {
			kept = append(kept, w.Latency)
		}
	}
	return result.MergeHistograms(kept...)
}

// Explains reports whether an event explains any failure in a window.
func (a Analysis) Explains(window int) bool { return window < len(a.explained) && a.explained[window] }

// Slowed reports whether a window holds replies that an origin was told to hold back.
func (a Analysis) Slowed(window int) bool {
	return slices.ContainsFunc(a.Firings, func(f *Firing) bool { return f.Action == spec.SlowOrigin && f.first <= window && window <= f.last })
}

// Repeats returns how many requests the target could have had reason to send to an origin a second time:
// those that were in flight as it reloaded or an origin stopped, and any that waited for a slow origin.
func (a Analysis) Repeats() (n int64) {
	usual, _ := a.Calm.Quantile(0.99)
	sent := func(from, to time.Duration) int64 {
		return capacity.Sum(a.stage.Windows[a.windowAt(from-usual) : a.windowAt(to)+1]).Sent
	}
	inFlight := int64(a.stage.Plan.Connections * max(a.stage.Plan.Streams, 1))
	for _, f := range a.Firings {
		switch f.Action {
		case spec.SlowOrigin:
			n += sent(f.At, f.Done)
		case spec.StopOrigin:
			n += min(sent(f.At-1, f.At), inFlight)
		case spec.Reload:
			n += min(sent(f.Done-1, f.Done), inFlight)
		}
	}
	return n
}

// Before returns, for each origin that was stopped or slowed, how many requests had succeeded by the first time.
func Before(s store.Stage) map[int]int64 {
	before := map[int]int64{}
	for _, f := range s.Plan.Firings() {
		if _, known := before[f.Origin]; !known && f.Action != spec.Reload {
			before[f.Origin] = s.Warmup.OK + capacity.Sum(seq.First(s.Windows, capacity.GridOf(s.Load).WindowsIn(f.At))).OK
		}
	}
	return before
}

package verdict

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/events"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// excuseEvents finds the capacity, with the failures that the events explain set aside.
func (m *Measured) excuseEvents() {
	seen := m.Main()
	estimate := func(before time.Duration) {
		m.Events = events.Analyse(seen, m.Facts.Status, m.lostAtOrigins(), before)
		m.main.Windows, m.Windows = m.Events.Excused, capacity.Complete(m.Events.Excused)
		m.Capacity, m.enough = m.estimate()
	}
	estimate(math.MaxInt64)
	if m.Events.Firings == nil {
		return
	}
	m.repeats = m.Events.Repeats() // firings past the knee cause them too
	// Near the knee and past it, nothing tells what an event has cost from what the overload has.
	if m.Capacity.Behind && !m.Steady() {
		estimate(time.Duration(m.Capacity.Knee)*time.Duration(m.Grid) - 2*time.Second)
	}
	// A request that was lost is no throughput, whatever explains it.
	switch lost := slices.ContainsFunc(m.Events.Firings, func(f *events.Firing) bool { return f.Lost.Failures() > 0 }); {
	case lost && m.Steady():
		m.Capacity.RPS = min(m.Capacity.RPS, capacity.Delivered(seen.Load))
	case lost:
		m.Capacity.RPS = min(m.Capacity.RPS, capacity.BestSecond(seen.Load))
	}
}

// dropRigsLosses takes out of the events' losses what the rig could not carry, as the error rate does.
func (m *Measured) dropRigsLosses() {
	if m.Events.Firings == nil || !m.enough || !m.Steady() || m.Facts.Main.Unanswered() == 0 || !m.rigFellBehind() {
		return
	}
	for _, f := range m.Events.Firings {
		delete(f.Lost.Failed, result.Shed)
		delete(f.Lost.Failed, result.Unfinished)
	}
}

// lostAtOrigins returns how many requests reached an origin and then failed. Without the origins' counts, none is known to have.
func (m Measured) lostAtOrigins() (n int64) {
	for _, o := range m.Evidence.Origins {
		n += o.Requests - o.Repeats
	}
	for _, s := range m.Stages {
		n -= s.Warmup.OK + capacity.Sum(s.Windows).OK
	}
	return max(n, 0)
}

func (m Measured) eventFacts() (f check.Events) {
	fired := events.Fired(m.main)
	if fired == nil {
		return f
	}
	f.Firings, f.Before = len(fired), events.Before(m.Main())
	f.Repeats = m.repeats
	f.Reloads, f.Generation, f.Survey = m.describeReloads(), m.newestGeneration(), m.survey()
	return f
}

// OfEvent narrows the figures of events to those of one.
func (m Measured) OfEvent(name string) Measured {
	m.Events.Firings = seq.Filter(m.Events.Firings, func(f *events.Firing) bool { return f.Name == name })
	return m
}

// MemoryLeft returns how much more memory the target used once its reloads had settled than just before the first, or nil.
func (m Measured) MemoryLeft() *int64 {
	reloads := seq.Filter(m.Events.Firings, func(f *events.Firing) bool { return f.Action == spec.Reload })
	from, to, settled := m.Events.Settled(reloads)
	// On a ramp, the load itself takes more and more.
	if !settled || !m.Steady() {
		return nil
	}
	level := func(from, to time.Duration) *int64 {
		samples := m.usage[theTarget].within(m.main.Start.Add(from), m.main.Start.Add(to))
		if len(samples) == 0 {
			return nil
		}
		return stats.MedianCount(samples, func(s store.Sample) *int64 { return &s.Memory })
	}
	before, after := level(reloads[0].At-time.Second, reloads[0].At), level(from, to)
	if before == nil || after == nil {
		return nil
	}
	return new(max(*after-*before, 0))
}

// describeEvents returns the events without their numeric figures. It leaves out one that never fired below the knee.
func (m Measured) describeEvents() (described []analysis.Event) {
	for _, planned := range m.main.Plan.Events {
		firings := m.OfEvent(planned.Name).Events.Firings
		if firings == nil {
			continue
		}
		e := analysis.Event{Name: planned.Name, Action: planned.Action, Fired: len(firings)}
		var lost result.Counts
		var races int64
		for _, f := range firings {
			lost.Add(f.Lost)
			e.MaybeRaces += f.MaybeRaces
			races, e.Overlaps = races+f.Races, append(e.Overlaps, f.Overlaps...)
			firing := analysis.Firing{Seconds: secondsOf(f.At), Failed: f.Failed()}
			if f.Action != spec.Reload {
				firing.Until = secondsOf(f.At + f.Took)
			}
			e.Firings = append(e.Firings, firing)
		}
		e.FailedBy, e.Statuses, e.Overlaps = withoutRaces(lost.Failed, races), lost.Unexpected, slices.Compact(slices.Sorted(slices.Values(e.Overlaps)))
		if calm, _ := m.Events.Calm.Quantile(0.99); calm > 0 {
			e.CalmP99 = new(calm.Microseconds())
		}
		described = append(described, e)
	}
	return described
}

func secondsOf(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// withoutRaces takes races out of the two classes that they end in.
func withoutRaces(failed map[result.Class]int64, races int64) map[result.Class]int64 {
	for _, class := range []result.Class{result.Reset, result.Write} {
		if n := min(failed[class], races); n > 0 {
			failed[class], races = failed[class]-n, races-n
		}
	}
	maps.DeleteFunc(failed, func(_ result.Class, n int64) bool { return n == 0 })
	return failed
}

// noteEvents says what limits the figures of the events.
func noteEvents(r *analysis.Result, m Measured) {
	if fired, judged := len(events.Fired(m.main)), len(m.Events.Firings); judged < fired {
		Note(r, analysis.OK, "events_past_knee", fmt.Sprintf("%d of %d firings came when the target was near or past its knee, so they are left out of the events' figures. To measure them all, use a constant rate below the knee", fired-judged, fired))
	}
	if slices.ContainsFunc(m.Events.Firings, func(f *events.Firing) bool { return f.CutOff }) {
		Note(r, analysis.OK, "reload_cut_off", "the load ended before the last reload had settled, so that reload may lose more than was counted. Reload earlier, or lengthen the ramp")
	}
	if unused := m.UnusedAtReload(); unused > 0 {
		Note(r, analysis.OK, "unused_connections", fmt.Sprintf("%s had not carried a request yet when the target was reloaded. The old config may keep such connections, so the reload time is not known. "+
			"Use fewer connections, a higher rate or a longer warm-up", phrase.Count(int(unused), "connection")))
	}
	if between := capacity.Sum(m.askedOf(m.main.Windows)).Errors(); between > 0 && m.Events.Firings != nil {
		Note(r, analysis.OK, "failures_between_events", fmt.Sprintf("the target failed %s that no event explains. Some failures during the events may have the same cause, so the events' figures are uncertain", phrase.Count(int(between), "request")))
	}
}

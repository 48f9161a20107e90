package figure

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/events"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The figures of events. Each is over all of a profile's events, unless it is narrowed to one.
var (
	EventFailed = declare(ofEvents("failed", Figure{
		Name: analysis.EventFailed, Title: "loss to events", Order: 190, Unit: Count, WorstRound: true, Floor: 0.5, Default: true, Charted: true,
		Help:    "The requests that failed because of an event. Idle races are counted apart.",
		Columns: []Column{{In: workload.Profile, Title: "Lost", Hint: "to events", Short: "lost", Order: 66}},
		Derive:  sumOfFirings(func(f *events.Firing) int64 { return f.Failed() }),
	}))
	EventRaces = declare(ofEvents("idle_races", Figure{
		Name: "event_idle_races", Title: "number of idle races", Order: 191, Unit: Count, WorstRound: true, Floor: 0.5, Erratic: true,
		Help:   "The requests that failed because they were sent just as a reloading target closed their idle connection.",
		Derive: sumOfFirings(func(f *events.Firing) int64 { return f.Races }),
	}))
	EventClosed = declare(ofEvents("connections_closed", Figure{
		Name: "event_closed", Title: "number of closed connections", Order: 192, Unit: "connections", Floor: 0.5,
		Help:   "The client connections that the target closed because of an event.",
		Derive: sumOfFirings(func(f *events.Firing) int64 { return f.Closed }),
	}))
	EventPeak = declare(ofEvents("peak_us", Figure{
		Name: "event_peak_us", Title: "peak latency in events", Order: 193, Unit: Micros, Erratic: true, WhyAbsent: because("no reply was timed during the event"),
		Help:   "The latency of the slowest reply between a firing and the target's recovery, in microseconds.",
		Derive: worstOfFirings(time.Microsecond, func(f *events.Firing) *events.Span { return f.Slowest }),
	}))
	EventRecovery = declare(ofEvents("recovery_ms", Figure{
		Name: "event_recovery_ms", Title: "recovery time", Order: 194, Unit: Millis, Floor: 100, Erratic: true,
		Help:   "The longest time from a firing until the last failure or slow reply, in milliseconds. It is counted in windows of 100 ms.",
		Derive: worstOfFirings(time.Millisecond, func(f *events.Firing) *events.Span { return &f.Recovery }),
	}))
	ReloadTime = declare(ofEvents("reload_ms", Figure{
		Name: "reload_ms", Title: "reload time", Order: 195, Unit: Millis, When: reloads, WhyAbsent: whyNoReloadTime,
		Help: "The longest time from a reload until the first successful reply from the new config, in milliseconds.",
		Derive: func(m verdict.Measured) *analysis.Value {
			if m.UnusedAtReload() > 0 {
				return nil
			}
			return worstOfFirings(time.Millisecond, func(f *events.Firing) *events.Span { return f.Serving })(m)
		},
	}))
	ReloadMemory = declare(ofEvents("memory_left_bytes", Figure{
		Name: "reload_memory_bytes", Title: "memory left by reloads", Order: 196, Unit: Bytes, Floor: 1 << 20, When: reloads,
		WhyAbsent: because("it can be measured only at a constant rate, with a quiet second before the first reload and after a later one"),
		Help:      "How much more memory the target used after its reloads than before the first.",
		Derive:    func(m verdict.Measured) *analysis.Value { return ifRead(m.MemoryLeft()) },
	}))
)

// ofEvents fills in what the figures of events share. Field is the figure's in an event.
func ofEvents(field string, f Figure) Figure {
	f.Better, f.For, f.Part, f.PartPath = Lower, workload.Profile, OfEvent, field
	if f.When == nil {
		f.When = func(r analysis.Result) bool { return len(r.Settings.Profile.Events) > 0 && r.Kind != spec.Direct }
	}
	if f.WhyAbsent == nil {
		f.WhyAbsent = because("no event fired below the knee")
	}
	return f
}

func reloads(r analysis.Result) bool {
	return r.Settings.Profile.Has(spec.Reload) && r.Kind != spec.Direct
}

func whyNoReloadTime(r analysis.Result) string {
	if verdict.HasReason(r, "unused_connections") {
		return "too many connections had not carried a request yet when the target was reloaded"
	}
	return "no reply had a Bench-Generation header"
}

// UnprovenReload says why nothing shows that each of a result's reloads happened, or returns "".
func UnprovenReload(r analysis.Result) string {
	for _, c := range r.Checks {
		if string(c.Check) == check.Reloaded.Name && c.Outcome == analysis.NotChecked {
			return c.Evidence
		}
	}
	return ""
}

func sumOfFirings(read func(*events.Firing) int64) func(verdict.Measured) *analysis.Value {
	return func(m verdict.Measured) *analysis.Value {
		if m.Events.Firings == nil {
			return nil
		}
		var sum int64
		for _, f := range m.Events.Firings {
			sum += read(f)
		}
		return exact(sum)
	}
}

func worstOfFirings(unit time.Duration, read func(*events.Firing) *events.Span) func(verdict.Measured) *analysis.Value {
	return func(m verdict.Measured) *analysis.Value {
		worst := events.Worst(seq.Map(m.Events.Firings, read))
		if worst == nil {
			return nil
		}
		// Rounded up, so that only no time at all reads 0.
		return &analysis.Value{Value: float64((worst.Length + unit - 1) / unit), AtLeast: worst.AtLeast}
	}
}

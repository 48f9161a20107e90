package spec

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

const (
	maxEvents = 16
	// shortestEvent is the length of a window, in which a load is counted.
	shortestEvent = 100 * time.Millisecond
)

var eventSchema = specfile.Schema{Required: []string{"action", "at"}, Optional: []string{"every", "times", "duration", "delay", "origin"}}

func decodeEvents(profile specfile.Block, timeout time.Duration) (events []Event) {
	for _, declared := range profile.Distinct("event", maxEvents, &profile.Log) {
		b := profile.OpenNamed(declared, eventSchema)
		e := Event{
			Name:     b.Name,
			Action:   Action(specfile.Get(b, "action", "", eval.AsString)),
			At:       specfile.Get(b, "at", 0, eval.AsDuration),
			Every:    specfile.Get(b, "every", 0, eval.AsDuration),
			Times:    decodeCount(b, "times"),
			Duration: specfile.Get(b, "duration", 0, eval.AsDuration),
			Origin:   decodeCount(b, "origin"),
		}
		if e.Action == SlowOrigin {
			e.Delay = defaults.SlowOriginDelay(timeout)
		}
		e.Delay = specfile.Get(b, "delay", e.Delay, eval.AsDuration)
		if b.Muted("every") {
			b.Mute("times")
		}
		events = append(events, e)
	}
	return events
}

// Firings returns how often the event fires in a ramp of the given length. One with a duration fires only if it also ends there.
func (e Event) Firings(ramp time.Duration) int {
	room := ramp - e.At - max(e.Duration, 1)
	switch {
	case room < 0:
		return 0
	case e.Every <= 0:
		return 1
	case e.Times > 0:
		return min(int(room/e.Every)+1, e.Times)
	}
	return int(room/e.Every) + 1
}

// Has reports whether one of the profile's events has one of the actions.
func (p Profile) Has(actions ...Action) bool {
	return slices.ContainsFunc(p.Events, func(e Event) bool { return slices.Contains(actions, e.Action) })
}

func (p Profile) eventProblems() (ps problem.List) {
	if !ps.AtMost("event", len(p.Events), maxEvents) {
		return ps
	}
	var names []string
	firings := 0
	for _, e := range p.Events {
		field, found := specfile.Labelled("event", e.Name), e.problems(p.Origins)
		if len(found) == 0 {
			found = e.timingProblems(p.Ramp.Duration)
		}
		ps.Nest(field, found)
		names = append(names, e.Name)
		if len(found) > 0 {
			continue
		}
		firings += e.Firings(p.Ramp.Duration)
		if firings > caps.Firings {
			ps.Addf(field, `makes the profile's events fire more often than the limit of %d firings. Make "every" longer, or set "times"`, caps.Firings)
			break
		}
	}
	ps.Unique("event", names)
	return ps
}

func (e Event) problems(pool OriginPool) problem.List {
	ps := partNameProblems(e.Name)
	ps.Duration("at", e.At)
	ps.Duration("every", e.Every)
	ps.Duration("duration", e.Duration)
	ps.Duration("delay", e.Delay)
	ps.Between("times", float64(e.Times), 0, caps.Firings)
	refuse := func(when bool, field, format string, args ...any) {
		if when {
			ps.Addf(field, format, args...)
		}
	}
	switch e.Action {
	case Reload:
		refuse(e.Duration > 0, "duration", "is only for stop_origin and slow_origin: a reload takes as long as the target needs")
		refuse(e.Origin != 0, "origin", "is only for stop_origin and slow_origin")
	case StopOrigin, SlowOrigin:
		refuse(e.Duration >= 0 && e.Duration < shortestEvent, "duration", `must say how long the event lasts, such as "5s". The least is %s`, shortestEvent)
		refuse(pool.Count > 0 && (e.Origin < 0 || e.Origin > pool.Count), "origin", "must be from 1 to %d, the number of origins, not %d", pool.Count, e.Origin)
		refuse(pool.Process.Source != "", "action", "is %s, which only bench's embedded origins can do. Use origins without a process block", e.Action)
	default:
		problem.OneOf(&ps, "action", e.Action, Reload, StopOrigin, SlowOrigin)
		return ps
	}
	refuse(e.Action == SlowOrigin && e.Delay == 0, "delay", `must say how much later the origin answers, such as "500ms"`)
	refuse(e.Action != SlowOrigin && e.Delay > 0, "delay", "is only for slow_origin")
	return ps
}

func (e Event) timingProblems(ramp time.Duration) (ps problem.List) {
	switch firings := e.Firings(ramp); {
	case e.At >= ramp:
		ps.Addf("at", "is %s, but the ramp ends after %s. Choose an earlier time, or a longer ramp", e.At, ramp)
	case firings == 0:
		ps.Addf("duration", "makes the event last until %s, but the ramp ends after %s. Shorten it, or lengthen the ramp", e.At+e.Duration, ramp)
	case e.Every > 0 && e.Every < shortestEvent:
		ps.Addf("every", "must be at least %s, not %s", shortestEvent, e.Every)
	case e.Every > 0 && e.Every <= e.Duration:
		ps.Addf("every", "must be longer than the duration of %s, or the origin would never come back", e.Duration)
	case e.Times > 1 && e.Every == 0:
		ps.Addf("times", `also needs "every", the time from one firing to the next`)
	case e.Times > firings:
		ps.Addf("times", "is %d, but only %d firings fit in the ramp of %s. Lower it, or lengthen the ramp", e.Times, firings, ramp)
	}
	return ps
}

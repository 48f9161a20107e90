package verdict

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/events"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// clockSlack is far more than the clocks of two hosts can be apart.
	clockSlack = 250 * time.Millisecond
	// surveyedConnections finds one stale worker among 64 in 95 of 100 turns.
	surveyedConnections = 200
	// mostSurveys bounds the wait where a profile has few connections, or a low rate.
	mostSurveys = 8
)

func (m Measured) reloads() []store.Event {
	return seq.Filter(events.Fired(m.main), func(e store.Event) bool { return e.Action == spec.Reload })
}

func (m Measured) describeReloads() (described []check.Reload) {
	reloads := m.reloads()
	// seen is indexed by generation, and earliest holds the first reply of each one or a later one.
	seen, earliest := make([]result.Generation, len(reloads)+2), slices.Repeat([]time.Duration{math.MaxInt64}, len(reloads)+3)
	for _, g := range m.main.Generations {
		if g.Number < len(seen) {
			seen[g.Number], earliest[g.Number] = g, g.First
		}
	}
	for number := len(seen) - 1; number > 0; number-- {
		earliest[number] = min(earliest[number], earliest[number+1])
	}
	lastOfOlder := seen[1].Last
	for i, e := range reloads {
		own := seen[i+2]
		undone := i+1 < len(reloads) && lastOfOlder > own.Last && own.Last < reloads[i+1].At-clockSlack
		described = append(described, check.Reload{Failure: e.Failure, Early: earliest[i+2] < e.At-clockSlack, Served: own.Number > 0 && !undone})
		lastOfOlder = max(lastOfOlder, own.Last)
	}
	return described
}

// addLateFailures leaves out the light loads after a hold, since their failures may be the hold's doing.
func (m *Measured) addLateFailures() {
	for _, l := range m.lights {
		if l.holds == 0 {
			m.Events.AddLateFailures(l.total.Counts)
		}
	}
}

// UnusedAtReload returns the highest Unused of the firings. Above 0, the time to reload is not known.
func (m Measured) UnusedAtReload() (most int64) {
	for _, f := range m.Events.Firings {
		most = max(most, f.Unused)
	}
	return most
}

func (m Measured) newestGeneration() (newest int) {
	for _, s := range m.Stages {
		for _, g := range s.Generations {
			newest = max(newest, g.Number)
		}
	}
	return newest
}

// surveys returns the instant from which only the newest config may serve a new connection, and the light loads since.
func (m Measured) surveys() (from time.Time, since []light) {
	reloads := m.reloads()
	if len(reloads) == 0 {
		return from, nil
	}
	last := reloads[len(reloads)-1]
	from = m.main.Start.Add(last.At + last.Took + check.ReloadPatience)
	return from, seq.Filter(m.lights, func(l light) bool { return !l.Start.Before(from) })
}

func (m Measured) survey() (s check.Survey) {
	_, lights := m.surveys()
	for _, l := range lights {
		s.Connections, s.Unnamed = s.Connections+min(int64(l.Connected), l.total.OK), s.Unnamed+l.total.OK
		for _, g := range l.Generations {
			s.Oldest, s.Unnamed = min(cmp.Or(s.Oldest, g.Number), g.Number), s.Unnamed-g.Replies
		}
	}
	return s
}

// nextSurvey returns a light load with one request on each connection, while the last reload needs more evidence.
func (m Measured) nextSurvey(main stage.Stage) (stage.Stage, bool) {
	f := m.Facts.Events
	from, done := m.surveys()
	stale := f.Survey.Connections > 0 && f.Survey.Oldest <= len(f.Reloads)
	if len(f.Reloads) == 0 || f.Generation == 0 || stale || f.Survey.Connections >= surveyedConnections || len(done) >= mostSurveys {
		return stage.Stage{}, false
	}
	rate := min(m.Sustained()/2, lightRate)
	connections := min(max(int(rate), 1), main.Connections)
	seconds := min(max(float64(connections)/rate, briefLight.Seconds()), longestLight.Seconds())
	length := time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
	survey := main.Light(float64(connections)/length.Seconds(), length, connections)
	survey.Pause = max(from.Sub(endOf(m.Stages[len(m.Stages)-1].Load)), 0)
	return survey, true
}

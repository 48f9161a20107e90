package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/events"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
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
	// Seen holds the complete windows of the main load, and Grid their length. Windows is the same, but
	// takes the failures that an event explains for successes, so that they break no rule and make no knee.
	Seen, Windows []result.Window
	capacity.Grid
	Capacity capacity.Estimate
	// Events is what the main load's events did.
	Events events.Analysis
	// Latency, Added and Connect are those at the reference rate, and Services what a scenario's services used. Only Judge sets them.
	Latency, Added, Connect result.Histogram
	Services                *analysis.Services

	// main has the excused windows too.
	main store.Stage
	// repeats is how many retries the events explain.
	repeats int64
	// entry is the entry of the mix that the figures are narrowed to, counted from 1, or 0.
	entry int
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
	m := Measured{Turn: turn, main: main, Grid: capacity.GridOf(main.Load), Seen: capacity.Complete(main.Windows), usage: map[source]readings{}}
	if turn.SharesCores() {
		m.Limits.CPUs /= 2
	}
	m.describeWorkload()
	m.excuseEvents()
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
	m.dropRigsLosses()
	m.addLateFailures()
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

// inFlight returns the most requests that the load could have in flight.
func (m Measured) inFlight() int { return m.Profile.Connections * m.Facts.StreamLimit() }

// Steady reports whether the turn's first load is constant or a closed loop, and not a ramp.
func (m Measured) Steady() bool { return m.main.Offered.From == m.main.Offered.To }

// at returns when a window of the ramp begins.
func (m Measured) at(window int) time.Time { return windowStart(m.main.Load, window) }

func windowStart(l result.Load, window int) time.Time {
	return l.Start.Add(time.Duration(window) * l.WindowSpan())
}

// Offered returns the main load's rate at a position counted in windows.
func (m Measured) Offered(window float64) float64 { return m.OfferedAt(m.main.Offered, window) }

// Runs returns a task's timed runs, without the first, which is discarded.
func (m Measured) Runs() []store.TaskRun { return m.main.Runs[1:] }

// defaultErrorBudget is for bench load, which has no profile to set one.
const defaultErrorBudget = 0.01

// adHoc reports whether the turn is one of bench load, which has no spec.
func (m Measured) adHoc() bool { return m.External && m.Runtime != store.ByURL }

// scenarioObjective is a profile's default.
var scenarioObjective = spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}

// describeWorkload says what kind of work the turn was, and gives its settings the one form that report.json has for every kind.
func (m *Measured) describeWorkload() {
	var sent stage.Request
	if requests := m.main.Plan.Requests; len(requests) > 0 && !m.main.Plan.Mixed() {
		sent = requests[0]
	}
	m.Workload = workload.Profile
	checksContent := false
	if m.Turn.Profile != nil {
		m.Profile = *m.Turn.Profile
	}
	if m.Scenario != nil {
		c := m.Scenario.Definition
		m.Workload, checksContent = workload.Scenario, c.Reply.Contains != "" || c.Reply.Fixture != "" || c.Reply.JSONLength != nil
		if l := c.Load; l != nil {
			m.Profile = spec.Profile{
				Connections: l.Connections, Timeout: l.Timeout, Warmup: l.Warmup, Ramp: l.Ramp, ErrorBudget: l.ErrorBudget,
				Objective: scenarioObjective, Request: sent.Request, Expect: sent.Expect,
			}
		} else if c.Task != nil {
			m.Workload, checksContent = workload.Task, checksContent || len(c.Task.Check.Paths) > 0 && !m.External
		}
	}
	p := m.Profile
	entries := p.Entries()
	hasBody := slices.ContainsFunc(entries, func(e spec.MixEntry) bool { return e.BodySize > 0 || len(e.Body) > 0 })
	// The check of the proof speaks of all successes, so every entry must ask for the echo.
	echo := entries[0].Expect.Echo
	if slices.ContainsFunc(entries, func(e spec.MixEntry) bool { return e.Expect.Echo != echo }) {
		echo = ""
	}
	m.Facts.Settings = check.Settings{
		Workload: m.Workload, Direct: m.Kind == spec.Direct, Service: m.Kind == spec.Service, External: m.External, Connections: p.Connections,
		Protocol: cmp.Or(p.Protocol, catalog.HTTP1), Upstream: catalog.Upstream(p.Protocol, p.UpstreamProtocol), Streams: max(p.Streams, 1), TLSResumption: p.TLSResumption,
		// A target's route may expect another status than the profile does.
		Status: cmp.Or(sent.Expect.Status, p.Expect.Status), TLS: p.TLS, Echo: echo,
		Reloads: spec.Profile{Events: m.main.Plan.Events}.Has(spec.Reload), HasBody: hasBody, AccessLog: p.AccessLog, ChecksContent: checksContent,
		ErrorBudget: p.ErrorBudget, Relax: seq.Map(p.Relax, func(c spec.Check) string { return string(c) }),
		CPUs: m.Limits.CPUs, Memory: m.Limits.Memory, Cores: m.cpus(spec.TargetRole),
	}
	if m.adHoc() {
		m.Facts.ErrorBudget = defaultErrorBudget
	}
}

// gatherFacts adds what was seen to the facts for the checks.
func (m *Measured) gatherFacts() {
	f, read := &m.Facts, m.Evidence
	f.Origins = seq.Map(read.Origins, func(o store.OriginCounts) check.Origin { return check.Origin(o) })
	f.Sockets = seq.Map(read.Sockets, func(s store.Sockets) check.Sockets { return check.Sockets(s) })
	f.Confinement = seq.Map(read.Confinement, func(c store.Confinement) check.Confinement { return check.Confinement(c) })
	f.Unmet = seq.Map(m.main.Runs, func(run store.TaskRun) string { return run.Unmet })
	f.Main, f.Connected, f.LogLines, f.Messages = capacity.Sum(m.Main().Windows), m.main.Connected, read.LogLines, map[string]string{}
	for i, s := range m.Stages {
		f.Total.Add(s.Warmup)
		f.Total.Add(capacity.Sum(s.Windows))
		f.Handshakes, f.Sessions = append(f.Handshakes, s.TLS...), append(f.Sessions, s.Sessions...)
		if i > 0 {
			f.LaterConnected += s.Connected
		}
		for key, message := range s.Messages {
			f.Messages[key] = cmp.Or(f.Messages[key], message)
		}
	}
	f.Events = m.eventFacts()
	if m.enough && m.Workload != workload.Task {
		f.BelowKnee, f.Failures = capacity.Sum(m.belowKnee()), m.failures()
	}
}

func (m Measured) breaks(c *check.Check) bool { return c.Apply(m.Facts).Outcome == check.Broken }

// failsBudget reports whether a hold or a light load had more failures than the profile allows.
func (m Measured) failsBudget(c result.Counts) bool {
	return m.Facts.OverBudget(c.Failures(), c) && !slices.Contains(m.Facts.Relax, check.Errors.Name)
}

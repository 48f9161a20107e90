package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// defaultErrorBudget is for bench load, which has no profile to set one.
const defaultErrorBudget = 0.01

// scenarioObjective is a profile's default.
var scenarioObjective = spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}

// describeWorkload says what kind of work the turn was, and gives its settings the one form that report.json has for every kind.
func (m *Measured) describeWorkload() {
	var sent stage.Request
	if requests := m.main.Plan.Requests; len(requests) > 0 {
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
			m.Workload, checksContent = workload.Task, checksContent || len(c.Task.Check.Paths) > 0
		}
	}
	p := m.Profile
	m.Facts.Settings = check.Settings{
		Workload: m.Workload, Direct: m.Kind == spec.Direct, Service: m.Kind == spec.Service, Connections: p.Connections,
		// A target's route may expect another status than the profile does.
		Status: cmp.Or(sent.Expect.Status, p.Expect.Status), TLS: p.TLS, Echo: p.Expect.Echo,
		HasBody: p.Request.BodySize > 0 || len(p.Request.Body) > 0, AccessLog: p.AccessLog, ChecksContent: checksContent,
		ErrorBudget: p.ErrorBudget, Relax: seq.Map(p.Relax, func(c spec.Check) string { return string(c) }),
		CPUs: m.Limits.CPUs, Memory: m.Limits.Memory, Cores: m.cpus(spec.TargetRole),
	}
	if m.External {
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
	f.Main, f.Connected, f.LogLines, f.Messages = capacity.Sum(m.main.Windows), m.main.Connected, read.LogLines, map[string]string{}
	for i, s := range m.Stages {
		f.Total.Add(s.Warmup)
		f.Total.Add(capacity.Sum(s.Windows))
		f.Handshakes = append(f.Handshakes, s.TLS...)
		if i > 0 {
			f.LaterConnected += s.Connected
		}
		for key, message := range s.Messages {
			f.Messages[key] = cmp.Or(f.Messages[key], message)
		}
	}
	if m.enough && m.Workload != workload.Task {
		f.BelowKnee, f.Failures = capacity.Sum(m.belowKnee()), m.failures()
	}
}

func (m Measured) breaks(c *check.Check) bool { return c.Apply(m.Facts).Outcome == check.Broken }

// failsBudget reports whether a hold or a light load had more failures than the profile allows.
func (m Measured) failsBudget(c result.Counts) bool {
	return m.Facts.OverBudget(c.Failures(), c) && !slices.Contains(m.Facts.Relax, check.Errors.Name)
}

package judge

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// describe returns what a result says of a turn, whatever its outcome.
func describe(turn store.Turn) analysis.Result {
	main := turn.Main()
	s := analysis.Settings{
		Profile: effectiveSettings(turn), ClosedLoop: main.Plan.Schedule.Closed, External: turn.External, Limits: turn.Limits, Rig: turn.Rig,
		Engine: main.Engine, Threads: main.Threads, TLS: main.TLS, BenchVersion: turn.BenchVersion, Environment: turn.Environment,
	}
	r := analysis.Result{
		Target: turn.Target, Kind: turn.Kind, Version: turn.Version, Profile: s.Profile.Name, Limits: turn.Limits.Name,
		Runtime: turn.Runtime, Images: turn.Images, Source: turn.Source, Fingerprint: turn.Fingerprinted(),
		Status: analysis.OK, Reasons: []analysis.Reason{}, Rounds: 1, Checks: []analysis.CheckResult{}, Counts: sum(main.Windows),
	}
	r.Counts.Add(countRuns(main.Runs))
	if c := turn.Scenario; c != nil {
		r.Suite, r.Scenario, r.Instance = c.Suite, c.Definition.Name, instanceOf(turn)
		// The suite's request is the same for every target, and holds nothing that a set-up step captured.
		s.Scenario, s.Fixtures, s.Profile.Request = &c.Definition, c.Fixtures, c.Definition.Request
		s.ClosedLoop = c.Definition.Load != nil && c.Definition.Load.Closed()
	}
	r.Settings = PublishableSettings(s)
	return r
}

// scenarioObjective is a profile's default.
var scenarioObjective = spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}

// effectiveSettings returns how a turn's load was sent and is judged, in the form that report.json gives it for every kind of load.
func effectiveSettings(turn store.Turn) (p spec.Profile) {
	var sent stage.Request
	if requests := turn.Main().Plan.Requests; len(requests) > 0 {
		sent = requests[0]
	}
	if turn.Profile != nil {
		p = *turn.Profile
	} else if c := turn.Scenario; c != nil && c.Definition.Load != nil {
		l := c.Definition.Load
		p = spec.Profile{
			Connections: l.Connections, Timeout: l.Timeout, Warmup: l.Warmup, Ramp: l.Ramp, ErrorBudget: l.ErrorBudget,
			Objective: scenarioObjective, Request: sent.Request, Expect: sent.Expect,
		}
	}
	return p
}

// PublishableSettings returns the settings without what may be a secret, which those of an earlier release may hold.
func PublishableSettings(s analysis.Settings) analysis.Settings {
	s.Profile = store.PublishableProfile(s.Profile)
	if s.Scenario != nil {
		s.Scenario = new(*s.Scenario)
		s.Scenario.Request = store.Publishable(s.Scenario.Request)
	}
	return s
}

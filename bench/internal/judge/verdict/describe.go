package verdict

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// describe returns what a result says of a turn, whatever its outcome.
func describe(turn store.Turn, profile spec.Profile) analysis.Result {
	main := turn.Main()
	s := analysis.Settings{
		Profile: profile, ClosedLoop: main.Plan.Schedule.Closed, External: turn.External, Limits: turn.Limits, Rig: turn.Rig,
		Engine: main.Engine, Threads: main.Threads, TLS: main.TLS, BenchVersion: turn.BenchVersion, Environment: turn.Environment,
	}
	r := analysis.Result{
		Target: turn.Target, Kind: turn.Kind, Version: turn.Version, Profile: s.Profile.Name, Limits: turn.Limits.Name,
		Runtime: turn.Runtime, Images: turn.Images, Source: turn.Source, Fingerprint: turn.Fingerprinted(),
		Status: analysis.OK, Reasons: []analysis.Reason{}, Rounds: 1, Checks: []analysis.CheckResult{}, Counts: capacity.Sum(main.Windows),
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

// PublishableSettings returns the settings without what may be a secret, which those of an earlier release may hold.
func PublishableSettings(s analysis.Settings) analysis.Settings {
	s.Profile = store.PublishableProfile(s.Profile)
	if s.Scenario != nil {
		s.Scenario = new(*s.Scenario)
		s.Scenario.Request = store.Publishable(s.Scenario.Request)
	}
	return s
}

package judge

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// describe returns what a result says of a turn, whatever its outcome.
func describe(turn store.Turn) analysis.Result {
	r := analysis.Result{
		Target: turn.Target, Kind: turn.Kind, Version: turn.Version, Profile: turn.Profile.Name, Limits: turn.Limits.Name,
		Runtime: turn.Runtime, Images: turn.Images, Source: turn.Source,
		Status: analysis.OK, Reasons: []analysis.Reason{}, Rounds: 1, Checks: []analysis.CheckResult{}, Counts: sum(turn.Ramp.Windows),
		Settings: analysis.Settings{
			Profile: turn.Profile, Limits: turn.Limits, Rig: turn.Rig,
			Engine: turn.Ramp.Engine, Threads: turn.Ramp.Threads, TLS: turn.Ramp.TLS, BenchVersion: turn.BenchVersion,
			Environment: turn.Environment,
		},
	}
	s := &r.Settings
	if scene := turn.Scene; scene != nil {
		r.Profile, r.Suite, r.Scenario, r.Instance = "", scene.Suite, scene.Scenario.Name, instanceOf(turn)
		r.Counts.Add(countRuns(scene.Runs))
		// The target's own path may hold what a set-up step captured.
		s.Scenario, s.Fixtures, s.Profile.Request = new(scene.Scenario), scene.Fixtures, scene.Scenario.Request
	}
	r.Fingerprint, r.Settings = store.FingerprintOf(turn), PublishableSettings(*s)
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

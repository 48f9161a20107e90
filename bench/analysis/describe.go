package analysis

import (
	"maps"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// describe returns what a result says of a turn, whatever its outcome.
func describe(turn result.Turn) Result {
	r := Result{
		Target: turn.Target, Kind: turn.Kind, Version: turn.Version, Profile: turn.Profile.Name, Limits: turn.Limits.Name,
		Runtime: turn.Runtime, Images: turn.Images, Source: turn.Source,
		Status: OK, Reasons: []Reason{}, Rounds: 1, Checks: []CheckResult{}, Counts: sum(turn.Ramp.Windows),
		Settings: Settings{
			Profile: turn.Profile, Limits: turn.Limits, Rig: turn.Rig,
			Engine: turn.Ramp.Engine, Threads: turn.Ramp.Threads, TLS: turn.Ramp.TLS, BenchVersion: turn.BenchVersion,
		},
	}
	s := &r.Settings
	if scene := turn.Scene; scene != nil {
		r.Profile, r.Suite, r.Scenario, r.Instance = "", scene.Suite, scene.Scenario.Name, instanceOf(turn)
		r.Counts.Add(countRuns(scene.Runs))
		// The target's own path may hold what a set-up step captured.
		s.Scenario, s.Fixtures, s.Profile.Request = new(scene.Scenario), scene.Fixtures, scene.Scenario.Request
	}
	r.Fingerprint = fingerprint(*s)
	if s.Profile.Request = publishable(s.Profile.Request); s.Scenario != nil {
		s.Scenario.Request = s.Profile.Request
	}
	return r
}

func publishable(request spec.Request) spec.Request {
	request.Body, request.BodySize = nil, request.BodySize+int64(len(request.Body))
	request.Headers = maps.Clone(request.Headers)
	for name := range request.Headers {
		request.Headers[name] = result.Hidden
	}
	return request
}

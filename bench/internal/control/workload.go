package control

import (
	"cmp"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// guessedRun stands for a run of a task in the time that is left.
const guessedRun = 500 * time.Millisecond

// Workload is a profile, or a suite and the profile that a target's blocks see of it.
type Workload struct {
	Profile spec.Profile
	Suite   spec.Suite
}

// WorkloadOf takes the suite if it has scenarios, and otherwise the profile.
func WorkloadOf(profile spec.Profile, suite spec.Suite) Workload {
	if len(suite.Scenarios) == 0 {
		return Workload{Profile: profile}
	}
	most := spec.Profile{Name: suite.Name, Connections: 1, Request: spec.Request{Method: "GET", Path: "/"}}
	for _, s := range suite.Scenarios {
		if s.Load != nil {
			most.Connections, most.Timeout = max(most.Connections, s.Load.Connections), max(most.Timeout, s.Load.Timeout)
		} else if s.Task != nil {
			most.Timeout = max(most.Timeout, s.Task.Timeout)
		}
	}
	return Workload{most, suite}
}

func (w Workload) isSuite() bool { return len(w.Suite.Scenarios) > 0 }

// Length returns about how long a turn takes if it runs to its end.
func (w Workload) Length() time.Duration {
	p := w.Profile
	return p.Warmup + p.Ramp.Duration + p.Hold + p.Cooldown + w.Suite.Settle + w.Suite.Idle + lengthOf(w.Suite.Scenarios)
}

func lengthOf(scenarios []spec.Scenario) (length time.Duration) {
	for _, s := range scenarios {
		if s.Load != nil {
			length += s.Load.Warmup + s.Load.Ramp.Duration
		} else {
			length += time.Duration(s.Task.Runs+1) * guessedRun
		}
	}
	return length
}

// takenBy returns the scenarios that a target does not skip.
func (w Workload) takenBy(target spec.Target) []spec.Scenario {
	return slices.DeleteFunc(slices.Clone(w.Suite.Scenarios), func(s spec.Scenario) bool { return target.Skips(s.Name) != "" })
}

// stock returns the fixtures that must lie in a target's data folder, and the most disk space that one task adds to them.
func (w Workload) stock(target spec.Target) (names []string, spare int64) {
	size := func(name string) int64 { return fixture.Footprint(name, w.Suite.Fixtures) }
	for _, s := range w.takenBy(target) {
		if names = append(names, s.Fixtures...); s.Task == nil {
			continue
		}
		check := s.Task.Check
		added := max(bodyLength(s.Request), size(s.Task.Credit), size(check.SameAs), size(check.ArchiveOf), *cmp.Or(check.Size, new(int64)))
		for _, name := range s.Task.Reset.Copy {
			added += 2 * size(name) // in the cache, and its copy
		}
		spare = max(spare, added)
	}
	slices.Sort(names)
	return slices.Compact(names), spare
}

// disk returns the most space that a target's fixtures and outputs take, if none is cached yet.
func (w Workload) disk(target spec.Target) int64 {
	names, need := w.stock(target)
	for _, name := range names {
		need += 2 * fixture.Footprint(name, w.Suite.Fixtures)
	}
	return need
}

func bodyLength(r spec.Request) int64 { return int64(len(r.Body)) + r.BodySize }

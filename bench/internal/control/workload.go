package control

import (
	"cmp"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Workload is a profile or a suite, compiled to what one instance of a target goes through.
type Workload struct {
	Parts []Part
	// Visible is what a target's blocks see as the profile, and names the origins. Of a suite they see its highest settings.
	Visible spec.Profile
	// Fixtures defines the data that the parts need.
	Fixtures map[string]spec.Fixture
	// Settle and Idle pass between the start of an application and its set-up, and Cooldown follows the last load.
	Settle, Idle, Cooldown time.Duration
	// OnlyApplications makes every target an application, also one without such a block.
	OnlyApplications bool
	// Sweep is set where limits are read against each other, so that a caveat on those that do not fit is not enough.
	Sweep bool
}

// Part is what is stored as one turn: the definition of a profile or a scenario, and its stage.
type Part struct {
	Profile  *spec.Profile
	Scenario *store.Scenario
	Stage    stage.Stage
}

// label is what a target's routes know the part by.
func (p Part) label() string {
	if p.Profile != nil {
		return p.Profile.Name
	}
	return p.scenario()
}

// scenario returns the name of the part's scenario, if it has one.
func (p Part) scenario() string {
	if p.Scenario == nil {
		return ""
	}
	return p.Scenario.Definition.Name
}

// Compile returns a workload for each profile, and one for the suite if it has scenarios.
func Compile(profiles []spec.Profile, suite spec.Suite) (all []Workload) {
	for _, profile := range profiles {
		all = append(all, Workload{Parts: []Part{{Profile: &profile, Stage: stage.OfProfile(profile)}}, Visible: profile, Cooldown: profile.Cooldown})
	}
	if len(suite.Scenarios) > 0 {
		all = append(all, compileSuite(suite))
	}
	return all
}

func compileSuite(suite spec.Suite) Workload {
	w := Workload{
		Visible:  spec.Profile{Name: suite.Name, Connections: 1, Request: spec.Request{Method: "GET", Path: "/"}},
		Fixtures: suite.Fixtures, Settle: suite.Settle, Idle: suite.Idle, OnlyApplications: true, Sweep: true,
	}
	for _, scenario := range suite.Scenarios {
		s := stage.OfScenario(scenario)
		if s.Kind == stage.Task {
			s.Task.CreditBytes = fixture.Size(s.Task.Credit, suite.Fixtures)
			s.Task.Footprint = fixture.Footprint(s.Task.Credit, suite.Fixtures)
			for _, name := range s.Task.Reset.Copy {
				s.Task.Footprint += fixture.Footprint(name, suite.Fixtures)
			}
		}
		w.Parts = append(w.Parts, Part{Scenario: &store.Scenario{Suite: suite.Name, Definition: scenario, Fixtures: fixture.Needs(suite, scenario)}, Stage: s})
		w.Visible.Connections, w.Visible.Timeout = max(w.Visible.Connections, s.Connections), max(w.Visible.Timeout, s.Timeout)
	}
	return w
}

// Length returns about how long an instance takes if it runs to its end.
func (w Workload) Length() time.Duration { return w.Settle + w.Idle + w.lengthFrom(0) }

func (w Workload) lengthFrom(part int) time.Duration {
	length := w.Cooldown
	for _, p := range w.Parts[part:] {
		length += p.Stage.Length()
	}
	return length
}

// takenBy returns the parts that a target does not skip.
func (w Workload) takenBy(target spec.Target) []Part {
	return slices.DeleteFunc(slices.Clone(w.Parts), func(p Part) bool { return p.skippedBy(target) != "" })
}

// skippedBy says why a target does not run the part, or returns "".
func (p Part) skippedBy(target spec.Target) string {
	why := programs.Program(target.Application).Skips(p.label())
	if why == "" && target.URL != "" && p.needsDataFolder() {
		return "it is only a URL, so bench cannot put the scenario's fixtures on its machine"
	}
	return why
}

// fixturesFor returns the fixtures that must lie in a target's data folder, and the most disk space that one task adds to them.
func (w Workload) fixturesFor(target spec.Target) (names []string, spare int64) {
	if target.URL != "" {
		return nil, 0
	}
	size := func(name string) int64 { return fixture.Footprint(name, w.Fixtures) }
	for _, p := range w.takenBy(target) {
		if p.Scenario != nil {
			names = append(names, p.Scenario.Definition.Fixtures...)
		}
		task, request := p.Stage.Task, p.Stage.Requests[0]
		if p.Stage.Kind != stage.Task {
			continue
		}
		check := task.Check
		added := max(int64(len(request.Body))+request.BodySize, size(task.Credit), size(check.SameAs), size(check.ArchiveOf), *cmp.Or(check.Size, new(int64)))
		for _, name := range task.Reset.Copy {
			added += 2 * size(name) // in the cache, and its copy
		}
		spare = max(spare, added)
	}
	slices.Sort(names)
	return slices.Compact(names), spare
}

// disk returns the most space that a target's fixtures and outputs take, if none is cached yet.
func (w Workload) disk(target spec.Target) int64 {
	names, need := w.fixturesFor(target)
	for _, name := range names {
		need += 2 * fixture.Footprint(name, w.Fixtures)
	}
	return need
}

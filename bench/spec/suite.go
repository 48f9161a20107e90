package spec

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

var suiteSchema = specfile.Schema{Optional: []string{"description", "targets", "settle", "idle"}, Named: []string{"fixture", "scenario"}}

func decodeSuite(b specfile.Block) Suite {
	s := Suite{
		Name:        b.Name,
		Description: specfile.Get(b, "description", "", eval.AsString),
		Targets:     specfile.Get(b, "targets", nil, eval.AsStrings),
		Settle:      specfile.Get(b, "settle", 0, eval.AsDuration),
		Idle:        specfile.Get(b, "idle", 3*time.Second, eval.AsDuration),
	}
	targets := b.Names("target")
	for _, target := range s.Targets {
		if _, ok := slices.BinarySearch(targets, target); !ok {
			b.Refusef("targets", "names no target %q. %s", target, problem.Choices(target, targets))
			break // a field is refused once
		}
	}
	for _, declared := range b.Distinct("fixture", maxFixtures, &b.Log) {
		if s.Fixtures == nil {
			s.Fixtures = map[string]Fixture{}
		}
		fixture := decodeFixture(b.OpenNamed(declared, fixtureSchema))
		s.Fixtures[fixture.Name] = fixture
	}
	for _, declared := range b.Distinct("scenario", programs.MaxScenarios, &b.Log) {
		s.Scenarios = append(s.Scenarios, decodeScenario(b.OpenNamed(declared, scenarioSchema)))
	}
	tooMany := s.Fixtures == nil && b.Has("fixture") || s.Scenarios == nil && b.Has("scenario")
	if !tooMany {
		b.Report(s.problems())
	}
	return s
}

// Validate reports every rule that the suite breaks. It fills in no defaults.
func (s Suite) Validate() error {
	return s.problems().Err("suite", s.Name)
}

func (s Suite) problems() problem.List {
	ps := problem.OfName(s.Name)
	ps.Duration("settle", s.Settle)
	ps.Duration("idle", s.Idle)
	ps.Unique("targets", s.Targets)
	if len(s.Scenarios) == 0 {
		ps.Addf("scenario", "is missing. Add a scenario block with a load or a task")
		ps.WithoutFilef("is missing. Give scenarios at least one, with a load or a task")
	}
	if !ps.AtMost("scenario", len(s.Scenarios), programs.MaxScenarios) || !ps.AtMost("fixture", len(s.Fixtures), maxFixtures) {
		return ps
	}
	for _, name := range slices.Sorted(maps.Keys(s.Fixtures)) {
		fixture := s.Fixtures[name]
		if fixture.Name != name {
			ps.Addf(specfile.Labelled("fixture", name), "must have its key as its name, not %q", fixture.Name)
		}
		ps.Nest(specfile.Labelled("fixture", name), fixture.problems(s.Fixtures))
	}
	var names []string
	placed := map[string]bool{}
	for _, scenario := range s.Scenarios {
		names = append(names, scenario.Name)
		for _, name := range scenario.Fixtures {
			if _, ok := s.Fixtures[name]; ok {
				placed[name] = true
			}
		}
	}
	ps.Unique("scenario", names)
	for _, scenario := range s.Scenarios {
		ps.Nest(specfile.Labelled("scenario", scenario.Name), scenario.problems(s.Fixtures, slices.Sorted(maps.Keys(placed))))
	}
	return ps
}

// Select returns the suite with only the scenarios that match one of only, if
// there is any, and none of except. Each is a pattern, as in path.Match, for a
// name or a tag; one that matches nothing is an error.
func (s Suite) Select(only, except []string) (Suite, error) {
	var errs []error
	for _, pattern := range slices.Concat(only, except) {
		if !slices.ContainsFunc(s.Scenarios, func(c Scenario) bool { return c.matches(pattern) }) {
			errs = append(errs, fmt.Errorf("no scenario or tag of suite %q matches %q. %s", s.Name, pattern, problem.Choices(pattern, s.selectors())))
		}
	}
	if len(errs) > 0 {
		return Suite{}, errors.Join(errs...)
	}
	s.Scenarios = slices.DeleteFunc(slices.Clone(s.Scenarios), func(c Scenario) bool {
		return len(only) > 0 && !slices.ContainsFunc(only, c.matches) || slices.ContainsFunc(except, c.matches)
	})
	if len(s.Scenarios) == 0 {
		return Suite{}, fmt.Errorf("the filters leave no scenario of suite %q. Choose more scenarios, or skip fewer", s.Name)
	}
	return s, nil
}

// selectors lists the names and tags of all scenarios.
func (s Suite) selectors() []string {
	var all []string
	for _, scenario := range s.Scenarios {
		all = append(append(all, scenario.Name), scenario.Tags...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c Scenario) matches(pattern string) bool {
	pattern = cty.NormalizeString(pattern)
	matches := func(name string) bool {
		ok, _ := path.Match(pattern, name) // a broken pattern can still be a name
		return ok || name == pattern
	}
	return matches(c.Name) || slices.ContainsFunc(c.Tags, matches)
}

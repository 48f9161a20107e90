package spec

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
)

var suiteSchema = schema{optional: []string{"description", "targets", "settle", "idle"}, named: []string{"fixture", "scenario"}}

func decodeSuite(b block, name string) Suite {
	s := Suite{
		Name:        name,
		Description: attribute(b, "description", "", asString),
		Targets:     attribute(b, "targets", nil, asStrings),
		Settle:      attribute(b, "settle", 0, asDuration),
		Idle:        attribute(b, "idle", 3*time.Second, asDuration),
	}
	for _, target := range s.Targets {
		if _, ok := b.declared[blockID{"target", target}]; !ok {
			b.refuse("targets", "names no target %q. %s", target, choices(target, b.names("target")))
			break // a field is refused once
		}
	}
	for _, declared := range distinct(b.content, "fixture", maxFixtures, &b.diags) {
		if s.Fixtures == nil {
			s.Fixtures = map[string]Fixture{}
		}
		name := labelOf(declared)
		s.Fixtures[name] = decodeFixture(b.open(labelled("fixture", name), declared, fixtureSchema), name)
	}
	for _, declared := range distinct(b.content, "scenario", maxScenarios, &b.diags) {
		name := labelOf(declared)
		s.Scenarios = append(s.Scenarios, decodeScenario(b.open(labelled("scenario", name), declared, scenarioSchema), name))
	}
	tooMany := s.Fixtures == nil && b.first("fixture") != nil || s.Scenarios == nil && b.first("scenario") != nil
	if !tooMany {
		b.report(s.problems())
	}
	return s
}

// Validate reports every rule that the suite breaks. It fills in no defaults.
func (s Suite) Validate() error {
	ps := s.problems()
	return ps.err("suite", s.Name)
}

func (s Suite) problems() problems {
	var ps problems
	ps.name(s.Name)
	ps.duration("settle", s.Settle)
	ps.duration("idle", s.Idle)
	ps.unique("targets", s.Targets)
	if len(s.Scenarios) == 0 {
		ps.addf("scenario", "is missing. Add a scenario block with a load or a task")
	}
	if !ps.atMost("scenario", len(s.Scenarios), maxScenarios) || !ps.atMost("fixture", len(s.Fixtures), maxFixtures) {
		return ps
	}
	for _, name := range slices.Sorted(maps.Keys(s.Fixtures)) {
		fixture := s.Fixtures[name]
		if fixture.Name != name {
			ps.addf(labelled("fixture", name), "must have its key as its name, not %q", fixture.Name)
		}
		ps.nest(labelled("fixture", name), fixture.problems(s.Fixtures))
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
	ps.unique("scenario", names)
	for _, scenario := range s.Scenarios {
		ps.nest(labelled("scenario", scenario.Name), scenario.problems(s.Fixtures, slices.Sorted(maps.Keys(placed))))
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
			errs = append(errs, fmt.Errorf("no scenario or tag of suite %q matches %q. %s", s.Name, pattern, choices(pattern, s.selectors())))
		}
	}
	if len(errs) > 0 {
		return Suite{}, errors.Join(errs...)
	}
	s.Scenarios = slices.DeleteFunc(slices.Clone(s.Scenarios), func(c Scenario) bool {
		return len(only) > 0 && !slices.ContainsFunc(only, c.matches) || slices.ContainsFunc(except, c.matches)
	})
	if len(s.Scenarios) == 0 {
		return Suite{}, fmt.Errorf("the filters leave no scenario of suite %q", s.Name)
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

// Needs returns the fixtures that a scenario uses in any way, each after those it is made of.
func (s Suite) Needs(c Scenario) []Fixture {
	names := append(slices.Clone(c.Fixtures), c.Reply.Fixture)
	if t := c.Task; t != nil {
		names = append(names, t.Credit, t.Check.SameAs, t.Check.ArchiveOf)
		names = append(names, slices.Sorted(maps.Values(t.Reset.Copy))...)
	}
	var needs []Fixture
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		fixture, ok := s.Fixtures[name]
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		if fixture.Archive != nil {
			add(fixture.Archive.Of)
		}
		needs = append(needs, fixture)
	}
	for _, name := range names {
		add(name)
	}
	return needs
}

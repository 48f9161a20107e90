package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// sweep is the results of one suite, by scenario, limits and target.
type sweep struct {
	suite string
	// scenarios are in the suite's order, limits from small to large, and targets by name.
	scenarios, limits, targets []string
	groups                     map[slot]group
	results                    []analysis.Result
}

type slot struct{ scenario, limits string }

// splitSuites parts the groups of profiles from those of suites. A group whose slot is
// taken has another fingerprint, and so goes to a further sweep of its suite.
func splitSuites(groups []group) (profiles []group, sweeps []*sweep) {
	for _, g := range groups {
		first := g.Results[0]
		if first.Suite == "" {
			profiles = append(profiles, g)
			continue
		}
		at := slot{first.Scenario, first.Limits}
		i := slices.IndexFunc(sweeps, func(s *sweep) bool { return s.suite == first.Suite && s.groups[at].Results == nil })
		if i < 0 {
			i, sweeps = len(sweeps), append(sweeps, &sweep{suite: first.Suite, groups: map[slot]group{}})
		}
		sweeps[i].groups[at], sweeps[i].results = g, append(sweeps[i].results, g.Results...)
	}
	for _, s := range sweeps {
		s.order()
	}
	return profiles, sweeps
}

func (s *sweep) order() {
	s.scenarios = seq.Distinct(s.results, func(res analysis.Result) string { return res.Scenario })
	byName := slices.SortedStableFunc(slices.Values(s.results), func(a, b analysis.Result) int { return cmp.Compare(a.Target, b.Target) })
	s.targets = seq.Distinct(inGivenOrder(byName), targetOf)
	bySize := slices.SortedStableFunc(slices.Values(s.results), func(a, b analysis.Result) int {
		return cmp.Or(cmp.Compare(a.Settings.Limits.CPUs, b.Settings.Limits.CPUs), cmp.Compare(a.Settings.Limits.Memory, b.Settings.Limits.Memory))
	})
	s.limits = seq.Distinct(bySize, func(res analysis.Result) string { return res.Limits })
}

func ran(res analysis.Result) bool { return res.Status != analysis.Skipped }

// variant is one set of limits under which something ran.
type variant struct {
	Name, Size string
	key        string
	// group is any of its groups that ran, for the settings.
	group group
}

func (s *sweep) variants() []variant {
	var variants []variant
	for _, limits := range s.limits {
		for _, scenario := range s.scenarios {
			if g := s.groups[slot{scenario, limits}]; slices.ContainsFunc(g.Results, ran) {
				variants = append(variants, variant{textfmt.Printable(limits), g.limitsPhrase(), limits, g})
				break
			}
		}
	}
	return variants
}

// names gives each target a series that holds throughout the sweep.
func (s *sweep) names(p Pens) map[string]chart.Label {
	names := map[string]chart.Label{}
	for i, target := range s.targets {
		names[target] = chart.Label{Text: textfmt.Printable(target), Pen: p[target], Series: i}
	}
	return names
}

func namesIn(g group, all map[string]chart.Label) []chart.Label {
	return seq.Map(g.Results, func(res analysis.Result) chart.Label { return all[res.Target] })
}

// suiteSection is the part of the page for one sweep, in words that the terminal uses too.
type suiteSection struct {
	answer
	Rounds    string
	Legend    []chart.Label
	Overview  []overview
	Scaling   []chart.Chart
	Variants  *variantsPart
	Omissions []omission
	Remedies  []string
	Instances instanceTable
	Scenarios []scenarioSection
	Fairness  fairness
	Facts     []factList
}

func newSuiteSection(id string, s *sweep, p Pens) suiteSection {
	names, variants := s.names(p), s.variants()
	section := suiteSection{
		answer: answer{
			ID: id, Title: textfmt.Printable(s.suite), Headline: s.standing(), Problems: problemsOf(s.results),
			Measured: []string{textfmt.Listed(s.targets, 4), textfmt.Plural(len(s.scenarios), "scenario")},
		},
		Rounds: roundsNote(s.results), Omissions: s.omissions(), Remedies: Remedies(s.results),
		Scaling: s.scaling(variants, names), Instances: s.instances(variants, names), Fairness: s.fairness(names), Facts: s.facts(variants),
	}
	if len(variants) == 1 && variants[0].Size != "" {
		section.Measured = append(section.Measured, variants[0].Size)
	} else if len(variants) > 1 {
		section.Measured = append(section.Measured, textfmt.Plural(len(variants), "set")+" of limits")
	}
	section.Measured = append(section.Measured, roundsPhrase(s.results))
	section.Legend = seq.Map(s.targets, func(target string) chart.Label { return names[target] })
	for i, scenario := range s.scenarios {
		section.Scenarios = append(section.Scenarios, s.scenario(id, i, scenario, variants, names))
	}
	section.Variants = s.targetVariants()
	section.Overview = overviews(section.Scenarios, variants, section.Legend)
	return section
}

func (s *sweep) facts(variants []variant) []factList {
	var lists []factList
	for _, v := range variants {
		l := factList{Title: cmp.Or(v.Name, "Machine")}
		v.group.addLimits(&l)
		v.group.addHosts(&l)
		lists = append(lists, l)
	}
	targets := factList{Title: "Targets"}
	for _, res := range s.results {
		if res.Measured() {
			targets.add(res.Target, textfmt.JoinNonEmpty(", ", res.Version, string(res.Runtime)))
		}
		addProvenance(&targets, res)
	}
	return withFacts(append(lists, targets.distinct())...)
}

// omission is results of a sweep that have the same reason for a missing or degraded figure.
type omission struct {
	Status                     analysis.Status
	Targets, Scenarios, Limits string
	Reason, Output             string
}

// omissions says each reason as few times as it can: a skipped variant is one line, not one for each scenario and target.
func (s *sweep) omissions() []omission {
	var all []omission
	for _, res := range s.results {
		if res.Status == analysis.OK {
			continue
		}
		messages := seq.Map(res.Reasons, func(reason analysis.Reason) string { return reason.Message })
		all = append(all, omission{
			res.Status, res.Target, res.Scenario, res.Limits,
			textfmt.Printable(strings.Join(messages, "; ")), strings.Join(textfmt.LastLines(res.Output, outputLines), "\n"),
		})
	}
	all = folded(all, func(o *omission) *string { return &o.Scenarios }, s.scenarios, "every scenario")
	all = folded(all, func(o *omission) *string { return &o.Limits }, s.limits, "all limits")
	all = folded(all, func(o *omission) *string { return &o.Targets }, s.targets, "every target")
	gravest := []analysis.Status{analysis.Failed, analysis.Invalid, analysis.Skipped, analysis.Degraded}
	slices.SortStableFunc(all, func(a, b omission) int { return slices.Index(gravest, a.Status) - slices.Index(gravest, b.Status) })
	return all
}

// folded merges the omissions that differ in one field alone, which then lists their values.
func folded(omissions []omission, field func(*omission) *string, possible []string, every string) []omission {
	without := func(o omission) omission {
		*field(&o) = ""
		return o
	}
	return seq.Map(seq.GroupBy(omissions, without), func(same []omission) omission {
		values := seq.Map(same, func(o omission) string { return *field(&o) })
		slices.SortFunc(values, func(a, b string) int { return slices.Index(possible, a) - slices.Index(possible, b) })
		text := textfmt.Printable(strings.Join(values, ", "))
		if len(possible) > 1 && len(values) == len(possible) {
			text = every
		}
		*field(&same[0]) = text
		return same[0]
	})
}

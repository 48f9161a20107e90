package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// fairness is the target-by-check table.
type fairness struct {
	Checks []string
	Rows   []fairnessRow
	// Findings repeats the cells whose rule was broken, so that nobody has to look for them.
	Findings []verdict
	// Relaxed names the rules that the profile waives, broken or not.
	Relaxed string
}

type fairnessRow struct {
	Name  chart.Label
	Cells []verdict
}

type verdict struct {
	ID, Target, Check, Rule, Evidence string
	Outcome                           analysis.Outcome
}

// rules says what each check requires.
var rules = map[spec.Check]string{
	spec.CheckProof:       "Every success carries the origin's proof, length and content.",
	spec.CheckUpload:      "No success comes before the whole body was sent and read.",
	spec.CheckCache:       "Every success reached an origin.",
	spec.CheckRetry:       "No request reached the origins twice.",
	spec.CheckCompression: "No reply was compressed unasked.",
	spec.CheckOriginShare: "Each origin served its share.",
	spec.CheckReuse:       "Upstream connections were reused.",
	spec.CheckKeepAlive:   "Client connections stayed open.",
	spec.CheckProtocol:    "The protocol and TLS parameters are the profile's.",
	spec.CheckSocket:      "The port belongs to the started process alone.",
	spec.CheckLimits:      "The limits in force are the spec's.",
	spec.CheckErrors:      "Failures stay within the budget at every rate that the target was asked to hold.",
	spec.CheckAccessLog:   "Every request was logged.",
}

// scenarioRules says it where an application has no origin, and a closed loop no knee.
var scenarioRules = map[spec.Check]string{
	spec.CheckProof:  "Every success has the expected body, and every run of a task leaves the expected files.",
	spec.CheckErrors: "Errors, refusals and redirects stay within the budget.",
}

func (g group) fairness(section string, names []chart.Label) fairness {
	checks := g.checks()
	table := fairness{Checks: checkTitles(checks), Relaxed: strings.Join(checkTitles(g.settings.Profile.Relax), ", ")}
	for i, res := range g.Results {
		if len(res.Checks) == 0 {
			continue
		}
		r := fairnessRow{Name: names[i]}
		for j, check := range checks {
			v := verdict{
				ID: fmt.Sprintf("%s-check-%d-%d", section, i, j), Target: names[i].Text,
				Check: table.Checks[j], Rule: cmp.Or(textfmt.When(res.Suite != "", scenarioRules[check]), rules[check]), Outcome: analysis.NotChecked,
			}
			if k := slices.IndexFunc(res.Checks, func(c analysis.CheckResult) bool { return c.Check == check }); k >= 0 {
				v.Outcome, v.Evidence = res.Checks[k].Outcome, textfmt.Printable(res.Checks[k].Evidence)
			}
			if v.Outcome == analysis.Broken || v.Outcome == analysis.Relaxed {
				table.Findings = append(table.Findings, v)
			}
			r.Cells = append(r.Cells, v)
		}
		table.Rows = append(table.Rows, r)
	}
	return table
}

// alwaysApply lists the checks that bear on every scenario, so that a pass in one does not speak for another.
var alwaysApply = []spec.Check{spec.CheckProof, spec.CheckSocket, spec.CheckLimits, spec.CheckErrors}

// fairness gives each target its worst outcome of each check, over all scenarios and variants.
func (s *sweep) fairness(section string, all map[string]chart.Label) fairness {
	type key struct {
		target string
		check  spec.Check
	}
	worst, places, made := map[key]analysis.CheckResult{}, map[key]int{}, map[key]int{}
	gravity := []analysis.Outcome{analysis.Passed, analysis.NotChecked, analysis.Relaxed, analysis.Broken}
	for _, res := range s.results {
		for _, c := range res.Checks {
			k := key{res.Target, c.Check}
			if c.Outcome == analysis.NotChecked && !slices.Contains(alwaysApply, c.Check) {
				continue
			}
			if slices.Index(gravity, c.Outcome) > slices.Index(gravity, worst[k].Outcome) {
				c.Evidence = textfmt.JoinNonEmpty(" · ", res.Scenario, res.Limits) + ": " + c.Evidence
				worst[k], places[k] = c, 0
			}
			if made[k]++; c.Outcome == worst[k].Outcome {
				places[k]++
			}
		}
	}
	var merged group
	checks := group{Results: s.results}.checks()
	for _, target := range s.targets {
		res := analysis.Result{Target: target, Suite: s.suite}
		for _, check := range checks {
			if k := (key{target, check}); made[k] > 0 {
				c := worst[k]
				c.Evidence = fmt.Sprintf("In %d of %s, such as %s", places[k], textfmt.Plural(float64(made[k]), "result"), c.Evidence)
				res.Checks = append(res.Checks, c)
			}
		}
		merged.Results = append(merged.Results, res)
	}
	return merged.fairness(section, namesIn(merged, all))
}

// checks lists the checks that any result has, in the order of spec.Checks.
func (g group) checks() []spec.Check {
	all, used := spec.Checks(), map[spec.Check]bool{}
	for _, res := range g.Results {
		for _, c := range res.Checks {
			used[c.Check] = true
			if !slices.Contains(all, c.Check) {
				all = append(all, c.Check)
			}
		}
	}
	return slices.DeleteFunc(all, func(check spec.Check) bool { return !used[check] })
}

func checkTitles(checks []spec.Check) []string {
	titles := make([]string, len(checks))
	for i, check := range checks {
		titles[i] = words(check)
	}
	return titles
}

// Symbol tells outcomes apart without colour.
func (v verdict) Symbol() string {
	switch v.Outcome {
	case analysis.Passed:
		return "✓"
	case analysis.Broken:
		return "✕"
	case analysis.Relaxed:
		return "!"
	case analysis.NotChecked:
	}
	return textfmt.Dash
}

// Said is the outcome in words.
func (v verdict) Said() string {
	if v.Outcome == analysis.Relaxed {
		return "broken, but allowed"
	}
	return words(v.Outcome)
}

// words turns a code, such as keep_alive, into words.
func words[T ~string](code T) string {
	return textfmt.Printable(strings.ReplaceAll(string(code), "_", " "))
}

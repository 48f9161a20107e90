package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	judged "github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// fairness is how each target came out of each check.
type fairness struct {
	Rows []fairnessRow
	// Findings repeats the checks that were broken, so that nobody has to look for them.
	Findings []verdict
	// Relaxed names the checks that the profile relaxes, broken or not.
	Relaxed string
}

type fairnessRow struct {
	Name chart.Label
	// ByOutcome has the gravest outcome first, and leaves out those that no check had.
	ByOutcome [][]verdict
}

type verdict struct {
	Target, Check, Rule, Advice, Evidence string
	Outcome                               analysis.Outcome
}

func (g group) fairness(names []chart.Label) fairness {
	table := fairness{Relaxed: strings.Join(seq.Map(g.settings.Profile.Relax, checkTitle), ", ")}
	gravest := []analysis.Outcome{analysis.Broken, analysis.Relaxed, analysis.Passed, analysis.NotChecked}
	// A check of a later release comes last.
	order := func(c analysis.CheckResult) int { return cmp.Or(check.Named(string(c.Check)).Order, math.MaxInt) }
	for i, res := range g.Results {
		checks := slices.SortedStableFunc(slices.Values(res.Checks), func(a, b analysis.CheckResult) int {
			return cmp.Or(slices.Index(gravest, a.Outcome)-slices.Index(gravest, b.Outcome), cmp.Compare(order(a), order(b)))
		})
		verdicts := seq.Map(checks, func(c analysis.CheckResult) verdict {
			declared := check.Named(string(c.Check))
			return verdict{
				Target: names[i].Text, Check: checkTitle(c.Check), Rule: cmp.Or(textfmt.When(res.Suite != "", declared.SuiteRule), declared.Rule),
				Advice: adviceOf(declared, res), Outcome: c.Outcome, Evidence: textfmt.Printable(c.Evidence),
			}
		})
		if len(verdicts) > 0 {
			table.Rows = append(table.Rows, fairnessRow{names[i], seq.GroupBy(verdicts, func(v verdict) analysis.Outcome { return v.Outcome })})
			table.Findings = append(table.Findings, seq.Filter(verdicts, func(v verdict) bool { return v.Outcome == analysis.Broken || v.Outcome == analysis.Relaxed })...)
		}
	}
	return table
}

// fairness gives each target its worst outcome of each check, over all scenarios and variants.
func (s *sweep) fairness(all map[string]chart.Label) fairness {
	var merged group
	for _, target := range s.targets {
		var checks []analysis.CheckResult
		for _, res := range seq.Filter(s.results, func(res analysis.Result) bool { return res.Target == target }) {
			for _, c := range res.Checks {
				c.Evidence = textfmt.JoinNonEmpty(" · ", res.Scenario, res.Limits) + ": " + c.Evidence
				checks = append(checks, c)
			}
		}
		byCheck := seq.GroupBy(checks, func(c analysis.CheckResult) spec.Check { return c.Check })
		merged.Results = append(merged.Results, analysis.Result{Target: target, Suite: s.suite, Checks: seq.Map(byCheck, worstOverScenarios)})
	}
	return merged.fairness(namesIn(merged, all))
}

func worstOverScenarios(same []analysis.CheckResult) analysis.CheckResult {
	// A check that applies to tasks too bears on every scenario, so a pass in one does not speak for another.
	made := seq.Filter(same, func(c analysis.CheckResult) bool { return c.Outcome != analysis.NotChecked })
	if len(made) > 0 && !check.Named(string(same[0].Check)).Tasks {
		same = made
	}
	worst, times := judged.WorstCheck(same)
	worst.Evidence = fmt.Sprintf("in %d of %s, such as %s", times, textfmt.Plural(len(same), "result"), worst.Evidence)
	return worst
}

func checkTitle(name spec.Check) string { return words(check.Named(string(name)).Title) }

// Symbol tells outcomes apart without colour.
func (v verdict) Symbol() string {
	symbols := map[analysis.Outcome]string{analysis.Passed: "✓", analysis.Broken: "✕", analysis.Relaxed: "!"}
	return cmp.Or(symbols[v.Outcome], textfmt.Dash)
}

// Said is the outcome in words.
func (v verdict) Said() string {
	return cmp.Or(map[analysis.Outcome]string{analysis.Broken: "broken", analysis.Relaxed: "broken, but relaxed"}[v.Outcome], words(v.Outcome))
}

package page

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	judged "github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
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
	ID, Target, Check, Rule, Advice, Evidence string
	Outcome                                   analysis.Outcome
}

func (g group) fairness(section string, names []chart.Label) fairness {
	checks := g.checks()
	table := fairness{Checks: seq.Map(checks, checkTitle), Relaxed: strings.Join(seq.Map(g.settings.Profile.Relax, checkTitle), ", ")}
	for i, res := range g.Results {
		if len(res.Checks) == 0 {
			continue
		}
		r := fairnessRow{Name: names[i]}
		for j, name := range checks {
			declared := check.Named(string(name))
			v := verdict{
				ID: fmt.Sprintf("%s-check-%d-%d", section, i, j), Target: names[i].Text,
				Check: table.Checks[j], Rule: cmp.Or(textfmt.When(res.Suite != "", declared.SuiteRule), declared.Rule),
				Advice: adviceOf(declared, res), Outcome: analysis.NotChecked,
			}
			if k := slices.IndexFunc(res.Checks, func(c analysis.CheckResult) bool { return c.Check == name }); k >= 0 {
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

// fairness gives each target its worst outcome of each check, over all scenarios and variants.
func (s *sweep) fairness(section string, all map[string]chart.Label) fairness {
	var merged group
	for _, target := range s.targets {
		var made []analysis.CheckResult
		for _, res := range seq.Filter(s.results, func(res analysis.Result) bool { return res.Target == target }) {
			for _, c := range res.Checks {
				// A check that applies to tasks too bears on every scenario, so a pass in one does not speak for another.
				if c.Outcome != analysis.NotChecked || check.Named(string(c.Check)).Tasks {
					c.Evidence = textfmt.JoinNonEmpty(" · ", res.Scenario, res.Limits) + ": " + c.Evidence
					made = append(made, c)
				}
			}
		}
		res := analysis.Result{Target: target, Suite: s.suite}
		for _, same := range seq.GroupBy(made, func(c analysis.CheckResult) spec.Check { return c.Check }) {
			worst, times := judged.WorstCheck(same)
			worst.Evidence = fmt.Sprintf("In %d of %s, such as %s", times, textfmt.Plural(len(same), "result"), worst.Evidence)
			res.Checks = append(res.Checks, worst)
		}
		merged.Results = append(merged.Results, res)
	}
	return merged.fairness(section, namesIn(merged, all))
}

// checks lists the checks that any result has: those that are declared, in order, and then any of a later release.
func (g group) checks() []spec.Check {
	made := slices.Concat(seq.Map(g.Results, func(res analysis.Result) []analysis.CheckResult { return res.Checks })...)
	used := seq.Distinct(made, func(c analysis.CheckResult) spec.Check { return c.Check })
	order := func(name spec.Check) int { return cmp.Or(check.Named(string(name)).Order, math.MaxInt) }
	return slices.SortedStableFunc(slices.Values(used), func(a, b spec.Check) int { return cmp.Compare(order(a), order(b)) })
}

func checkTitle(name spec.Check) string { return words(check.Named(string(name)).Title) }

// Symbol tells outcomes apart without colour.
func (v verdict) Symbol() string {
	symbols := map[analysis.Outcome]string{analysis.Passed: "✓", analysis.Broken: "✕", analysis.Relaxed: "!"}
	return cmp.Or(symbols[v.Outcome], textfmt.Dash)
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

// ending says what ended a target's sustained range.
type ending struct {
	Name                           chart.Label
	Bottleneck, Evidence, Readings string
}

func (g group) endings(names []chart.Label) []ending {
	var endings []ending
	for i, res := range g.Results {
		if !res.Measured() || res.Bottleneck == nil || res.BottleneckEvidence == "" {
			continue
		}
		var knee, hold, steal string
		if res.KneeRPS != nil && !g.steady() {
			knee = "knee at " + textfmt.PerSecond(*res.KneeRPS) + " offered"
		}
		if res.Hold != nil {
			hold = holdOutcome(*res.Hold)
		}
		if res.Steal != nil {
			steal = textfmt.Percent(math.Round(*res.Steal*1000)/1000) + " steal"
		}
		endings = append(endings, ending{names[i], words(*res.Bottleneck), textfmt.Printable(res.BottleneckEvidence), textfmt.JoinNonEmpty(" · ", knee, hold, steal)})
	}
	return endings
}

// tally is what became of a target's requests.
type tally struct {
	Name                             chart.Label
	Scheduled, OK, Share, Reconnects string
	Failures, Breaches, Statuses     []count
}

type count struct {
	Label, Count string
}

func (g group) tallies(names []chart.Label) []tally {
	var tallies []tally
	for i, res := range g.Results {
		c := res.Counts
		if c.Scheduled <= 0 {
			continue
		}
		tallies = append(tallies, tally{
			Name: names[i], Scheduled: humanize.Comma(c.Scheduled), OK: humanize.Comma(c.OK),
			Share: textfmt.ShareOf(c.OK, c.Scheduled), Reconnects: humanize.Comma(c.Reconnects),
			Failures: counts(c.Failed, words), Breaches: counts(c.Breaches, words),
			Statuses: append(counts(c.Statuses, strconv.Itoa), counts(c.GRPCStatuses, catalog.CallStatus)...),
		})
	}
	return tallies
}

func counts[K ~int | ~string](byKey map[K]int64, label func(K) string) []count {
	var list []count
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if byKey[key] > 0 {
			list = append(list, count{label(key), humanize.Comma(byKey[key])})
		}
	}
	return list
}

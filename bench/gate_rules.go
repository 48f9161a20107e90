package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Rules returns the benchmark's rules joined with the gate's own, as a gate that takes any run.
func (g Gate) Rules() Gate {
	of := g.Benchmark.Gate
	metric := func(name string) analysis.Metric { return analysis.Metric(name) }
	thresholds := seq.Map(of.Thresholds, func(t spec.Threshold) analysis.Threshold {
		return analysis.Threshold{Target: t.Target, Profile: t.Profile, Scenario: t.Scenario, Limits: t.Limits, Metric: metric(t.Metric), Min: t.Min, Max: t.Max}
	})
	return Gate{Baseline: cmp.Or(g.Baseline, of.Baseline), History: cmp.Or(g.History, of.History), Gate: analysis.Gate{
		Require:         union(of.Require, g.Require),
		Thresholds:      slices.Concat(thresholds, g.Thresholds),
		MaxRegression:   cmp.Or(g.MaxRegression, of.MaxRegression),
		Metrics:         union(seq.Map(of.Metrics, metric), g.Metrics),
		Controls:        union(of.Controls, g.Controls),
		RequireEvidence: of.RequireEvidence || g.RequireEvidence,
	}}
}

func union[T comparable](a, b []T) []T {
	return seq.Distinct(slices.Concat(a, b), func(item T) T { return item })
}

// Foresee returns every rule of the gate that no report of these runs can meet, whatever they measure. It reads nothing.
func (g Gate) Foresee(runs ...Options) error {
	rules := g.Rules().Gate
	if err := compare.ValidateGate(rules); err != nil {
		return err
	}
	var results []analysis.Result
	var baselines []string
	for _, run := range runs {
		o, err := run.unwrapped().withDefaults()
		if err != nil {
			return err
		}
		results, baselines = append(results, o.expectedResults()...), append(baselines, o.baselineNames()...)
	}
	return errors.Join(g.checkCoverage(results), compare.Foresee(rules, results, baselines))
}

// Warnings says which of the gate's rules are likely to be of no use with these valid runs.
func (g Gate) Warnings(runs ...Options) (warnings []string) {
	g = g.Rules()
	var results []analysis.Result
	hasPast := g.Baseline+g.History != ""
	for _, run := range runs {
		if o, err := run.unwrapped().withDefaults(); err == nil {
			results, hasPast = append(results, o.expectedResults()...), hasPast || len(o.Baselines)+len(o.BaselineRefs) > 0 || o.History != ""
		}
	}
	if !hasPast && (g.MaxRegression != 0 || len(g.Metrics) > 0) {
		warnings = append(warnings, "the gate limits regressions, and has nothing to judge them against: give it a history or a baseline, or pair the targets with baselines")
	}
	return append(warnings, compare.Unreachable(g.Gate, results)...)
}

// checkCoverage refuses results that lack any of the benchmark's, since its gate would pass what was never measured.
func (g Gate) checkCoverage(results []analysis.Result) error {
	b := g.Benchmark
	has := map[analysis.Subject]bool{}
	for _, r := range results {
		for _, target := range []string{r.Target, r.VariantOf} {
			has[analysis.Subject{Target: target, Profile: r.Profile, Suite: r.Suite, Scenario: r.Scenario, Limits: r.Limits}] = true
		}
	}
	workloads := slices.Concat(
		seq.Map(b.Profiles, func(p spec.Profile) analysis.Subject { return analysis.Subject{Profile: p.Name} }),
		seq.Map(b.Suite.Scenarios, func(c spec.Scenario) analysis.Subject { return analysis.Subject{Suite: b.Suite.Name, Scenario: c.Name} }))
	if len(b.Limits) == 0 {
		b.Limits = []spec.Limits{{Name: spec.DefaultLimits}}
	}
	var lacking []analysis.Subject
	for _, want := range workloads {
		for _, t := range b.Targets {
			for _, limits := range b.Limits {
				want.Target, want.Limits = t.Name, ""
				anyLimits := has[want] // as a URL has
				want.Limits = limits.Name
				if !anyLimits && !has[want] {
					lacking = append(lacking, want)
				}
			}
		}
	}
	if lacking == nil {
		return nil
	}
	return fmt.Errorf("this is not a run of benchmark %q: it lacks %s, such as that of %s. Run the whole benchmark, or judge this run without it", b.Name, phrase.Count(len(lacking), "result"), lacking[0])
}

package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ValidateBenchmark returns every reason for which a benchmark could not run on any fleet, or could never pass its gate.
func ValidateBenchmark(b spec.Benchmark) error {
	if len(b.Fleet.Hosts) == 0 {
		b.Fleet.Sizes = nil // its machines are yet to be made
	}
	return Options{Benchmark: b, Dir: "."}.Validate()
}

// resolveBenchmark is resolve for options that have a benchmark.
func (o Options) resolveBenchmark() (Options, error) {
	b := o.Benchmark
	if !isZero(Options{
		Targets: o.Targets, Profile: o.Profile, Profiles: o.Profiles, Suite: o.Suite, Limits: o.Limits, Rounds: o.Rounds, NoPairs: o.NoPairs, Baselines: o.Baselines,
		BaselineRefs: o.BaselineRefs, History: o.History, MinEffect: o.MinEffect, MaxTime: o.MaxTime, CPUProfile: o.CPUProfile, BisectTime: o.BisectTime,
	}) {
		return o, fmt.Errorf("benchmark %q says what is measured and how: change the fields of Options.Benchmark, and not those beside it", b.Name)
	}
	fleet, err := fleetOf(b, o.Fleet)
	if err == nil {
		o, err = Options{
			Targets: b.Targets, Profiles: b.Profiles, Suite: b.Suite, Limits: b.Limits, Rounds: b.Rounds, NoPairs: b.NoPairs, Baselines: b.Baselines,
			BaselineRefs: b.BaselineRefs, History: b.History, MinEffect: b.MinEffect, MaxTime: b.MaxTime, CPUProfile: b.CPUProfile, BisectTime: b.BisectTime,
			Fleet: fleet, Keys: o.Keys, Dir: o.Dir, Prune: o.Prune, Agent: o.Agent, Progress: o.Progress,
		}.resolve()
	}
	rules := Gate{Benchmark: b}.Rules().Gate
	if err == nil {
		err = compare.ValidateGate(rules)
	}
	if err == nil {
		err = compare.Foresee(rules, o.expectedResults(), o.baselineNames())
	}
	if err != nil {
		return o, fmt.Errorf("benchmark %q: %w", b.Name, err)
	}
	return o, nil
}

// fleetOf returns the fleet that a benchmark runs on. One that is given must be the one that it names, with the way in or the machines added.
func fleetOf(b spec.Benchmark, given spec.Fleet) (spec.Fleet, error) {
	named := b.Fleet
	if isZero(given) {
		return named, nil
	} else if isZero(named) {
		return given, nil
	}
	machines := func(f spec.Fleet) []string {
		return slices.Sorted(slices.Values(seq.Map(f.Hosts, func(h spec.Host) string { return fmt.Sprint(h.Role, " ", h.Address, " ", h.LoadAddress) })))
	}
	var why string
	switch made := len(named.Hosts) == 0 && len(named.Sizes) > 0; {
	case len(given.Hosts) == 0 && (made || len(named.Hosts) > 0):
		why = "is this machine"
	case !made && !slices.Equal(machines(named), machines(given)):
		why = "has other hosts"
	case len(named.Sizes) > 0 && !maps.Equal(named.Sizes, given.Sizes):
		why = "has other sizes"
	case named.Runtime != "" && named.Runtime != cmp.Or(given.Runtime, spec.ProcessRuntime):
		why = "has another runtime"
	case named.Tune && !given.Tune, named.NoPull && !given.NoPull:
		why = "lacks its tune or no_pull"
	default:
		return given, nil
	}
	return given, fmt.Errorf("it names the fleet %q, and the one that it was given %s. Give it the fleet that it names, or change the fleet in its spec", named.Name, why)
}

// Rules returns a gate without a benchmark that judges alike.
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
	var results []analysis.Result
	var baselines []string
	for _, run := range runs {
		o, err := run.resolve()
		if err != nil {
			return err
		}
		results, baselines = append(results, o.expectedResults()...), append(baselines, o.baselineNames()...)
	}
	rules := g.Rules().Gate
	if err := compare.ValidateGate(rules); err != nil {
		return err
	}
	return compare.Foresee(rules, results, baselines)
}

// Unjudged says why the gate's limit on regressions would judge nothing in these runs, or returns "".
func (g Gate) Unjudged(runs ...Options) string {
	g = g.Rules()
	paired := func(o Options) bool {
		o, err := o.resolve()
		return err != nil || len(o.Baselines)+len(o.BaselineRefs) > 0 || o.History != ""
	}
	if g.MaxRegression == 0 && len(g.Metrics) == 0 || g.Baseline+g.History != "" || slices.ContainsFunc(runs, paired) {
		return ""
	}
	return "the gate limits regressions, and has nothing to judge them against: give it a history or a baseline, or pair the targets with baselines"
}

func (o Options) baselineNames() []string {
	return slices.Sorted(slices.Values(seq.Map(slices.Collect(maps.Values(o.Baselines)), func(t spec.Target) string { return t.Name })))
}

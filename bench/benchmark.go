package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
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
	chosen, err := fleetOf(b, o.Fleet)
	if err == nil {
		o = o.unwrapped()
		o.Fleet = chosen
		o, err = o.resolve()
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

// unwrapped returns the options with what they measure in Targets, Profiles and the fields that follow, and not in Benchmark or Profile.
func (o Options) unwrapped() Options {
	if b := o.Benchmark; !isZero(b) {
		return Options{
			Targets: b.Targets, Profiles: b.Profiles, Suite: b.Suite, Limits: b.Limits, Rounds: b.Rounds, NoPairs: b.NoPairs, Baselines: b.Baselines,
			BaselineRefs: b.BaselineRefs, History: b.History, MinEffect: b.MinEffect, MaxTime: b.MaxTime, CPUProfile: b.CPUProfile, BisectTime: b.BisectTime,
			Fleet: o.Fleet, Keys: o.Keys, Dir: o.Dir, Prune: o.Prune, Agent: o.Agent, Progress: o.Progress,
		}
	}
	if !isZero(o.Profile) {
		o.Profile, o.Profiles = spec.Profile{}, append([]spec.Profile{o.Profile}, o.Profiles...)
	}
	return o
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
		return slices.Sorted(slices.Values(seq.Map(f.Hosts, func(h spec.Host) string {
			return fmt.Sprint(h.Role, " ", fleet.ComparableAddress(h), " ", h.LoadAddress)
		})))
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

func (o Options) baselineNames() []string {
	return slices.Sorted(slices.Values(seq.Map(slices.Collect(maps.Values(o.Baselines)), func(t spec.Target) string { return t.Name })))
}

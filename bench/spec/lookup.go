package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// Profile returns the profile of that name, or an error that suggests one.
func (s *Spec) Profile(name string) (Profile, error) {
	return lookupVariant("profile", name, s.Profiles, s.ProfileVariants)
}

// Limit returns the limits of that name, or an error that suggests some.
func (s *Spec) Limit(name string) (Limits, error) { return lookup("limits", name, s.Limits) }

// Target returns the target of that name, or an error that suggests one.
func (s *Spec) Target(name string) (Target, error) {
	return lookupVariant("target", name, s.Targets, s.TargetVariants)
}

// Suite returns the suite of that name, or an error that suggests one.
func (s *Spec) Suite(name string) (Suite, error) { return lookup("suite", name, s.Suites) }

// Fleet returns the fleet of that name, or an error that suggests one.
func (s *Spec) Fleet(name string) (Fleet, error) { return lookup("fleet", name, s.Fleets) }

// Benchmark returns the benchmark of that name, or an error that suggests one.
func (s *Spec) Benchmark(name string) (Benchmark, error) {
	if len(s.Benchmarks) == 0 {
		return Benchmark{}, fmt.Errorf("unknown benchmark %q. None is built in, so also give the spec that declares it", name)
	}
	return lookup("benchmark", name, s.Benchmarks)
}

// TargetsNamed returns targets in order. The name of a block with for_each stands for all its variants.
func (s *Spec) TargetsNamed(names ...string) ([]Target, error) {
	return lookupAll(withVariants(names, s.TargetVariants), s.Target)
}

// ProfilesNamed is TargetsNamed for profiles.
func (s *Spec) ProfilesNamed(names ...string) ([]Profile, error) {
	return lookupAll(withVariants(names, s.ProfileVariants), s.Profile)
}

// withVariants replaces the name of each block with for_each by those of its variants.
func withVariants(names []string, variants map[string][]string) (all []string) {
	for _, name := range names {
		if made, found := variants[cty.NormalizeString(name)]; found {
			all = append(all, made...)
		} else {
			all = append(all, name)
		}
	}
	return all
}

func lookup[T any](kind, name string, blocks map[string]T) (T, error) {
	return lookupVariant(kind, name, blocks, nil)
}

func lookupVariant[T any](kind, name string, blocks map[string]T, variants map[string][]string) (T, error) {
	value, ok := blocks[cty.NormalizeString(name)]
	switch made := variants[cty.NormalizeString(name)]; {
	case ok:
		return value, nil
	case made != nil:
		return value, fmt.Errorf("%s %q has for_each, so it stands for several variants, and only one %[1]s fits here. Name one of %[3]s", kind, name, phrase.List(made))
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(blocks)), maps.Keys(variants))
	slices.Sort(known)
	return value, fmt.Errorf("unknown %s %q. %s", kind, name, problem.Choices(name, known))
}

func lookupAll[T any](names []string, find func(string) (T, error)) (values []T, errs error) {
	for _, name := range names {
		value, err := find(name)
		values, errs = append(values, value), errors.Join(errs, err)
	}
	return values, errs
}

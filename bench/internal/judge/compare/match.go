package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// match is how well one result stands for another of an earlier run.
type match int

const (
	unrelated  match = iota
	sameTarget       // under another profile or other limits
	sameNames        // whose settings have changed
	sameSettings
	sameInAll
)

// matchOf takes a result of the wanted target.
func matchOf(old analysis.Result, want analysis.Subject, fingerprint string) match {
	switch named, set := old.Subject() == want, old.Fingerprint == fingerprint; {
	case old.Scenario != want.Scenario:
		return unrelated
	case named && set:
		return sameInAll
	case set:
		return sameSettings
	case named:
		return sameNames
	}
	return sameTarget
}

// closest returns the index of the result that best stands for r, if that were of the given target.
// Where a report gathers runs of several machines, it prefers a like one.
func closest(r analysis.Report, target string, to analysis.Result) (index int, best match) {
	want := to.Subject()
	want.Target = target
	for i := range r.Results {
		if r.Results[i].Target != target {
			continue
		}
		l := matchOf(r.Results[i], want, to.Fingerprint)
		if l > best || l == best && l >= sameSettings && onLikeMachine(&to, &r.Results[i]) && !onLikeMachine(&to, &r.Results[index]) {
			index, best = i, l
		}
	}
	return index, best
}

// differing names what gives two results different fingerprints.
func differing(old, now analysis.Result) string {
	return cmp.Or(phrase.List(seq.Map(analysis.Differences(old.Settings, now.Settings), analysis.Difference.String)), "the request's header values or body")
}

// CPUModels names the model of CPU that each role ran on. It lacks a role whose model is not known.
type CPUModels map[spec.Role]string

// CPUModelsOf returns the models of a rig.
func CPUModelsOf(rig result.Rig) CPUModels {
	names := map[spec.Role][]string{}
	for _, host := range rig.Hosts {
		role := spec.Role(host.Role)
		names[role] = append(names[role], host.Machine.CPUModel)
	}
	models := CPUModels{}
	for role, names := range names {
		if !slices.Contains(names, "") {
			models[role] = strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and ")
		}
	}
	return models
}

// Like takes an unknown model to be like any other.
func (m CPUModels) Like(other CPUModels) bool {
	for role, model := range m {
		if theirs, known := other[role]; known && theirs != model {
			return false
		}
	}
	return true
}

// String names the roles only if their models differ.
func (m CPUModels) String() string {
	if models := slices.Compact(slices.Sorted(maps.Values(m))); len(models) == 1 {
		return models[0]
	}
	var parts []string
	for _, role := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, string(role)+" on "+m[role])
	}
	return strings.Join(parts, ", ")
}

// onLikeMachine reports whether each role ran on the same model of CPU for both results, which a fingerprint does not cover.
func onLikeMachine(a, b *analysis.Result) bool {
	return CPUModelsOf(a.Settings.Rig).Like(CPUModelsOf(b.Settings.Rig))
}

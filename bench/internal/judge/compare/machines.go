package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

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

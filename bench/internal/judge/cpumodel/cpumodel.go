// Package cpumodel tells whether two runs had like machines. It imports result and spec.
package cpumodel

import (
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Models names the model of CPU that each role ran on. It lacks a role whose model is not known.
type Models map[spec.Role]string

// Of returns the models of a rig.
func Of(rig result.Rig) Models {
	names := map[spec.Role][]string{}
	for _, host := range rig.Hosts {
		role := spec.Role(host.Role)
		names[role] = append(names[role], host.Machine.CPUModel)
	}
	models := Models{}
	for role, names := range names {
		if !slices.Contains(names, "") {
			models[role] = strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and ")
		}
	}
	return models
}

// Like takes an unknown model to be like any other.
func (m Models) Like(other Models) bool {
	for role, model := range m {
		if theirs, known := other[role]; known && theirs != model {
			return false
		}
	}
	return true
}

// String names the roles only if their models differ.
func (m Models) String() string {
	if models := slices.Compact(slices.Sorted(maps.Values(m))); len(models) == 1 {
		return models[0]
	}
	var parts []string
	for _, role := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, string(role)+" on "+m[role])
	}
	return strings.Join(parts, ", ")
}

// Alike reports whether each role ran on the same model of CPU in both rigs,
// which a fingerprint does not cover. An unknown model is like any other.
func Alike(a, b result.Rig) bool { return Of(a).Like(Of(b)) }

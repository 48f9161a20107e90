package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
)

// versusModel is a bench_versus. Before apply, any part of it may be unknown.
type versusModel struct {
	measuringModel
	reportPaths
	Targets     types.List    `tfsdk:"targets"`
	Refs        types.List    `tfsdk:"refs"`
	Finding     types.String  `tfsdk:"finding"`
	Change      types.Float64 `tfsdk:"change"`
	Low         types.Float64 `tfsdk:"low"`
	High        types.Float64 `tfsdk:"high"`
	Description types.String  `tfsdk:"description"`
	Pair        types.Object  `tfsdk:"pair"`
}

// options checks each argument that is known, and at apply returns true if
// all are valid. Dir, Keys and Agent are for the caller to set.
func (m versusModel) options(diags *diag.Diagnostics) (bench.VersusOptions, bool) {
	common, commonOK := m.common(diags)
	targets, targetsOK := decodeTargets(m.Targets, diags)
	refs, refsOK := m.refs(diags)
	twoSides := m.hasTwoSides(diags)
	// The schema reports a missing profile.
	if m.Profile.IsNull() || !commonOK || !targetsOK || !refsOK || !twoSides {
		return bench.VersusOptions{}, false
	}
	options := bench.VersusOptions{
		Targets: targets, Refs: refs, Profile: common.Profile, Limits: onlyLimits(common),
		MinEffect: common.MinEffect, MaxTime: common.MaxTime, CPUProfile: common.CPUProfile, Fleet: common.Fleet, Dir: common.Dir,
	}
	if err := options.Validate(); err != nil {
		diags.AddError("Invalid comparison", err.Error())
		return bench.VersusOptions{}, false
	}
	return options, true
}

// hasTwoSides needs only the number of targets, which is often known when they are not. The schema reports none, or more than two.
func (m versusModel) hasTwoSides(diags *diag.Diagnostics) bool {
	var mistake string
	switch targets := len(m.Targets.Elements()); {
	case targets == 1 && m.Refs.IsNull():
		mistake = "There is one target and no refs."
	case targets == 2 && len(m.Refs.Elements()) > 0:
		mistake = "There are two targets, and refs too."
	default:
		return targets == 1 || targets == 2
	}
	diags.AddAttributeError(path.Root("targets"), "Invalid comparison", mistake+" Give two targets, or one target with refs.")
	return false
}

// refs leaves it to the schema to report an empty list, or one of more than two.
func (m versusModel) refs(diags *diag.Diagnostics) ([]string, bool) {
	all := m.Refs.IsNull() || len(m.Refs.Elements()) == 1 || len(m.Refs.Elements()) == 2
	var refs []string
	for i, element := range m.Refs.Elements() {
		ref, ok := decodeRef(path.Root("refs").AtListIndex(i), element, diags)
		refs, all = append(refs, ref), all && ok
	}
	return refs, all
}

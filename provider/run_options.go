package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// runModel is a bench_run. Before apply, any part of it may be unknown.
type runModel struct {
	Fleet     types.String `tfsdk:"fleet"`
	Targets   types.List   `tfsdk:"targets"`
	Profile   types.Object `tfsdk:"profile"`
	Suite     types.Object `tfsdk:"suite"`
	Scenarios types.List   `tfsdk:"scenarios"`
	Skip      types.List   `tfsdk:"skip"`
	TaskRuns  types.Int32  `tfsdk:"task_runs"`
	Prune     types.Bool   `tfsdk:"prune"`
	Limits    types.Object `tfsdk:"limits"`
	Rounds    types.Int32  `tfsdk:"rounds"`
	Triggers  types.Map    `tfsdk:"triggers"`
	Dir       types.String `tfsdk:"dir"`
	Results   types.Map    `tfsdk:"results"`
}

// options checks each argument that is known, and returns true if all are
// known and valid. Dir, Keys and Agent are for the caller to set.
func (m runModel) options(diags *diag.Diagnostics) (bench.Options, bool) {
	targets, targetsOK := m.targets(diags)
	profile, profileOK := m.profile(diags)
	suite, suiteOK := m.suite(diags)
	limits, limitsOK := m.limits(diags)
	fleet, fleetOK := m.fleet(diags)
	// The schema reports a run with both workloads, or with neither.
	if m.Profile.IsNull() == m.Suite.IsNull() || !targetsOK || !profileOK || !suiteOK || !limitsOK || !fleetOK {
		return bench.Options{}, false
	}

	options := bench.Options{
		Targets: targets,
		Profile: profile,
		Suite:   suite,
		Prune:   m.Prune.ValueBool(),
		Limits:  limits,
		Fleet:   fleet,
		Rounds:  int(m.Rounds.ValueInt32()),
		Dir:     defaultResultsDir, // a stand-in, since a run has no folder before it starts
	}
	if err := options.Validate(); err != nil {
		diags.AddError("Invalid run", err.Error())
		return bench.Options{}, false
	}
	return options, !m.Rounds.IsUnknown()
}

func (m runModel) targets(diags *diag.Diagnostics) ([]spec.Target, bool) {
	at := path.Root("targets")
	all := len(m.Targets.Elements()) > 0
	var targets []spec.Target
	for i, element := range m.Targets.Elements() {
		target, ok := decodeValid(convert.Target, at.AtListIndex(i), element, diags)
		targets, all = append(targets, target), all && ok
	}

	names, _ := m.targetNames()
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			diags.AddAttributeError(at, "Duplicate target", fmt.Sprintf("Results are keyed by name, and %q is given twice.", name))
			all = false
		}
		seen[name] = true
	}
	return targets, all
}

// targetNames returns the names that are known, and whether all are.
func (m runModel) targetNames() (names []string, all bool) {
	for _, element := range m.Targets.Elements() {
		name, ok := element.(types.Object).Attributes()["name"].(types.String)
		if ok && !name.IsUnknown() && !name.IsNull() {
			names = append(names, name.ValueString())
		}
	}
	return names, !m.Targets.IsUnknown() && len(names) == len(m.Targets.Elements())
}

func (m runModel) profile(diags *diag.Diagnostics) (spec.Profile, bool) {
	if m.Profile.IsNull() {
		return spec.Profile{}, true
	}
	return decodeValid(convert.Profile, path.Root("profile"), m.Profile, diags)
}

// suite returns the suite as the filters and task_runs leave it.
func (m runModel) suite(diags *diag.Diagnostics) (spec.Suite, bool) {
	if m.Suite.IsNull() {
		return spec.Suite{}, true
	}
	suite, suiteOK := decodeValid(convert.Suite, path.Root("suite"), m.Suite, diags)
	only, onlyOK := optionalStrings(path.Root("scenarios"), m.Scenarios, diags)
	except, exceptOK := optionalStrings(path.Root("skip"), m.Skip, diags)
	if !suiteOK || !onlyOK || !exceptOK || m.TaskRuns.IsUnknown() {
		return spec.Suite{}, false
	}
	suite, err := suite.Select(only, except)
	if err != nil {
		diags.AddError("Invalid choice of scenarios", err.Error())
	}
	for _, scenario := range suite.Scenarios {
		if scenario.Task != nil && m.TaskRuns.ValueInt32() > 0 {
			scenario.Task.Runs = int(m.TaskRuns.ValueInt32())
		}
	}
	return suite, err == nil
}

// optionalStrings takes null for an empty list.
func optionalStrings(at path.Path, list types.List, diags *diag.Diagnostics) ([]string, bool) {
	if list.IsNull() {
		return nil, true
	}
	return convert.ListOf(convert.String).Decode(at, list, diags)
}

// limits returns none for null, which leaves the default to package bench.
func (m runModel) limits(diags *diag.Diagnostics) ([]spec.Limits, bool) {
	if m.Limits.IsNull() {
		return nil, true
	}
	limits, ok := decodeValid(convert.Limits, path.Root("limits"), m.Limits, diags)
	return []spec.Limits{limits}, ok
}

func (m runModel) fleet(diags *diag.Diagnostics) (spec.Fleet, bool) {
	if m.Fleet.IsNull() || m.Fleet.IsUnknown() {
		return thisMachine(), m.Fleet.IsNull()
	}
	fleet, err := parseHandle(m.Fleet.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root("fleet"), "Invalid fleet", err.Error())
	}
	return fleet, err == nil
}

// decodeValid converts a value and, once all of it is known, applies the rules of its type.
// Terraform spells out every value, so a zero here is refused and gets no default.
func decodeValid[T interface{ Validate() error }](codec convert.Codec[T], at path.Path, value attr.Value, diags *diag.Diagnostics) (T, bool) {
	decoded, ok := codec.Decode(at, value, diags)
	if !ok {
		return decoded, false
	}
	err := decoded.Validate()
	if err != nil {
		diags.AddAttributeError(at, "Invalid "+at.String(), err.Error())
	}
	return decoded, err == nil
}

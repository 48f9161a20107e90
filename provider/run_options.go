package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// runModel is a bench_run. Before apply, any part of it may be unknown.
type runModel struct {
	measuringModel
	Benchmark    types.Object `tfsdk:"benchmark"`
	Targets      types.List   `tfsdk:"targets"`
	Suite        types.Object `tfsdk:"suite"`
	Scenarios    types.List   `tfsdk:"scenarios"`
	Skip         types.List   `tfsdk:"skip"`
	TaskRuns     types.Int32  `tfsdk:"task_runs"`
	Prune        types.Bool   `tfsdk:"prune"`
	Rounds       types.Int32  `tfsdk:"rounds"`
	NoPairs      types.Bool   `tfsdk:"no_pairs"`
	Baselines    types.Map    `tfsdk:"baselines"`
	BaselineRefs types.Map    `tfsdk:"baseline_refs"`
	History      types.String `tfsdk:"history"`
	BisectTime   types.String `tfsdk:"bisect_time"`
	Bisections   types.List   `tfsdk:"bisections"`
	Results      types.Map    `tfsdk:"results"`
	Pairs        types.List   `tfsdk:"pairs"`
}

// options checks each argument that is known, and at apply returns true if
// all are valid. Dir, Keys and Agent are for the caller to set.
func (m runModel) options(diags *diag.Diagnostics) (bench.Options, bool) {
	if !m.Benchmark.IsNull() {
		return m.benchmarkOptions(diags)
	}
	options, commonOK := m.common(diags)
	targets, targetsOK := decodeTargets(m.Targets, diags)
	bisectTime, bisectTimeOK := decodeTime("bisect_time", m.BisectTime, diags)
	distinct := m.distinctTargets(diags)
	suite, suiteOK := m.suite(diags)
	baselines, baselinesOK := m.baselines(diags)
	refs, refsOK := m.baselineRefs(diags)
	// The schema reports a run with both workloads, or with neither.
	if m.Profile.IsNull() == m.Suite.IsNull() || !commonOK || !targetsOK || !bisectTimeOK || !distinct || !suiteOK || !baselinesOK || !refsOK {
		return bench.Options{}, false
	}

	options.Targets, options.BisectTime = targets, bisectTime
	options.Suite, options.Prune, options.Rounds = suite, m.Prune.ValueBool(), int(m.Rounds.ValueInt32())
	options.NoPairs, options.Baselines, options.BaselineRefs, options.History = m.NoPairs.ValueBool(), baselines, refs, pathOrStandIn(m.History)
	if err := options.Validate(); err != nil {
		diags.AddError("Invalid run", err.Error())
		return bench.Options{}, false
	}
	return options, true
}

func (m runModel) benchmarkOptions(diags *diag.Diagnostics) (bench.Options, bool) {
	at := path.Root("benchmark")
	benchmark, benchmarkOK := convert.Measurement.Decode(at, m.Benchmark, diags)
	fleet, fleetOK := m.fleet(diags)
	if !benchmarkOK || !fleetOK {
		return bench.Options{}, false
	}
	options := bench.Options{Benchmark: benchmark, Prune: m.Prune.ValueBool(), Dir: defaultResultsDir}
	if m.Fleet.IsUnknown() {
		options.Benchmark.Fleet = spec.Fleet{} // apply holds the two against each other
	} else if !m.Fleet.IsNull() {
		options.Fleet = fleet
	}
	if err := options.Validate(); err != nil {
		diags.AddError("Invalid run", err.Error())
		return bench.Options{}, false
	}
	for _, p := range benchmark.Profiles {
		warnOfProfile(diags, at, p)
	}
	for _, t := range benchmark.Targets {
		warnOfTarget(diags, at, t)
	}
	return options, true
}

func (m runModel) distinctTargets(diags *diag.Diagnostics) bool {
	names, _ := m.targetNames()
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			diags.AddAttributeError(path.Root("targets"), "Duplicate target", fmt.Sprintf("%q is given twice, but each result needs its own name. Remove one, or give it another name.", name))
		}
		seen[name] = true
	}
	return len(seen) == len(names)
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

func (m runModel) baselines(diags *diag.Diagnostics) (map[string]spec.Target, bool) {
	baselines, all := map[string]spec.Target{}, !m.Baselines.IsUnknown()
	for name, element := range m.Baselines.Elements() {
		baseline, ok := decodeValid(convert.Target, path.Root("baselines").AtMapKey(name), element, diags)
		baselines[name], all = baseline, all && ok
	}
	return baselines, all
}

func (m runModel) baselineRefs(diags *diag.Diagnostics) (map[string]string, bool) {
	refs, all := map[string]string{}, !m.BaselineRefs.IsUnknown()
	for name, element := range m.BaselineRefs.Elements() {
		ref, ok := decodeRef(path.Root("baseline_refs").AtMapKey(name), element, diags)
		refs[name], all = ref, all && ok
	}
	return refs, all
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

package provider

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/float64validator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// gateResource is no data source, since one that fails would also block destroy, and leak the fleet.
type gateResource struct{ logical }

var _ resource.ResourceWithValidateConfig = (*gateResource)(nil)

// gateModel is a bench_gate. Before apply, any part of it may be unknown.
type gateModel struct {
	Report          types.String  `tfsdk:"report"`
	Benchmark       types.Object  `tfsdk:"benchmark"`
	Baseline        types.String  `tfsdk:"baseline"`
	History         types.String  `tfsdk:"history"`
	Require         types.List    `tfsdk:"require"`
	Thresholds      types.List    `tfsdk:"thresholds"`
	MaxRegression   types.Float64 `tfsdk:"max_regression"`
	Metrics         types.List    `tfsdk:"metrics"`
	Controls        types.List    `tfsdk:"controls"`
	RequireEvidence types.Bool    `tfsdk:"require_evidence"`
}

// gate checks each argument that is known, and returns true if all but the paths are known and valid.
func (m gateModel) gate(diags *diag.Diagnostics) (bench.Gate, bool) {
	g := bench.Gate{Baseline: pathOrStandIn(m.Baseline), History: pathOrStandIn(m.History)}
	g.MaxRegression, g.RequireEvidence = m.MaxRegression.ValueFloat64(), m.RequireEvidence.ValueBool()
	var requireOK, controlsOK, thresholdsOK bool
	g.Require, requireOK = optionalStrings(path.Root("require"), m.Require, diags)
	g.Controls, controlsOK = optionalStrings(path.Root("controls"), m.Controls, diags)
	g.Thresholds, thresholdsOK = decodeThresholds(m.Thresholds, diags)
	metrics, metricsOK := optionalStrings(path.Root("metrics"), m.Metrics, diags)
	for _, name := range metrics {
		g.Metrics = append(g.Metrics, analysis.Metric(name))
	}
	benchmarkOK := true
	if !m.Benchmark.IsNull() {
		g.Benchmark, benchmarkOK = convert.Judgement.Decode(path.Root("benchmark"), m.Benchmark, diags)
	}
	if !m.RequireEvidence.IsNull() {
		g.Benchmark.Gate.RequireEvidence = false // so that false takes its place too
	}
	if !requireOK || !controlsOK || !thresholdsOK || !metricsOK || !benchmarkOK {
		return g, false
	}
	err := g.Validate()
	if err != nil {
		diags.AddError("Invalid gate", err.Error())
	}
	return g, err == nil
}

// pathOrStandIn lets a path that only apply will know count as given.
func pathOrStandIn(value types.String) string {
	if value.IsUnknown() {
		return value.String()
	}
	return value.ValueString()
}

func (*gateResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	var metrics, defaults []string
	for _, metric := range bench.Metrics() {
		metrics = append(metrics, "`"+string(metric.Name)+"`")
		if metric.Default {
			defaults = append(defaults, metrics[len(metrics)-1])
		}
	}
	names := func(description string) schema.Attribute { return replacingStrings(false, description) }
	resp.Schema = schema.Schema{
		Version: 1,
		MarkdownDescription: "Fails the apply if a run breaks one of its rules, or has a failed or invalid result. A gate that fails stores and taints nothing, " +
			"so plan and destroy still work, and the next apply judges the same run again.",
		Attributes: map[string]schema.Attribute{
			"report":  replacingText(true, "The `json_path` of the `bench_report` or `bench_versus` to judge."),
			"require": names("Targets that must be in the run and have figures. Any other target may be skipped without failing the gate."),
			"benchmark": replacingObject(convert.Judgement.Attributes,
				"The benchmark whose `gate` block has the rules, from `benchmarks` of `bench_spec`. A list that you also set here is added to the benchmark's. Any other argument overrides the benchmark's value."),
			"thresholds": thresholdsAttribute(metrics),
			"baseline":   replacingText(false, "An earlier run's results folder or `report.json`. Regressions are judged against its rounds."),
			"history": replacingText(false, "A history's folder or `s3://BUCKET/PREFIX`. Regressions are judged against its earlier runs, "+
				"allowing for how much those vary. Take it from `bench_publish`, so that the run is published first."),
			"max_regression": schema.Float64Attribute{
				MarkdownDescription: "The largest loss that passes, as a share: 0.1 is 10%. A larger loss fails if it is also statistically significant. " +
					"A target that was paired is judged by its pair, and needs no `baseline` or `history`. Default 0.05. For the throughput of a pair, the default is the pair's `min_effect`.",
				Optional:      true,
				Validators:    []validator.Float64{float64validator.NoneOf(0)},
				PlanModifiers: []planmodifier.Float64{float64planmodifier.RequiresReplace()},
			},
			"metrics":          names("The metrics that regressions are judged on. They can be any of those under `thresholds`. Default: " + strings.Join(defaults, ", ") + "."),
			"controls":         names("Targets that you do not change. Every other target is judged by its ratio to them, so that a slower or faster machine does not look like a change."),
			"require_evidence": replacingBool("Fail if there is too little evidence to judge a rule. By default that is a warning."),
		},
	}
}

// ValidateConfig finds a mistake in the rules before the measurement, not after it.
func (*gateResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var m gateModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	if !resp.Diagnostics.HasError() {
		m.gate(&resp.Diagnostics)
	}
}

// ModifyPlan warns of the rules that the planned runs cannot meet.
func (r *gateResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.Diagnostics.Append(r.planning.takeDropped()...)
	var m gateModel
	if req.Plan.Raw.IsNull() || req.Plan.Raw.Equal(req.State.Raw) || req.Plan.Get(ctx, &m).HasError() {
		return
	}
	var runs []bench.Options
	for _, run := range r.planning.knownRuns() {
		runs = append(runs, *run.options)
	}
	gate, ok := m.gate(new(diag.Diagnostics)) // validation has reported its faults
	if !ok || runs == nil || !m.Report.IsUnknown() && !strings.HasPrefix(filepath.Base(m.Report.ValueString()), "report-") {
		return // only a bench_report names its file so
	}
	if err := gate.Foresee(runs...); err != nil {
		resp.Diagnostics.AddWarning("The gate will fail", validUTF8(err.Error())+".")
	}
	warnOfArgument(&resp.Diagnostics, path.Root("report"), "A rule of the gate does not fit the run", gate.Warnings(runs...))
}

func (*gateResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m gateModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	gate, gateOK := m.gate(&resp.Diagnostics)
	run, runOK := readReport(m.Report, &resp.Diagnostics)
	if !gateOK || !runOK {
		return
	}
	ruling, err := gate.Judge(ctx, run)
	if err != nil {
		resp.Diagnostics.AddError("The gate cannot judge the run", err.Error())
		return
	}
	if len(ruling.Doubts) > 0 {
		resp.Diagnostics.AddWarning("The gate has too little evidence", bullets(slices.Concat(ruling.Doubts, ruling.Notes)))
	}
	if !ruling.Passed() {
		resp.Diagnostics.AddError("The gate failed", bullets(ruling.Failures)+"\n\nThe results are kept. "+measureAgain)
		return
	}
	resp.State.Raw = req.Plan.Raw
}

func readReport(name types.String, diags *diag.Diagnostics) (analysis.Report, bool) {
	run, err := bench.ReadReport(name.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root("report"), "Cannot read the report", err.Error())
	}
	return run, err == nil
}

func bullets(reasons []analysis.Reason) string {
	lines := make([]string, len(reasons))
	for i, reason := range reasons {
		lines[i] = "- " + validUTF8(reason.Message)
	}
	return strings.Join(lines, "\n")
}

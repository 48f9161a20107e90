package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/float64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// gateResource is no data source, since one that fails would also block destroy, and leak the fleet.
type gateResource struct{ logical }

var _ resource.ResourceWithValidateConfig = (*gateResource)(nil)

// gateModel can be read once all but its paths are known.
type gateModel struct {
	Report          types.String      `tfsdk:"report"`
	Baseline        types.String      `tfsdk:"baseline"`
	History         types.String      `tfsdk:"history"`
	Require         []string          `tfsdk:"require"`
	Thresholds      []thresholdModel  `tfsdk:"thresholds"`
	MaxRegression   types.Float64     `tfsdk:"max_regression"`
	Metrics         []analysis.Metric `tfsdk:"metrics"`
	Controls        []string          `tfsdk:"controls"`
	RequireEvidence types.Bool        `tfsdk:"require_evidence"`
}

type thresholdModel struct {
	Target   types.String    `tfsdk:"target"`
	Profile  types.String    `tfsdk:"profile"`
	Scenario types.String    `tfsdk:"scenario"`
	Limits   types.String    `tfsdk:"limits"`
	Metric   analysis.Metric `tfsdk:"metric"`
	Min      *float64        `tfsdk:"min"`
	Max      *float64        `tfsdk:"max"`
}

func (m gateModel) gate() bench.Gate {
	g := bench.Gate{Baseline: pathOrStandIn(m.Baseline), History: pathOrStandIn(m.History), Gate: analysis.Gate{
		Require: m.Require, MaxRegression: m.MaxRegression.ValueFloat64(), Metrics: m.Metrics,
		Controls: m.Controls, RequireEvidence: m.RequireEvidence.ValueBool(),
	}}
	for _, t := range m.Thresholds {
		g.Thresholds = append(g.Thresholds, analysis.Threshold{
			Target: t.Target.ValueString(), Profile: t.Profile.ValueString(), Scenario: t.Scenario.ValueString(),
			Limits: t.Limits.ValueString(), Metric: t.Metric, Min: t.Min, Max: t.Max,
		})
	}
	return g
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
	noNulls := listvalidator.NoNullValues()
	names := func(description string) schema.Attribute { return replacingStrings(false, description, noNulls) }
	only := func(noun string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: "Bounds only the results with this " + noun + ". Default: all.", Optional: true}
	}
	resp.Schema = schema.Schema{
		Version: 1,
		MarkdownDescription: "Fails the apply if a run falls short, as any failed or invalid result does. A gate that fails stores and taints nothing, " +
			"so plan and destroy still work, and the next apply judges the same run again.",
		Attributes: map[string]schema.Attribute{
			"report":  replacingText(true, "The `json_path` of the `bench_report` or `bench_versus` to judge."),
			"require": names("Targets that must be present, with figures. Any other may be skipped."),
			"thresholds": schema.ListNestedAttribute{
				MarkdownDescription: "Absolute bounds, each on the median of a metric, or for `error_rate`, `collapsed_to_rps` and `steal` on the worst round. One fails if its figure is absent, or is a lower bound that does not prove it.",
				Optional:            true,
				Validators:          []validator.List{noNulls},
				PlanModifiers:       []planmodifier.List{listplanmodifier.RequiresReplace()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"metric":   schema.StringAttribute{MarkdownDescription: "One of " + strings.Join(metrics, ", ") + ".", Required: true},
					"min":      schema.Float64Attribute{MarkdownDescription: "The lowest value that passes, in the metric's unit. For `error_rate` and `steal` that is a share below 1: 0.001 is 0.1%.", Optional: true},
					"max":      schema.Float64Attribute{MarkdownDescription: "The highest value that passes, in the metric's unit. For `error_rate` and `steal` that is a share below 1: 0.001 is 0.1%.", Optional: true},
					"target":   only("target"),
					"profile":  only("profile"),
					"scenario": only("scenario"),
					"limits":   only("name of limits"),
				}},
			},
			"baseline": replacingText(false, "An earlier run's results folder or `report.json`. Regressions are judged against its rounds."),
			"history": replacingText(false, "A history's folder or `s3://BUCKET/PREFIX`. Regressions are judged against the spread of its runs, "+
				"without the one being judged. Take it from `bench_publish`, so that the run is published first."),
			"max_regression": schema.Float64Attribute{
				MarkdownDescription: "The largest loss that passes, as a share: 0.1 is 10%. A larger one fails if it is also significant. " +
					"A target that was paired is judged by its pair, and needs no `baseline` or `history`. Default 0.05, or for the throughput of a pair its `min_effect`.",
				Optional:      true,
				Validators:    []validator.Float64{float64validator.NoneOf(0)},
				PlanModifiers: []planmodifier.Float64{float64planmodifier.RequiresReplace()},
			},
			"metrics":          names("The metrics that regressions are judged on. Any that a threshold takes can be named. Default: " + strings.Join(defaults, ", ") + "."),
			"controls":         names("Targets that are taken not to change. Each other target is judged by its ratio to them, which cancels the luck of the machine."),
			"require_evidence": replacingBool("Fail where there is too little evidence to judge by. By default that is a warning."),
		},
	}
}

// ValidateConfig finds a mistake in the rules before the measurement, not after it.
func (*gateResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var arguments map[string]tftypes.Value
	if err := req.Config.Raw.As(&arguments); err != nil {
		resp.Diagnostics.AddError("Cannot read the gate", err.Error())
		return
	}
	for _, argument := range arguments {
		if !argument.IsFullyKnown() && !argument.Type().Is(tftypes.String) {
			return
		}
	}
	// Only a null in a list cannot be read, and the list's validator reports that.
	var m gateModel
	if req.Config.Get(ctx, &m).HasError() {
		return
	}
	if err := m.gate().Validate(); err != nil {
		resp.Diagnostics.AddError("Invalid gate", err.Error())
	}
}

func (*gateResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m gateModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	run, ok := readReport(m.Report, &resp.Diagnostics)
	if !ok {
		return
	}
	ruling, err := m.gate().Judge(ctx, run)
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

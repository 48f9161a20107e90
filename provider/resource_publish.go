package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/history"
)

// publishResource leaves the history alone on a refresh, so that one out of reach blocks neither plan nor destroy.
type publishResource struct{ logical }

type publishModel struct {
	Report  types.String `tfsdk:"report"`
	History types.String `tfsdk:"history"`
	Shared  types.Bool   `tfsdk:"shared"`
	Link    types.String `tfsdk:"link"`
	RunID   types.String `tfsdk:"run_id"`
	Page    types.String `tfsdk:"page"`
}

func (*publishResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: 1,
		MarkdownDescription: "Adds a run to a history, and brings that history's site up to date. " +
			"Publishing a run twice adds it only once, and destroy removes nothing.",
		Attributes: map[string]schema.Attribute{
			"report": replacingText(true, "The `json_path` of the `bench_report` to publish."),
			"history": replacingText(true, "A folder, or `s3://BUCKET/PREFIX`. "+
				"A bucket's endpoint, region and credentials come from the usual AWS environment variables, and are not written to the state."),
			"link":   replacingText(false, "The URL of the job that made the run, for the site to link to."),
			"shared": replacingBool("Publish a run even if its generator shared the target's machine. Such runs form a separate series. By default they are left out, with a warning."),
			"run_id": createdText("The run's name in the history. Null if the run was left out."),
			"page":   createdText("The path of the run's report, relative to the top of the site. Null if the run was left out."),
		},
	}
}

// ModifyPlan warns of a run that the history will leave out, before that is measured.
func (p *publishResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var m publishModel
	if req.Plan.Raw.IsNull() || req.Plan.Get(ctx, &m).HasError() || !m.Report.IsUnknown() || m.Shared.IsUnknown() || m.Shared.ValueBool() {
		return
	}
	if runs := p.planning.knownRuns(); runs != nil && !slices.ContainsFunc(runs, func(r plannedRun) bool { return !r.shared }) {
		resp.Diagnostics.AddWarning("This run will not be published",
			"Its generator shares a machine with the target, and a history leaves such runs out. "+
				"Give the run a fleet of several machines, or set shared = true to publish it as a separate series.")
	}
}

// Create stores nothing after an error, so that the next apply publishes again.
func (*publishResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m publishModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	if resp.Diagnostics.HasError() {
		return
	}
	run, ok := readReport(m.Report, &resp.Diagnostics)
	if !ok {
		return
	}
	var receipt history.Receipt
	store, err := history.Open(ctx, m.History.ValueString())
	if err == nil {
		receipt, err = store.Publish(ctx, history.Entry{Report: run, Shared: m.Shared.ValueBool(), Link: m.Link.ValueString()})
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot publish the run", validUTF8(err.Error())+"\n\nThe results are kept, and the next apply publishes them without measuring again.")
		return
	}
	if receipt.Declined != "" {
		resp.Diagnostics.AddWarning("The run was not published", "It was left out because "+receipt.Declined+". To publish it, set shared = true.")
	}
	if receipt.Warning != "" {
		resp.Diagnostics.AddWarning("The run is in no trend", "It was published, but "+receipt.Warning+".")
	}
	m.RunID, m.Page = types.StringPointerValue(orNull(receipt.ID)), types.StringPointerValue(orNull(receipt.ReportPath))
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

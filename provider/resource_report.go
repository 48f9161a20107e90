package provider

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
)

type reportResource struct{ logical }

var _ resource.ResourceWithConfigure = (*reportResource)(nil)

// reportModel is read only at apply and from state, where the arguments are known.
type reportModel struct {
	reportPaths
	Runs []string     `tfsdk:"runs"`
	Dir  types.String `tfsdk:"dir"`
}

// reportPaths is the attributes of every resource that renders a report.
type reportPaths struct {
	HTMLPath     types.String `tfsdk:"html_path"`
	JSONPath     types.String `tfsdk:"json_path"`
	MarkdownPath types.String `tfsdk:"markdown_path"`
}

const htmlPathHelp = "The absolute path of the report's page, which is one self-contained HTML file."

func pathsOf(r bench.Rendered) reportPaths {
	return reportPaths{types.StringValue(r.HTMLPath), types.StringValue(r.JSONPath), types.StringPointerValue(orNull(r.MarkdownPath))}
}

func (*reportResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:             1,
		MarkdownDescription: "Renders one report of one or more runs. Destroy keeps its files.",
		Attributes: map[string]schema.Attribute{
			"runs": replacingStrings(true, "The `dir` of each `bench_run`, `bench_versus` or `bench_bisect` to show.",
				listvalidator.SizeAtLeast(1),
				listvalidator.NoNullValues(),
				listvalidator.UniqueValues(),
				listvalidator.ValueStringsAre(stringvalidator.LengthAtLeast(1)),
			),
			"dir":           replacingText(false, "The folder for the report and a copy of the raw results. Default: `latest` in the provider's `results_dir`."),
			"html_path":     createdText(htmlPathHelp),
			"json_path":     createdText("The absolute path of the same figures as JSON. The file is named after its content, so no other report in the folder replaces it."),
			"markdown_path": createdText("The absolute path of the findings against baselines as Markdown, for a pull request. Null unless a run has a bisection, or paired a target with its baseline."),
		},
	}
}

func (r *reportResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.planning.beginApply()
	var report reportModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &report)...)
	if resp.Diagnostics.HasError() {
		return
	}
	rendered, err := r.render(report)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		resp.Diagnostics.AddAttributeError(path.Root("runs"), "A run's results are missing", err.Error()+"\n\n"+measureAgain)
	case err != nil:
		resp.Diagnostics.AddError("Cannot render the report", err.Error())
	default:
		report.reportPaths = pathsOf(rendered)
		resp.Diagnostics.Append(resp.State.Set(ctx, report)...)
	}
}

func (r *reportResource) render(report reportModel) (bench.Rendered, error) {
	dir, err := r.settings.resultsPath("latest")
	if !report.Dir.IsNull() {
		dir, err = filepath.Abs(report.Dir.ValueString())
	}
	if err != nil {
		return bench.Rendered{}, err
	}
	return bench.Report(dir, report.Runs...)
}

// Read forgets a report that is deleted, or whose folder now holds other runs, so that apply renders it again.
func (*reportResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var report reportModel
	resp.Diagnostics.Append(req.State.Get(ctx, &report)...)
	if resp.Diagnostics.HasError() {
		return
	}
	html, figures := report.HTMLPath.ValueString(), report.JSONPath.ValueString()
	dir := filepath.Dir(html)
	replaced := bench.HoldsOtherRuns(dir, report.Runs...)
	markdownMissing := !report.MarkdownPath.IsNull() && missing(report.MarkdownPath.ValueString())
	if !replaced && !missing(html) && !missing(figures) && !markdownMissing {
		return
	}
	// In the state of the first release, json_path now leads to the other runs' figures, which no gate may get.
	misleading := replaced && filepath.Base(figures) == "report.json"
	if slices.ContainsFunc(report.Runs, missing) && !misleading {
		resp.Diagnostics.AddWarning("The report is missing",
			"The report in "+dir+" cannot be rendered again, because the results of a run are gone too. "+measureAgain)
		return
	}
	if replaced {
		resp.Diagnostics.AddWarning("Another report has replaced this one",
			"The folder "+dir+" now has the report of other runs, so apply renders this one again. To keep both pages, give each bench_report its own dir.")
	}
	resp.State.RemoveResource(ctx)
}

// ModifyPlan passes on the summary of a run that is replaced on request.
func (r *reportResource) ModifyPlan(_ context.Context, _ resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.Diagnostics.Append(r.planning.takeDropped()...)
}

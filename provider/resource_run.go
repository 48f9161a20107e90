package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

type runResource struct{ logical }

var (
	_ resource.ResourceWithConfigure      = (*runResource)(nil)
	_ resource.ResourceWithValidateConfig = (*runResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*runResource)(nil)
)

func (*runResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:             1,
		MarkdownDescription: "One measurement of some targets. Only a changed argument measures again, and destroy keeps the results.",
		Attributes: map[string]schema.Attribute{
			"fleet": schema.StringAttribute{
				MarkdownDescription: "The `handle` of a `bench_fleet`. Default: this machine.",
				Optional:            true,
				PlanModifiers:       []planmodifier.String{replaceOnOtherMachines()},
			},
			"targets": schema.ListNestedAttribute{
				MarkdownDescription: "What to measure, from `targets` of `bench_spec`.",
				Required:            true,
				NestedObject:        schema.NestedAttributeObject{Attributes: convert.Target.Attributes},
				Validators:          []validator.List{listvalidator.SizeAtLeast(1)},
				PlanModifiers:       []planmodifier.List{listplanmodifier.RequiresReplace()},
			},
			"profile": replacingObject(convert.Profile.Attributes, "The workload, from `profiles` of `bench_spec`. A run has this or `suite`.",
				objectvalidator.ExactlyOneOf(path.MatchRoot("suite"))),
			"suite": replacingObject(convert.Suite.Attributes,
				"The scenarios to measure services with, from `suites` of `bench_spec`."),
			"scenarios": scenarioFilter("Take only the suite's scenarios with these names or tags, in which `*` matches any text. Default: all."),
			"skip":      scenarioFilter("Leave out the suite's scenarios with these names or tags."),
			"task_runs": replacingInt("The number of timed runs of every task, in place of the suite's own.",
				int32validator.AtLeast(1), int32validator.AlsoRequires(path.MatchRoot("suite"))),
			"prune": schema.BoolAttribute{
				MarkdownDescription: "Whether to free the cached fixtures after the run, which are otherwise kept for the next. A change measures nothing again.",
				Optional:            true,
			},
			"limits": replacingObject(convert.Limits.Attributes,
				"Each target's share of its machine, from `limits` of `bench_spec`. Default: the built-in `"+spec.DefaultLimits+"`."),
			"rounds": replacingInt("How many times each target is measured. Default 1.", int32validator.AtLeast(1)),
			"triggers": schema.MapAttribute{
				MarkdownDescription: "Any values whose change should measure again, such as the id of a CI run.",
				ElementType:         types.StringType,
				Optional:            true,
				PlanModifiers:       []planmodifier.Map{mapplanmodifier.RequiresReplace()},
			},
			"dir": createdText("The absolute path of the folder that holds this run's raw results and report."),
			"results": schema.MapNestedAttribute{
				MarkdownDescription: "The verdict and figures of each target, by name. An absent figure is null.",
				Computed:            true,
				NestedObject:        resultSchema,
				PlanModifiers:       []planmodifier.Map{mapplanmodifier.UseStateForUnknown()},
			},
		},
	}
}

func scenarioFilter(description string) schema.Attribute {
	return replacingStrings(false, description, listvalidator.AlsoRequires(path.MatchRoot("suite")))
}

func (*runResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var run runModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &run)...)
	if !resp.Diagnostics.HasError() {
		run.options(&resp.Diagnostics)
	}
}

// ModifyPlan gives a new run the keys of its results, so that for_each can
// use them, and a mistyped key fails before the measurement, not after it.
func (*runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || !req.State.Raw.IsNull() {
		return
	}
	var run runModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &run)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if names, all := run.targetNames(); all {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("results"), pendingResults(names))...)
	}
}

// Create stores nothing unless the run finishes, so the next apply measures
// afresh. A bad verdict is no error: that would taint a finished run.
func (r *runResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var run runModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &run)...)
	if resp.Diagnostics.HasError() {
		return
	}
	options, ok := run.options(&resp.Diagnostics)
	if !ok {
		return
	}
	access, ok := r.settings.access(options.Fleet, &resp.Diagnostics)
	if !ok {
		return
	}
	dir, err := newRunDir(r.settings)
	if err != nil {
		resp.Diagnostics.AddError("Cannot make the results folder", err.Error())
		return
	}
	options.Dir, options.Fleet, options.Keys, options.Agent = dir, access.Fleet, access.Keys, access.Agent

	report, err := bench.Run(ctx, options)
	if err != nil {
		resp.Diagnostics.Append(unfinished(dir, err))
		return
	}
	resp.Diagnostics.Append(verdictWarnings(report, dir)...)

	run.Dir = types.StringValue(dir)
	if run.Results, err = resultsValue(ctx, report); err != nil {
		resp.Diagnostics.AddError("Cannot store the results", err.Error())
		run.Results = types.MapNull(resultSchema.Type())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, run)...)
}

// Read keeps a run whose folder is gone: forgetting it would measure again unasked.
func (*runResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var dir string
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("dir"), &dir)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if missing(dir) {
		resp.Diagnostics.AddWarning("The results folder is missing",
			dir+" no longer exists. The figures in the state remain, but no report can be rendered from this run. "+measureAgain)
	}
}

const measureAgain = "To measure again, change the run's triggers, or apply with -replace."

func missing(name string) bool {
	_, err := os.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// newRunDir makes a folder that no other run has, with a name that sorts by time.
func newRunDir(s settings) (string, error) {
	runs, err := s.resultsPath("runs")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(runs, 0o755); err != nil {
		return "", err
	}
	dir := filepath.Join(runs, time.Now().UTC().Format("20060102T150405Z")+"-"+strings.ToLower(rand.Text()[:8]))
	return dir, os.Mkdir(dir, 0o755)
}

// unfinished explains a run that ended early, and removes its folder if that is empty.
func unfinished(dir string, err error) diag.Diagnostic {
	kept := "What was measured so far is in:\n  " + dir
	if os.Remove(dir) == nil {
		kept = "Nothing was measured."
	}
	if errors.Is(err, context.Canceled) {
		return diag.NewErrorDiagnostic("The run was interrupted", "The next apply starts it afresh. "+kept)
	}
	return diag.NewErrorDiagnostic("The run did not finish", fmt.Sprintf("%v\n\n%s", err, kept))
}

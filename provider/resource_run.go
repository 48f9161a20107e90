package provider

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

type runResource struct{ measuring }

var (
	_ resource.ResourceWithConfigure      = (*runResource)(nil)
	_ resource.ResourceWithValidateConfig = (*runResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*runResource)(nil)
)

func (*runResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	targets := targetsAttribute(targetWithSecretURL(), "The targets to measure, from `targets` of `bench_spec`. Their names must differ. Set either this or `benchmark`.", listvalidator.SizeAtLeast(1))
	targets.Required, targets.Optional = false, true
	targets.Validators = append(targets.Validators, listvalidator.AtLeastOneOf(path.MatchRoot("benchmark")))
	resp.Schema = schema.Schema{
		Version:             1,
		MarkdownDescription: "Measures some targets at apply. It measures again only when an argument changes, and destroy keeps the results.",
		Attributes: withMeasuring(attributes{
			"benchmark": benchmarkAttribute(),
			"targets":   targets,
			"profile": replacingObject(convert.Profile.Attributes, "The load to measure with, from `profiles` of `bench_spec`. Set exactly one of `profile`, `suite` and `benchmark`.",
				objectvalidator.ExactlyOneOf(path.MatchRoot("suite"), path.MatchRoot("benchmark"))),
			"suite": replacingObject(convert.Suite.Attributes,
				"The scenarios to measure services with, from `suites` of `bench_spec`."),
			"scenarios": scenarioFilter("Run only the suite's scenarios with these names or tags. A `*` matches any text. Default: all."),
			"skip":      scenarioFilter("Leave out the suite's scenarios with these names or tags."),
			"task_runs": replacingInt("The number of timed runs of every task, in place of the suite's own.",
				int32validator.AtLeast(1), int32validator.AlsoRequires(path.MatchRoot("suite"))),
			"prune": schema.BoolAttribute{
				MarkdownDescription: "Whether to delete a suite's cached fixtures after the run. By default they are kept for the next run. Changing this does not measure again.",
				Optional:            true,
			},
			"limits": replacingObject(convert.Limits.Attributes,
				"The CPU and memory that each target may use, from `limits` of `bench_spec`. Default: the built-in `"+spec.DefaultLimits+"`."),
			"rounds":   replacingInt("How many times each target is measured. Default 1.", int32validator.AtLeast(1)),
			"no_pairs": replacingBool("Leave out the paired rounds that settle the order of targets which are next to each other in the ranking. Baselines are still paired."),
			"baselines": schema.MapNestedAttribute{
				MarkdownDescription: "Maps a target's name to another target, which is its baseline. The two are compared in paired rounds, and `bench_gate` judges the pair.",
				Optional:            true,
				NestedObject:        schema.NestedAttributeObject{Attributes: convert.Target.Attributes},
				PlanModifiers:       []planmodifier.Map{mapplanmodifier.RequiresReplace()},
			},
			"baseline_refs": replacingTextMap("Maps a target's name to a ref of its own git source. The build of that ref is its baseline. The ref is resolved at apply."),
			"history": replacingText(false, "A history's folder or `s3://BUCKET/PREFIX`. "+
				"Each target without a named baseline is paired with the build that the history last recorded of it. It is read at apply."),
			"min_effect": replacingShare("The smallest change against a baseline that counts, as a share: 0.01 is 1%. Default 0.05."),
			"max_time": replacingText(false, "How long each pair may take, such as `90s`. "+
				"Default: two minutes against a baseline. A pair that only settles the ranking gets half as long as a turn, from 25 seconds to two minutes."),
			"cpu_profile": replacingBool("Whether to take a CPU profile of each target, in an extra turn just under its knee, and of both sides of each pair with a baseline. The folder then has pprof files, and the report has flame graphs."),
			"bisect_time": replacingText(false, "How long to search for the commits that made targets slower than their baselines, such as `20m`. Default: no search."),
			"bisections": schema.ListNestedAttribute{
				MarkdownDescription: "What the searches of `bisect_time` found. Null for a run that an earlier release made.",
				Computed:            true,
				NestedObject:        bisectionSchema,
				PlanModifiers:       []planmodifier.List{listplanmodifier.UseStateForUnknown()},
			},
			"pairs": schema.ListNestedAttribute{
				MarkdownDescription: "What the paired rounds found, against baselines and between neighbours. Null for a run that an earlier release made.",
				Computed:            true,
				NestedObject:        pairSchema,
				PlanModifiers:       []planmodifier.List{listplanmodifier.UseStateForUnknown()},
			},
			"results": schema.MapNestedAttribute{
				MarkdownDescription: "The status and figures of each target, by name. With several profiles or limits, the key has their names too, as in `nginx/c1k/one_cpu`. A figure that was not measured is null, never 0.",
				Computed:            true,
				NestedObject:        resultSchema,
				PlanModifiers:       []planmodifier.Map{mapplanmodifier.UseStateForUnknown()},
			},
		}),
	}
}

func benchmarkAttribute() schema.Attribute {
	const replaces = "A new name or description, new credentials for its fleet, and a moved history replace nothing."
	parts := maps.Clone(convert.Measurement.Attributes)
	targets := parts["targets"].(schema.ListNestedAttribute)
	targets.NestedObject.Attributes = targetWithSecretURL()
	parts["targets"] = targets
	var others []path.Expression
	for _, name := range []string{"targets", "limits", "rounds", "no_pairs", "baselines", "baseline_refs", "history", "min_effect", "max_time", "cpu_profile", "bisect_time"} {
		others = append(others, path.MatchRoot(name))
	}
	return schema.SingleNestedAttribute{
		MarkdownDescription: "What to measure and how, from `benchmarks` of `bench_spec`. With it, the only other arguments allowed are `fleet`, `triggers` and `prune`.",
		Optional:            true,
		Attributes:          parts,
		Validators:          []validator.Object{objectvalidator.ConflictsWith(others...)},
		PlanModifiers: []planmodifier.Object{objectplanmodifier.RequiresReplaceIf(func(ctx context.Context, req planmodifier.ObjectRequest, resp *objectplanmodifier.RequiresReplaceIfFuncResponse) {
			before, beforeErr := req.StateValue.ToTerraformValue(ctx)
			after, afterErr := req.PlanValue.ToTerraformValue(ctx)
			resp.RequiresReplace = beforeErr != nil || afterErr != nil || !whatIsMeasured(before).Equal(whatIsMeasured(after))
		}, replaces, replaces)},
	}
}

func scenarioFilter(description string) schema.Attribute {
	return replacingStrings(false, description, listvalidator.AlsoRequires(path.MatchRoot("suite")))
}

func (*runResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var run runModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &run)...)
	if !resp.Diagnostics.HasError() {
		run.validate(&resp.Diagnostics, func(diags *diag.Diagnostics) { run.options(diags) })
	}
}

// Create takes a bad status for no error, since that would taint a finished run.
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
	made, ok := r.planning.takeMeasurement(options, &resp.Diagnostics)
	if !ok {
		made, ok = r.measureRun(ctx, options, nil, &resp.Diagnostics)
	}
	if !ok {
		return
	}
	report, dir, key := made.report, made.dir, resultKeys(made.subjects)
	resp.Diagnostics.Append(statusWarnings(report, key, dir)...)
	resp.Diagnostics.Append(pairWarnings(report, dir)...)

	resp.Diagnostics.Append(samplingWarnings(report, dir)...)
	resp.Diagnostics.Append(searchWarnings(report, dir)...)
	bisections, bisectionsErr := bisectionsValue(ctx, report.Bisections)
	results, resultsErr := resultsValue(ctx, report, key)
	pairs, pairsErr := pairsValue(ctx, report.Pairs)
	if err := errors.Join(resultsErr, pairsErr, bisectionsErr); err != nil {
		resp.Diagnostics.AddError("Cannot store the results", err.Error())
		results, pairs, bisections = types.MapNull(resultSchema.Type()), types.ListNull(pairSchema.Type()), types.ListNull(bisectionSchema.Type())
	}
	run.Dir, run.Results, run.Pairs, run.Bisections = types.StringValue(dir), results, pairs, bisections
	resp.Diagnostics.Append(resp.State.Set(ctx, run)...)
}

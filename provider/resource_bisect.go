package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

type bisectResource struct{ measuring }

var (
	_ resource.ResourceWithConfigure      = (*bisectResource)(nil)
	_ resource.ResourceWithValidateConfig = (*bisectResource)(nil)
)

// bisectModel is a bench_bisect. Before apply, any part of it may be unknown.
type bisectModel struct {
	measuringModel
	reportPaths
	Target      types.Object `tfsdk:"target"`
	Good        types.String `tfsdk:"good"`
	Bad         types.String `tfsdk:"bad"`
	Outcome     types.String `tfsdk:"outcome"`
	FirstBad    types.String `tfsdk:"first_bad"`
	Description types.String `tfsdk:"description"`
	Bisection   types.Object `tfsdk:"bisection"`
}

func (*bisectResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: 1,
		MarkdownDescription: "Finds the commit between two refs that made a target slower, and where the time went. " +
			"A search that names no commit gives a warning, not an error. It searches again only when an argument changes, and destroy keeps the results.",
		Attributes: withMeasuring(attributes{
			"target":  requiredObject(convert.Target.Attributes, "A target that is built from a git source, from `targets` of `bench_spec`."),
			"good":    replacingText(true, "A git ref at which the target was fast. Refs are resolved at apply."),
			"bad":     replacingText(true, "A later git ref at which the target is slower."),
			"profile": requiredObject(convert.Profile.Attributes, "The load to measure with, from `profiles` of `bench_spec`."),
			"limits": replacingObject(convert.Limits.Attributes,
				"The CPU and memory limits, from `limits` of `bench_spec`. Each side of a pair gets half of the CPU. Default: the built-in `"+spec.DefaultLimits+"`."),
			"min_effect":  replacingShare("The smallest loss to search for, as a share: 0.01 is 1%. Default 0.02."),
			"max_time":    replacingText(false, "How long the search may take, including its builds. Default `1h`."),
			"cpu_profile": replacingBool("Whether to compare the CPU profiles of the commit and its parent. Default true."),

			"outcome":       createdText(outcomeHelp),
			"first_bad":     createdText(firstBadHelp),
			"description":   createdText(bisectionHelp),
			"bisection":     createdObject(bisectionSchema.Attributes, "The whole finding, in the form of one of the `bisections` of a `bench_run`."),
			"html_path":     createdText(htmlPathHelp),
			"json_path":     createdText("The absolute path of the same figures as JSON."),
			"markdown_path": createdText("The absolute path of the finding as Markdown."),
		}),
	}
}

func (*bisectResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var bisect bisectModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &bisect)...)
	if !resp.Diagnostics.HasError() {
		bisect.validate(&resp.Diagnostics, func(diags *diag.Diagnostics) { bisect.options(diags) })
	}
}

// options checks each argument that is known, and at apply returns true if all are valid. Dir, Keys and Agent are for the caller to set.
func (m bisectModel) options(diags *diag.Diagnostics) (bench.BisectOptions, bool) {
	// The schema reports what is missing.
	if m.Target.IsNull() || m.Profile.IsNull() || m.Good.IsNull() || m.Bad.IsNull() {
		return bench.BisectOptions{}, false
	}
	common, commonOK := m.common(diags)
	target, targetOK := decodeValid(convert.Target, path.Root("target"), m.Target, diags)
	good, goodOK := decodeRef(path.Root("good"), m.Good, diags)
	bad, badOK := decodeRef(path.Root("bad"), m.Bad, diags)
	if !commonOK || !targetOK || !goodOK || !badOK {
		return bench.BisectOptions{}, false
	}
	options := bench.BisectOptions{
		Target: target, Good: good, Bad: bad, Profile: common.Profile, Limits: onlyLimits(common), MinEffect: common.MinEffect, MaxTime: common.MaxTime,
		NoCPUProfile: m.CPUProfile.Equal(types.BoolValue(false)), Fleet: common.Fleet, Dir: common.Dir,
	}
	err := options.Validate()
	if err != nil {
		diags.AddError("Invalid bisection", err.Error())
	}
	return options, err == nil
}

func (r *bisectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var bisect bisectModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &bisect)...)
	if resp.Diagnostics.HasError() {
		return
	}
	options, ok := bisect.options(&resp.Diagnostics)
	if !ok {
		return
	}
	var rendered bench.Rendered
	var bisections types.List
	dir, ok := r.measure(options.Fleet, &resp.Diagnostics, func(access bench.Access, dir string) (err error) {
		options.Dir, options.Fleet, options.Keys, options.Agent = dir, access.Fleet, access.Keys, access.Agent
		if _, err := bench.Bisect(ctx, options); err != nil {
			return err
		}
		// Only Report says where the files are.
		if rendered, err = bench.Report(dir); err != nil {
			return err
		}
		if bisections, err = bisectionsValue(ctx, rendered.Report.Bisections); err != nil {
			return fmt.Errorf("store the finding: %w", err)
		}
		return nil
	})
	if !ok {
		return
	}
	resp.Diagnostics.Append(searchWarnings(rendered.Report, dir)...)
	bisect.Bisection = bisections.Elements()[0].(types.Object)
	found := bisect.Bisection.Attributes()
	bisect.Outcome, bisect.FirstBad, bisect.Description = found["outcome"].(types.String), found["first_bad"].(types.String), found["description"].(types.String)
	bisect.Dir, bisect.reportPaths = types.StringValue(dir), pathsOf(rendered)
	resp.Diagnostics.Append(resp.State.Set(ctx, bisect)...)
}

// ModifyPlan sums up what will be measured.
func (r *bisectResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var search bisectModel
	if req.Plan.Raw.IsNull() || req.Plan.Get(ctx, &search).HasError() {
		return
	}
	r.planning.addRun(plannedRun{})
	r.summarise(req, &resp.Diagnostics, func() summary {
		options, _ := search.options(new(diag.Diagnostics)) // what is unknown goes unnamed
		return summary{
			strings.TrimSpace("a bisection " + parenthesised(options.Target.Name, options.Good, options.Bad, options.Profile.Name)),
			[]string{"It takes up to " + timeOr(search.MaxTime, "1h") + ", including its builds. It changes no trend of a history"},
		}
	})
}

package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

type versusResource struct{ measuring }

var (
	_ resource.ResourceWithConfigure      = (*versusResource)(nil)
	_ resource.ResourceWithValidateConfig = (*versusResource)(nil)
)

func (*versusResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: 1,
		MarkdownDescription: "Measures one target against another, or a new ref against an old one, in paired rounds. " +
			"A regression gives only a warning. To fail the apply on one, pass `json_path` to a `bench_gate`. " +
			"It measures again only when an argument changes, and destroy keeps the results.",
		Attributes: withMeasuring(attributes{
			"targets": targetsAttribute(convert.Target.Attributes, "Two targets from `targets` of `bench_spec`: first the baseline, then the one to judge against it. With `refs`, give one target.",
				listvalidator.SizeBetween(1, 2)),
			"refs": replacingStrings(false, "The old and then the new ref of the target's git source. A ref is anything that git resolves to a commit, or `.` for the working tree. "+
				"If you give one ref, it is the old one, and the working tree is the new. Refs are resolved, and the working tree is read, at apply.",
				listvalidator.SizeBetween(1, 2), listvalidator.ValueStringsAre(stringvalidator.LengthAtLeast(1))),
			"profile": requiredObject(convert.Profile.Attributes, "The load to measure with, from `profiles` of `bench_spec`."),
			"limits": replacingObject(convert.Limits.Attributes,
				"The CPU and memory limits, from `limits` of `bench_spec`. Each side gets half of the CPU. Default: the built-in `"+spec.DefaultLimits+"`."),
			"min_effect":  replacingShare("The smallest change that counts, as a share: 0.01 is 1%. Default 0.05."),
			"max_time":    replacingText(false, "How long the rounds may take. Fetching and building do not count. Default `2m`."),
			"cpu_profile": replacingBool("Whether to take a CPU profile of both sides after the rounds. The report then has the functions whose cost changed, and a differential flame graph."),

			"finding":       createdText(findingHelp),
			"change":        createdFloat(changeHelp),
			"low":           createdFloat(lowHelp),
			"high":          createdFloat(highHelp),
			"description":   createdText(descriptionHelp),
			"pair":          createdObject(pairSchema.Attributes, "The whole finding, in the form of one of the `pairs` of a `bench_run`."),
			"html_path":     createdText(htmlPathHelp),
			"json_path":     createdText("The absolute path of the same figures as JSON, for `bench_gate`."),
			"markdown_path": createdText("The absolute path of the finding as Markdown, for a pull request."),
		}),
	}
}

func (*versusResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var versus versusModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &versus)...)
	if !resp.Diagnostics.HasError() {
		versus.validate(&resp.Diagnostics, func(diags *diag.Diagnostics) { versus.options(diags) })
	}
}

// Create takes a regression or a side that failed for no error, since that would taint a finished run.
func (r *versusResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var versus versusModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &versus)...)
	if resp.Diagnostics.HasError() {
		return
	}
	options, ok := versus.options(&resp.Diagnostics)
	if !ok {
		return
	}
	var rendered bench.Rendered
	dir, ok := r.measure(options.Fleet, &resp.Diagnostics, func(access bench.Access, dir string) (err error) {
		options.Dir, options.Fleet, options.Keys, options.Agent = dir, access.Fleet, access.Keys, access.Agent
		if _, err := bench.Versus(ctx, options); err != nil {
			return err
		}
		// Only Report says where the files are.
		rendered, err = bench.Report(dir)
		return err
	})
	if !ok {
		return
	}
	resp.Diagnostics.Append(pairWarnings(rendered.Report, dir)...)
	resp.Diagnostics.Append(samplingWarnings(rendered.Report, dir)...)

	pairs, err := pairsValue(ctx, rendered.Report.Pairs)
	if err != nil {
		resp.Diagnostics.Append(unfinished(dir, err))
		return
	}
	versus.Pair = pairs.Elements()[0].(types.Object)
	pair := versus.Pair.Attributes()
	versus.Finding, versus.Description = pair["finding"].(types.String), pair["description"].(types.String)
	versus.Change, versus.Low, versus.High = pair["change"].(types.Float64), pair["low"].(types.Float64), pair["high"].(types.Float64)
	versus.Dir, versus.reportPaths = types.StringValue(dir), pathsOf(rendered)
	resp.Diagnostics.Append(resp.State.Set(ctx, versus)...)
}

// ModifyPlan sums up what will be measured.
func (r *versusResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var versus versusModel
	if req.Plan.Raw.IsNull() || req.Plan.Get(ctx, &versus).HasError() {
		return
	}
	r.planning.addRun(plannedRun{})
	r.summarise(req, &resp.Diagnostics, func() summary {
		options, _ := versus.options(new(diag.Diagnostics)) // what is unknown goes unnamed
		var names []string
		for _, t := range options.Targets {
			names = append(names, t.Name)
		}
		return summary{
			strings.TrimSpace(fmt.Sprintf("the pair %s %s", strings.Join(names, " and "), parenthesised(append(options.Refs, options.Profile.Name)...))),
			[]string{"It takes up to " + timeOr(versus.MaxTime, "2m") + ", plus the time for its builds. It changes no trend of a history"},
		}
	})
}

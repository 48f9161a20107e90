package provider

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/report"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// measureAction does the measuring for a bench_run, since an action can print progress and a resource
// cannot. No action runs beside its resource, so it runs just before, and Create takes its results.
type measureAction struct{ run measuring }

var (
	_ action.ActionWithConfigure  = (*measureAction)(nil)
	_ action.ActionWithModifyPlan = (*measureAction)(nil)
)

func (*measureAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_measure"
}

func (a *measureAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.run.settings, _ = req.ProviderData.(settings) // there is none yet during validation
}

func (*measureAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Does the measuring for a `bench_run`, so that `terraform apply` can show its progress. It needs Terraform 1.14 or later. " +
			"Trigger it on the run's `before_create` event, and give it the same arguments as the run.",
		Attributes: map[string]schema.Attribute{
			"benchmark": schema.ObjectAttribute{
				MarkdownDescription: "The run's `benchmark`. Pass it through `sensitive`, or the plan shows it twice.",
				AttributeTypes:      convert.Measurement.Type.(types.ObjectType).AttrTypes,
				Required:            true,
			},
			"fleet": schema.StringAttribute{MarkdownDescription: "The run's `fleet`.", Optional: true},
			"prune": schema.BoolAttribute{MarkdownDescription: "The run's `prune`.", Optional: true},
		},
	}
}

// ModifyPlan keeps a url out of the plan, since an action can mark none of its arguments as sensitive.
func (*measureAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	at := path.Root("benchmark")
	var value types.Object
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, at, &value)...)
	benchmark, _ := convert.Measurement.Decode(at, value, &resp.Diagnostics) // what is known of it
	if slices.ContainsFunc(benchmark.Targets, func(t spec.Target) bool { return t.URL != "" }) {
		resp.Diagnostics.AddError("bench_measure cannot take a url", "This benchmark has a target with a url. An action cannot hide that from the plan, and it may contain a password. "+
			"Remove the action, and follow the progress with bench watch.")
	}
}

func (a *measureAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var config struct {
		Benchmark types.Object `tfsdk:"benchmark"`
		Fleet     types.String `tfsdk:"fleet"`
		Prune     types.Bool   `tfsdk:"prune"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	run := runModel{measuringModel: measuringModel{Fleet: config.Fleet}, Benchmark: config.Benchmark, Prune: config.Prune}
	options, ok := run.options(&resp.Diagnostics)
	if !ok {
		return
	}
	if made, ok := a.run.measureRun(ctx, options, report.Progress(progressWriter(resp.SendProgress)), &resp.Diagnostics); ok {
		resp.SendProgress(action.InvokeProgressEvent{Message: "The results are in " + made.dir})
		a.run.planning.locked(func() { a.run.planning.measured = append(a.run.planning.measured, made) })
	}
}

// progressWriter sends each line that is written to it.
type progressWriter func(action.InvokeProgressEvent)

func (send progressWriter) Write(line []byte) (int, error) {
	send(action.InvokeProgressEvent{Message: validUTF8(strings.TrimSpace(string(line)))})
	return len(line), nil
}

// takeMeasurement returns what an action has measured with these options.
func (p *planning) takeMeasurement(options bench.Options, diags *diag.Diagnostics) (made measurement, found bool) {
	sameName := func(m measurement) bool { return m.options.Benchmark.Name == options.Benchmark.Name }
	p.locked(func() {
		i := slices.IndexFunc(p.measured, func(m measurement) bool { return reflect.DeepEqual(m.options, options) })
		found = i >= 0
		if found {
			made = p.measured[i]
			p.measured = slices.Delete(p.measured, i, i+1)
		} else if slices.ContainsFunc(p.measured, sameName) {
			diags.AddWarning("The benchmark was measured twice", "The bench_measure action has different arguments from this run, so the run could not use its results. Give both the same benchmark, fleet and prune.")
		}
	})
	return made, found
}

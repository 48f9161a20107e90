package provider

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

type specDataSource struct{ planning *planning }

func (specDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_spec"
}

func (specDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	byName := func(element attr.Type, description string) schema.Attribute {
		return schema.MapAttribute{ElementType: element, MarkdownDescription: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the built-in specs and yours, and gives each block as an object. The objects contain every setting and template, so apply runs exactly what was planned. " +
			"The page of the resource that takes an object describes its attributes.",
		Attributes: map[string]schema.Attribute{
			"paths": schema.ListAttribute{
				MarkdownDescription: "Your spec files, or folders of them. A block in them replaces the built-in one of the same name.",
				ElementType:         types.StringType,
				Optional:            true,
			},
			"vars": schema.MapAttribute{
				MarkdownDescription: "New values for the targets' `vars`, as `--var` sets them. The key `NAME` sets a var in every target that has it, and `TARGET:NAME` in one. The values show in plans, even if they come from a sensitive variable.",
				ElementType:         types.StringType,
				Optional:            true,
			},
			"benchmarks": byName(convert.Benchmark.Type, "The benchmarks, by name. Pass one as `benchmark` to `bench_run` and `bench_gate`."),
			"profiles":   byName(convert.Profile.Type, "The profiles, by name. Pass one as `profile` to `bench_run`, `bench_versus` or `bench_bisect`."),
			"suites":     byName(convert.Suite.Type, "The suites, by name. Pass one as `suite` to `bench_run`."),
			"limits":     byName(convert.Limits.Type, "The limits, by name. Pass one as `limits` to `bench_run`, `bench_versus` or `bench_bisect`."),
			"targets":    byName(convert.Target.Type, "The targets, by name. List some in `targets` of `bench_run` or `bench_versus`."),
			"fleets":     byName(convert.Fleet.Type, "The fleets, by name. Pass one as `spec` to `bench_fleet`."),
		},
	}
}

func (s specDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	at := path.Root("paths")
	var given types.List
	var vars map[string]*string
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, at, &given)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("vars"), &vars)...)
	if resp.Diagnostics.HasError() {
		return
	}
	paths, ok := optionalStrings(at, given, &resp.Diagnostics)
	if !ok {
		return
	}

	set := map[string]string{}
	for name, value := range vars {
		if value != nil {
			set[name] = *value
		}
	}
	loaded, err := spec.LoadWithVars(ctx, set, paths...)
	if errors.Is(err, context.Canceled) {
		resp.Diagnostics.AddError("Interrupted", "Terraform was stopped while the spec was being read.")
		return
	}
	if err == nil {
		for _, name := range slices.Sorted(maps.Keys(loaded.Benchmarks)) {
			err = errors.Join(err, bench.ValidateBenchmark(loaded.Benchmarks[name]))
		}
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(at, "Invalid spec", err.Error())
		return
	}
	if err := addSSHPorts(ctx, loaded.Fleets, loaded.Benchmarks); err != nil {
		resp.Diagnostics.AddError("Cannot read ssh's configuration", err.Error())
		return
	}
	for name, value := range map[string]attr.Value{
		"benchmarks": convert.MapOf(convert.Benchmark).Encode(loaded.Benchmarks),
		"profiles":   convert.MapOf(convert.Profile).Encode(loaded.Profiles),
		"suites":     convert.MapOf(convert.Suite).Encode(loaded.Suites),
		"limits":     convert.MapOf(convert.Limits).Encode(loaded.Limits),
		"targets":    convert.MapOf(convert.Target).Encode(loaded.Targets),
		"fleets":     convert.MapOf(convert.Fleet).Encode(loaded.Fleets),
	} {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
	s.planning.addSpec(resp.State.Raw)
}

// addSSHPorts completes each address, so that a plan shows the port that apply will use.
func addSSHPorts(ctx context.Context, fleets map[string]spec.Fleet, benchmarks map[string]spec.Benchmark) (err error) {
	for name, fleet := range fleets {
		if fleets[name], err = bench.WithSSHPorts(ctx, fleet); err != nil {
			return err
		}
	}
	for name, benchmark := range benchmarks {
		if benchmark.Fleet, err = bench.WithSSHPorts(ctx, benchmark.Fleet); err != nil {
			return err
		}
		benchmarks[name] = benchmark
	}
	return nil
}

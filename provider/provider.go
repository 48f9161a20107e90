// Package provider is the Terraform adapter: schemas and conversion. It
// measures nothing itself, and imports only the public packages of bench.
package provider

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Address is the source that configurations give in required_providers.
const Address = "terraform.local/rampbench/bench"

const defaultResultsDir = "results"

// New returns the provider. A program that serves it must call
// bench.RunAgentIfAsked first, unless every configuration names an agent.
func New() provider.Provider { return benchProvider{newPlanning()} }

type benchProvider struct{ planning *planning }

// settings is the provider block. It may be unknown at plan, so only apply
// reads it: Terraform configures the provider again before that.
type settings struct {
	ResultsDir  types.String `tfsdk:"results_dir"`
	Agent       types.String `tfsdk:"agent"`
	PrivateKeys types.List   `tfsdk:"private_keys"`
}

// resultsPath returns the absolute path of a name in the results folder.
func (s settings) resultsPath(name string) (string, error) {
	dir := defaultResultsDir
	if !s.ResultsDir.IsNull() {
		dir = s.ResultsDir.ValueString()
	}
	abs, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil {
		return "", fmt.Errorf("resolve results_dir: %w", err)
	}
	return abs, nil
}

func (benchProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "bench"
}

func (benchProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Measures how much load a proxy or HTTP service sustains, at what latency and cost.",
		Attributes: map[string]schema.Attribute{
			"results_dir": schema.StringAttribute{
				MarkdownDescription: "The folder for new runs and reports. Changing it moves nothing and measures nothing again. Default `" + defaultResultsDir + "`, in the working directory.",
				Optional:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"private_keys": schema.ListAttribute{
				MarkdownDescription: "SSH keys to try on every host, as PEM text. The provider writes them to no state or result, and changing them replaces nothing.",
				ElementType:         types.StringType,
				Optional:            true,
				Sensitive:           true,
			},
			"agent": schema.StringAttribute{
				MarkdownDescription: "The path of the binary to start on each host as the agent. By default the provider looks for one in its own folder, or uses its own binary.",
				Optional:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
		},
	}
}

func (benchProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var s settings
	resp.Diagnostics.Append(req.Config.Get(ctx, &s)...)
	resp.ResourceData, resp.ActionData = s, s
}

func (p benchProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return specDataSource(p) },
	}
}

func (p benchProvider) Resources(context.Context) []func() resource.Resource {
	named := func(name string) logical { return logical{name: name, planning: p.planning} }
	return []func() resource.Resource{
		func() resource.Resource { return &fleetResource{named("fleet")} },
		func() resource.Resource { return &runResource{measuring{named("run")}} },
		func() resource.Resource { return &versusResource{measuring{named("versus")}} },
		func() resource.Resource { return &bisectResource{measuring{named("bisect")}} },
		func() resource.Resource { return &reportResource{named("report")} },
		func() resource.Resource { return &publishResource{named("publish")} },
		func() resource.Resource { return &gateResource{named("gate")} },
	}
}

func (p benchProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{
		func() action.Action { return &measureAction{measuring{logical{planning: p.planning}}} },
	}
}

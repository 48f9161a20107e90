package provider

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// undoTimeout bounds the cleaning up after a Create that failed or was interrupted.
const undoTimeout = time.Minute

var handlePath = path.Root("handle")

// fleetResource dials nothing on a refresh, so that a plan works while the hosts are down.
type fleetResource struct{ logical }

var (
	_ resource.ResourceWithConfigure      = (*fleetResource)(nil)
	_ resource.ResourceWithValidateConfig = (*fleetResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*fleetResource)(nil)
)

func (*fleetResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := maps.Clone(convert.Fleet.Attributes)
	attributes["spec"] = schema.SingleNestedAttribute{
		MarkdownDescription: "A fleet of a spec, from `fleets` of `bench_spec` or the `fleet` of a benchmark. Any other argument that you set overrides its value.",
		Optional:            true,
		Attributes:          convert.Fleet.Attributes,
	}
	attributes["handle"] = computedString("Pass this as `fleet` to `bench_run`, `bench_versus` and `bench_bisect`. Treat it as opaque. It contains addresses, paths and public keys, but no secret.")
	attributes["machines"] = schema.ListNestedAttribute{
		MarkdownDescription: "The hardware and kernel of each host, as found when the fleet was created.",
		Computed:            true,
		NestedObject:        machineSchema,
		PlanModifiers:       []planmodifier.List{listplanmodifier.UseStateForUnknown()},
	}
	resp.Schema = schema.Schema{
		Version:             1,
		MarkdownDescription: "The machines that runs use. Apply installs the agent on each host over SSH, and destroy removes all that bench put there. A fleet without hosts is this machine.",
		Attributes:          attributes,
	}
}

func (*fleetResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := req.Config
	config.Raw = withStandIns(config.Raw)
	decodeFleet(ctx, config, &resp.Diagnostics)
}

// ModifyPlan gives the handle as soon as the arguments are known. An unknown
// one would replace every run on a fleet that is merely made again.
func (*fleetResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	if !req.State.Raw.IsNull() {
		resp.RequiresReplace = changedArguments(req.State.Raw, req.Plan.Raw)
	}
	if fleet, ok := decodeFleet(ctx, req.Config, &resp.Diagnostics); ok {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, handlePath, formatHandle(fleet))...)
	}
}

func (r *fleetResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.planning.beginApply()
	fleet, ok := decodeFleet(ctx, req.Config, &resp.Diagnostics)
	if !ok {
		return
	}
	access, ok := r.settings.access(fleet, &resp.Diagnostics)
	if !ok {
		return
	}
	machines, keep := prepare(ctx, access, &resp.Diagnostics)
	if !keep {
		return
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, handlePath, formatHandle(fleet))...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("machines"), machines)...)
}

// prepare readies the hosts, and undoes that if it fails. It reports whether the
// state must keep the fleet, as it must while anything may be left on a host.
func prepare(ctx context.Context, access bench.Access, diags *diag.Diagnostics) (machines types.List, keep bool) {
	hosts, err := bench.Prepare(ctx, access)
	if err == nil {
		return machinesValue(ctx, hosts, diags), true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	warnings, undoErr := bench.Destroy(ctx, access)
	detail := err.Error()
	if keep = undoErr != nil || len(warnings) > 0; keep {
		detail += "\n\nNot every host could be cleaned, so the fleet is kept as tainted. The next apply or destroy tries again."
	}
	diags.AddError("Cannot prepare the fleet", detail)
	return types.ListNull(machineSchema.Type()), keep
}

// Update stores new credentials. Every other change replaces the fleet.
func (*fleetResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if fleet, ok := decodeFleet(ctx, req.Config, &resp.Diagnostics); ok {
		resp.State.Raw = req.Plan.Raw
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, handlePath, formatHandle(fleet))...)
	}
}

func (r *fleetResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	r.planning.beginApply()
	fleet, ok := decodeFleet(ctx, tfsdk.Config(req.State), &resp.Diagnostics)
	if !ok {
		return
	}
	access, ok := r.settings.access(fleet, &resp.Diagnostics)
	if !ok {
		return
	}
	warnings, err := bench.Destroy(ctx, access)
	if len(warnings) > 0 {
		resp.Diagnostics.AddWarning("Not every host was cleaned", strings.Join(warnings, "\n"))
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot clean the fleet", err.Error())
	}
}

var machineSchema = schema.NestedAttributeObject{Attributes: attributes{
	"role":         computedString("The host's role."),
	"cpu_model":    computedString("The processor, if the kernel names it."),
	"cores":        computedInt("The number of cores."),
	"memory_bytes": computedInt("The memory that the kernel reports."),
	"kernel":       computedString("The kernel's release."),
}}

type machineModel struct {
	Role     string  `tfsdk:"role"`
	CPUModel *string `tfsdk:"cpu_model"`
	Cores    int     `tfsdk:"cores"`
	Memory   int64   `tfsdk:"memory_bytes"`
	Kernel   *string `tfsdk:"kernel"`
}

func machinesValue(ctx context.Context, hosts []result.Host, diags *diag.Diagnostics) types.List {
	machines := make([]machineModel, len(hosts))
	for i, host := range hosts {
		m := host.Machine
		machines[i] = machineModel{host.Role, orNull(m.CPUModel), m.Cores, m.Memory, orNull(m.Kernel)}
	}
	value, faults := types.ListValueFrom(ctx, machineSchema.Type(), machines)
	diags.Append(faults...)
	return value
}

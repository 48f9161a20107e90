package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var machineSchema = schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
	"role":         schema.StringAttribute{Computed: true, MarkdownDescription: "The host's role."},
	"cpu_model":    schema.StringAttribute{Computed: true, MarkdownDescription: "The processor, if the kernel names it."},
	"cores":        schema.Int64Attribute{Computed: true, MarkdownDescription: "The number of cores."},
	"memory_bytes": schema.Int64Attribute{Computed: true, MarkdownDescription: "The memory that the kernel reports."},
	"kernel":       schema.StringAttribute{Computed: true, MarkdownDescription: "The kernel's release."},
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

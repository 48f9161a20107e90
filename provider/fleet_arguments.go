package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// decodeFleet checks the arguments of a bench_fleet, and returns true if all are known and valid.
func decodeFleet(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (spec.Fleet, bool) {
	var arguments types.Object
	diags.Append(config.Get(ctx, &arguments)...)
	if diags.HasError() {
		return spec.Fleet{}, false
	}
	fleet, ok := convert.Fleet.Decode(path.Empty(), overSpec(ctx, arguments), diags)
	if !ok {
		return spec.Fleet{}, false
	}
	switch {
	case fleet.Name != "":
	case fleet.Hosts == nil:
		fleet.Name = thisMachine().Name
	default:
		fleet.Name = "ssh"
	}
	err := fleet.Validate()
	// Either would measure this machine in the place of those that were meant.
	if len(fleet.Hosts) == 0 && (fleet.Hosts != nil || len(fleet.Sizes) > 0) {
		err = errors.Join(err, errors.New("there are no hosts. List them in hosts. To use this machine instead, leave out both hosts and sizes"))
	}
	if err != nil {
		diags.AddError("Invalid fleet", err.Error())
		return spec.Fleet{}, false
	}
	if fleet, err = bench.WithSSHPorts(ctx, fleet); err != nil {
		diags.AddError("Cannot read ssh's configuration", err.Error())
		return spec.Fleet{}, false
	}
	for _, login := range logins(&fleet) {
		login.HostKey = strings.TrimSpace(login.HostKey)
	}
	return fleet, true
}

// overSpec returns the arguments, with the value that spec has for each that is null.
func overSpec(ctx context.Context, arguments types.Object) types.Object {
	values := arguments.Attributes()
	base := values["spec"].(types.Object)
	if base.IsUnknown() {
		return types.ObjectUnknown(arguments.AttributeTypes(ctx))
	}
	for name, value := range base.Attributes() {
		if values[name].IsNull() {
			values[name] = value
		}
	}
	return types.ObjectValueMust(arguments.AttributeTypes(ctx), values)
}

// withStandIns fills in what a cloud knows only once its machines exist, so
// that any other mistake fails the plan before they are paid for.
func withStandIns(arguments tftypes.Value) tftypes.Value {
	return rewrite(arguments, func(name string, value tftypes.Value) tftypes.Value {
		switch {
		case value.IsKnown():
		case name == "address":
			return tftypes.NewValue(tftypes.String, "unknown.invalid:22")
		case name == "bastion", name == "user", name == "load_address", slices.Contains(accessArguments, name):
			return tftypes.NewValue(value.Type(), nil)
		}
		return value
	})
}

// changedArguments lists the arguments that differ, or may, in more than the way in.
func changedArguments(state, plan tftypes.Value) path.Paths {
	arguments := func(resource tftypes.Value) (byName map[string]tftypes.Value) {
		_ = clearAccess(resource).As(&byName) // a resource is an object
		return byName
	}
	before, after := arguments(state), arguments(plan)
	var changed path.Paths
	for _, name := range append(slices.Sorted(maps.Keys(convert.Fleet.Attributes)), "spec") {
		if !before[name].Equal(after[name]) {
			changed.Append(path.Root(name))
		}
	}
	return changed
}

// clearAccess makes the accessArguments null, at any depth.
func clearAccess(root tftypes.Value) tftypes.Value {
	return rewrite(root, func(name string, value tftypes.Value) tftypes.Value {
		if slices.Contains(accessArguments, name) {
			return tftypes.NewValue(value.Type(), nil)
		}
		return value
	})
}

// rewrite passes each attribute, at any depth, through change, which must keep its type.
func rewrite(root tftypes.Value, change func(name string, value tftypes.Value) tftypes.Value) tftypes.Value {
	out, err := tftypes.Transform(root, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if name, ok := at.LastStep().(tftypes.AttributeName); ok {
			return change(string(name), value), nil
		}
		return value, nil
	})
	if err != nil {
		panic(err)
	}
	return out
}

package provider

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/provider/internal/changes"
)

// A summary ends a plan that will measure. It is a warning, since Terraform prints nothing else after the plan.
type summary struct {
	// subject says what is measured.
	subject string
	// sentences follow the settings that change.
	sentences []string
}

// summarise adds the summary of a resource that measures, if this plan makes or replaces it.
func (m *measuring) summarise(req resource.ModifyPlanRequest, diags *diag.Diagnostics, describe func() summary) {
	hasState := !req.State.Raw.IsNull()
	var before, after changes.Arguments
	var changed []string
	if hasState {
		before, after = measuringArguments(req, req.State.Raw), measuringArguments(req, req.Config.Raw)
		changed = slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(name string) bool { return after[name].Equal(before[name]) })
	}
	m.planning.summarise(req.Config.Raw, hasState, len(changed) > 0, func() diag.Diagnostic {
		s := describe()
		var detail []string
		if len(changed) > 0 {
			detail = changes.Between(before, after, m.planning.specTexts())
			if detail == nil {
				detail = []string{strings.Join(changed, ", ") + " is written differently, but has the same settings"}
			}
		}
		for i, line := range detail {
			detail[i] = "  " + line // Terraform leaves indented lines unwrapped
		}
		for _, sentence := range s.sentences {
			detail = append(detail, sentence+".")
		}
		return diag.NewWarningDiagnostic(validUTF8(m.planning.distinct("This plan measures "+s.subject)), validUTF8(strings.Join(detail, "\n")))
	}, diags)
}

// measuringArguments returns those of a resource's arguments whose change measures again.
func measuringArguments(req resource.ModifyPlanRequest, resource tftypes.Value) changes.Arguments {
	var all map[string]tftypes.Value
	_ = resource.As(&all) // a resource is an object
	arguments := changes.Arguments{}
	for name, attribute := range req.Plan.Schema.GetAttributes() {
		value := all[name]
		switch {
		case attribute.IsComputed(), name == "prune":
		case name == "benchmark":
			arguments[name] = whatIsMeasured(value)
		case name == "fleet":
			text, _ := textOf(value)
			if fleet, err := parseHandle(text); err == nil {
				value = tftypes.NewValue(tftypes.String, formatHandle(withoutAccess(fleet)))
			}
			arguments[name] = value
		default:
			arguments[name] = value
		}
	}
	return arguments
}

// whatIsMeasured returns a benchmark without its name, its descriptions, the way into its fleet, and where a history's folder is, which differs between checkouts.
func whatIsMeasured(benchmark tftypes.Value) tftypes.Value {
	var attributes map[string]tftypes.Value
	if !benchmark.IsKnown() || benchmark.IsNull() || benchmark.As(&attributes) != nil {
		return benchmark
	}
	attributes = maps.Clone(attributes)
	attributes["name"], attributes["fleet"] = tftypes.NewValue(tftypes.String, nil), clearAccess(attributes["fleet"])
	if history, given := textOf(attributes["history"]); given && filepath.IsAbs(history) {
		attributes["history"] = tftypes.NewValue(tftypes.String, filepath.Base(history))
	}
	return rewrite(tftypes.NewValue(benchmark.Type(), attributes), func(name string, value tftypes.Value) tftypes.Value {
		if name == "description" {
			return tftypes.NewValue(value.Type(), nil)
		}
		return value
	})
}

// parenthesised leaves out the names that are empty.
func parenthesised(names ...string) string {
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) == 0 {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func timeOr(given types.String, fallback string) string {
	if given.IsUnknown() {
		return "its max_time"
	}
	return cmp.Or(given.ValueString(), fallback)
}

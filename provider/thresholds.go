package provider

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// thresholdsAttribute is a list of maps, since Terraform would drop a misspelt attribute of an object before the provider saw it.
func thresholdsAttribute(metrics []string) schema.Attribute {
	return schema.ListAttribute{
		MarkdownDescription: "Fixed minimums and maximums. Each has a `metric`, and a `min` or a `max` in that metric's unit. For `error_rate` and `steal` that is a share below 1: 0.001 is 0.1%. " +
			"`target`, `profile`, `scenario` and `limits` apply it only to the results with that name. " +
			"It is checked against the median of the rounds, but for `error_rate`, `collapsed_to_rps` and `steal` against the worst round. " +
			"It also fails if the figure is missing, or is a lower bound that cannot show that the threshold is met. " +
			"The metrics are " + strings.Join(metrics, ", ") + ".",
		ElementType:   types.MapType{ElemType: types.StringType},
		Optional:      true,
		PlanModifiers: []planmodifier.List{keepEqualThresholds{}, listplanmodifier.RequiresReplace()},
	}
}

// decodeThresholds checks each key and each value that is known, and returns true if all are valid, and all but the bounds are known.
func decodeThresholds(list types.List, diags *diag.Diagnostics) (thresholds []analysis.Threshold, ok bool) {
	ok = !list.IsUnknown()
	for i, element := range list.Elements() {
		at := path.Root("thresholds").AtListIndex(i)
		refuse := func(format string, args ...any) {
			ok = false
			diags.AddAttributeError(at, "Invalid threshold", at.String()+" "+fmt.Sprintf(format, args...))
		}
		var t analysis.Threshold
		var open bool
		names := map[string]*string{"metric": (*string)(&t.Metric), "target": &t.Target, "profile": &t.Profile, "scenario": &t.Scenario, "limits": &t.Limits}
		bounds := map[string]**float64{"min": &t.Min, "max": &t.Max}
		entries := element.(types.Map).Elements()
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			switch value := entries[key].(types.String); {
			case names[key] == nil && bounds[key] == nil:
				refuse("has the key %q. The keys are metric, min, max, target, profile, scenario and limits.", key)
			case value.IsUnknown() && bounds[key] != nil:
				open = true
			case value.IsUnknown():
				ok = false
			case value.IsNull():
			case names[key] != nil:
				*names[key] = value.ValueString()
			default:
				bound, err := strconv.ParseFloat(value.ValueString(), 64)
				*bounds[key] = &bound
				if err != nil {
					refuse("has a %s that is no number, such as 20000 or 0.001.", key)
				}
			}
		}
		metric, found := entries["metric"]
		if element.IsUnknown() {
			ok = false
		} else if !found || metric.IsNull() {
			refuse("needs a metric.")
		}
		if open && t.Min == nil && t.Max == nil {
			t.Min = new(0.0) // a stand-in, so that the rest is checked
		}
		thresholds = append(thresholds, t)
	}
	return thresholds, ok
}

// keepEqualThresholds plans the stored thresholds if they mean the same. The first release stored a null for each key that was left out.
type keepEqualThresholds struct{}

func (keepEqualThresholds) Description(context.Context) string {
	return "Thresholds that mean the same are no change."
}

func (k keepEqualThresholds) MarkdownDescription(ctx context.Context) string {
	return k.Description(ctx)
}

func (keepEqualThresholds) PlanModifyList(ctx context.Context, req planmodifier.ListRequest, resp *planmodifier.ListResponse) {
	if planned, err := req.PlanValue.ToTerraformValue(ctx); err != nil || !planned.IsFullyKnown() {
		return
	}
	var ignored diag.Diagnostics // validation has reported them
	before, beforeOK := decodeThresholds(req.StateValue, &ignored)
	after, afterOK := decodeThresholds(req.PlanValue, &ignored)
	if beforeOK && afterOK && before != nil && reflect.DeepEqual(before, after) {
		resp.PlanValue = req.StateValue
	}
}

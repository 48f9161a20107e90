package provider

import (
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

// measuringModel is what the resources that measure share. Before apply, any part of it may be unknown.
type measuringModel struct {
	Fleet      types.String  `tfsdk:"fleet"`
	Profile    types.Object  `tfsdk:"profile"`
	Limits     types.Object  `tfsdk:"limits"`
	MinEffect  types.Float64 `tfsdk:"min_effect"`
	MaxTime    types.String  `tfsdk:"max_time"`
	CPUProfile types.Bool    `tfsdk:"cpu_profile"`
	Triggers   types.Map     `tfsdk:"triggers"`
	Dir        types.String  `tfsdk:"dir"`
}

// withMeasuring adds those attributes of measuringModel that mean the same in each resource.
func withMeasuring(own attributes) attributes {
	maps.Copy(own, attributes{
		"fleet": schema.StringAttribute{
			MarkdownDescription: "The machines to run on, as the `handle` of a `bench_fleet`. Default: the fleet that a `benchmark` names, or else this machine.",
			Optional:            true,
			PlanModifiers:       []planmodifier.String{replaceOnOtherMachines()},
		},
		"triggers": replacingTextMap("Change any of these values to measure again. The ID of a CI job is a typical one."),
		"dir":      createdText("The absolute path of the folder that contains this run's raw results and report."),
	})
	return own
}

func targetsAttribute(target attributes, description string, size validator.List) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: description,
		Required:            true,
		NestedObject:        schema.NestedAttributeObject{Attributes: target},
		Validators:          []validator.List{size},
		PlanModifiers:       []planmodifier.List{listplanmodifier.RequiresReplace()},
	}
}

// targetWithSecretURL keeps a url, which may hold a password, out of plans. It is only for where a url can
// be measured, since Terraform then refuses a plain output of the whole resource.
func targetWithSecretURL() attributes {
	target := maps.Clone(convert.Target.Attributes)
	url := target["url"].(schema.StringAttribute)
	url.Sensitive = true
	target["url"] = url
	return target
}

// common checks each argument that is known, and returns true if the options can be validated as a whole.
// An unknown fleet, min_effect or max_time leaves its default in the options, so that it hides no mistake in the rest.
// At apply nothing is unknown.
func (m measuringModel) common(diags *diag.Diagnostics) (bench.Options, bool) {
	profile, profileOK := m.profile(diags)
	limits, limitsOK := m.limits(diags)
	fleet, fleetOK := m.fleet(diags)
	minEffect, minEffectOK := m.minEffect(diags)
	maxTime, maxTimeOK := decodeTime("max_time", m.MaxTime, diags)
	return bench.Options{
		Profile:    profile,
		Limits:     limits,
		Fleet:      fleet,
		MinEffect:  minEffect,
		MaxTime:    maxTime,
		CPUProfile: m.CPUProfile.ValueBool(),
		Dir:        defaultResultsDir, // a stand-in, since a run has no folder before it starts
	}, profileOK && limitsOK && fleetOK && minEffectOK && maxTimeOK
}

func decodeTargets(list types.List, diags *diag.Diagnostics) ([]spec.Target, bool) {
	all := len(list.Elements()) > 0
	var targets []spec.Target
	for i, element := range list.Elements() {
		if target, _ := convert.Target.Decode(path.Empty(), element, new(diag.Diagnostics)); convert.IsPacked(target) {
			diags.AddAttributeError(path.Root("targets"), "A benchmark's target cannot be used alone", "This target was taken out of a benchmark, which keeps its config in another attribute. "+
				"Pass the whole benchmark as the benchmark argument, or take the target from the targets of bench_spec.")
			return nil, false
		}
		target, ok := decodeValid(convert.Target, path.Root("targets").AtListIndex(i), element, diags)
		targets, all = append(targets, target), all && ok
		warnOfTarget(diags, path.Root("targets").AtListIndex(i), target)
	}
	return targets, all
}

func (m measuringModel) profile(diags *diag.Diagnostics) (spec.Profile, bool) {
	if m.Profile.IsNull() {
		return spec.Profile{}, true
	}
	profile, ok := decodeValid(convert.Profile, path.Root("profile"), m.Profile, diags)
	if ok {
		warnOfProfile(diags, path.Root("profile"), profile)
	}
	return profile, ok
}

// limits returns none for null, which leaves the default to package bench.
func (m measuringModel) limits(diags *diag.Diagnostics) ([]spec.Limits, bool) {
	if m.Limits.IsNull() {
		return nil, true
	}
	limits, ok := decodeValid(convert.Limits, path.Root("limits"), m.Limits, diags)
	return []spec.Limits{limits}, ok
}

func (m measuringModel) fleet(diags *diag.Diagnostics) (spec.Fleet, bool) {
	if m.Fleet.IsNull() || m.Fleet.IsUnknown() {
		return thisMachine(), true
	}
	fleet, err := parseHandle(m.Fleet.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root("fleet"), "Invalid fleet", err.Error())
	}
	return fleet, err == nil
}

// minEffect refuses 0, which package bench would take for its default.
func (m measuringModel) minEffect(diags *diag.Diagnostics) (float64, bool) {
	share := m.MinEffect.ValueFloat64()
	if m.MinEffect.IsNull() || m.MinEffect.IsUnknown() || share > 0 && share < 1 {
		return share, true
	}
	diags.AddAttributeError(path.Root("min_effect"), "Invalid min_effect",
		fmt.Sprintf("min_effect is %g, but must be a share above 0 and below 1, such as 0.05 for 5%%.", share))
	return 0, false
}

// decodeTime likewise refuses 0.
func decodeTime(name string, text types.String, diags *diag.Diagnostics) (time.Duration, bool) {
	if text.IsNull() || text.IsUnknown() {
		return 0, true
	}
	at := path.Root(name)
	limit, ok := convert.Duration.Decode(at, text, diags)
	if ok && limit <= 0 {
		diags.AddAttributeError(at, "Invalid "+name, fmt.Sprintf(`%s is %s, but must be more than 0, such as "2m".`, name, text))
	}
	return limit, limit > 0
}

// onlyLimits returns zero limits for none.
func onlyLimits(o bench.Options) spec.Limits {
	if len(o.Limits) == 0 {
		return spec.Limits{}
	}
	return o.Limits[0]
}

// optionalStrings takes null for an empty list.
func optionalStrings(at path.Path, list types.List, diags *diag.Diagnostics) ([]string, bool) {
	if list.IsNull() {
		return nil, true
	}
	return convert.ListOf(convert.String).Decode(at, list, diags)
}

// decodeRef puts a stand-in in the place of an unknown ref, so that a target without a git source still fails the plan.
func decodeRef(at path.Path, value attr.Value, diags *diag.Diagnostics) (string, bool) {
	if value.IsUnknown() {
		return "unknown", true
	}
	return convert.String.Decode(at, value, diags)
}

// decodeValid converts a value and, once all of it is known, applies the rules of its type.
// Terraform spells out every value, so a zero here is refused and gets no default.
func decodeValid[T interface{ Validate() error }](codec convert.Codec[T], at path.Path, value attr.Value, diags *diag.Diagnostics) (T, bool) {
	decoded, ok := codec.Decode(at, value, diags)
	if !ok {
		return decoded, false
	}
	err := decoded.Validate()
	if err != nil {
		diags.AddAttributeError(at, "Invalid "+at.String(), err.Error())
	}
	return decoded, err == nil
}

// validate calls check, which reads m. What only a fleet's hosts make wrong is a warning, and an error at apply: they may
// have been unknown when they were made, and Terraform validates before it destroys, so an error would leave them running.
func (m *measuringModel) validate(diags *diag.Diagnostics, check func(*diag.Diagnostics)) {
	if fleet, ok := m.fleet(new(diag.Diagnostics)); !ok || len(fleet.Hosts) == 0 {
		check(diags)
		return
	}
	var onHosts diag.Diagnostics
	check(&onHosts)
	m.Fleet = types.StringUnknown()
	check(diags)
	if diags.HasError() {
		return
	}
	for _, fault := range onHosts.Errors() {
		diags.AddAttributeWarning(path.Root("fleet"), "Apply will refuse this fleet", fault.Detail())
	}
}

package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// resultFields is a result as in report.json, changed where Terraform's attributes differ.
type resultFields = map[string]any

// fieldsOf has empty lists and not null ones, so that conditions can loop over them.
func fieldsOf(r analysis.Result) (fields resultFields, err error) {
	r.Curve, r.Spectrum, r.Reasons = nil, nil, append([]analysis.Reason{}, r.Reasons...)
	if r.Rounds < 2 {
		r.Spread = nil
	}
	text, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return nil, err
	}
	for name, figure := range r.Other {
		fields[string(name)] = figure.Value
	}
	// Terraform looks an entry or an event up by its name.
	for _, list := range []string{"mix", "events"} {
		if parts, found := fields[list].([]any); found {
			byName := resultFields{}
			for _, part := range parts {
				byName[part.(resultFields)["name"].(string)] = part
			}
			fields[list] = byName
		}
	}
	if r.Fingerprint == "" {
		delete(fields, "fingerprint")
	}
	if r.Rank != nil {
		fields["tied"] = append([]string{}, r.Tied...)
	}
	if latency, ok := fields["latency_us"].(resultFields); ok {
		latency["at_least"] = append([]string{}, r.Latency.AtLeast...)
	}
	with := func(outcome analysis.Outcome) []string {
		names := []string{}
		for _, c := range r.Checks {
			if c.Outcome == outcome {
				names = append(names, string(c.Check))
			}
		}
		slices.Sort(names)
		return names
	}
	// The scenarios of a suite repeat their checks.
	fields["checks"] = resultFields{"passed": len(with(analysis.Passed)), "failed": slices.Compact(with(analysis.Broken)), "relaxed": slices.Compact(with(analysis.Relaxed))}
	return fields, nil
}

func (o outcome) fields() (resultFields, error) {
	fields, err := fieldsOf(o.Result)
	if err != nil || o.scenarios == nil {
		return fields, err
	}
	scenarios := map[string]resultFields{}
	for name, r := range o.scenarios {
		if scenarios[name], err = fieldsOf(r); err != nil {
			return nil, err
		}
	}
	fields["scenarios"] = scenarios
	return fields, nil
}

// validUTF8 guards text that came from a target, since Terraform's protocol takes nothing else.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func resultsValue(ctx context.Context, report analysis.Report, key func(analysis.Subject) string) (_ types.Map, err error) {
	results := map[string]resultFields{}
	for _, o := range outcomes(report, key) {
		if results[o.key], err = o.fields(); err != nil {
			return types.Map{}, err
		}
	}
	return viaJSON[types.Map](ctx, types.MapType{ElemType: resultSchema.Type()}, results)
}

// viaJSON lets a type pick its attributes from the JSON of some data. What that lacks is null.
func viaJSON[V attr.Value](ctx context.Context, typ attr.Type, data any) (stored V, err error) {
	text, err := json.Marshal(data)
	if err != nil {
		return stored, err
	}
	lenient := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	raw, err := tfprotov6.RawState{JSON: text}.UnmarshalWithOpts(typ.TerraformType(ctx), lenient)
	if err != nil {
		return stored, err
	}
	value, err := typ.ValueFromTerraform(ctx, raw)
	stored, _ = value.(V)
	return stored, err
}

// pendingResults returns results of which only the keys are known.
func pendingResults(targets []string) types.Map {
	typ := resultSchema.Type().(types.ObjectType)
	results := map[string]attr.Value{}
	for _, name := range targets {
		results[name] = types.ObjectUnknown(typ.AttrTypes)
	}
	return types.MapValueMust(typ, results)
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return new(validUTF8(s))
}

// An outcome is all that a run says of one target, under one workload and one set of limits.
type outcome struct {
	key string
	// Result is that of the profile, or sums up the scenarios without figures.
	analysis.Result
	scenarios map[string]analysis.Result
}

// outcomes has one element for each key, in the order of the report.
func outcomes(report analysis.Report, key func(analysis.Subject) string) []outcome {
	var names []string
	byKey := map[string][]analysis.Result{}
	for _, r := range report.Results {
		name := key(r.Subject())
		if byKey[name] == nil {
			names = append(names, name)
		}
		byKey[name] = append(byKey[name], r)
	}
	all := make([]outcome, len(names))
	for i, name := range names {
		results := byKey[name]
		all[i].key, all[i].Result = name, results[0]
		if results[0].Scenario == "" {
			continue
		}
		all[i] = outcome{name, sumUp(results), map[string]analysis.Result{}}
		for _, r := range results {
			all[i].scenarios[r.Scenario] = r
		}
	}
	return all
}

// sumUp leaves out the scenarios that a target skips, unless it ran none.
func sumUp(scenarios []analysis.Result) analysis.Result {
	isSkipped := func(r analysis.Result) bool { return r.Status == analysis.Skipped }
	if ran := slices.DeleteFunc(slices.Clone(scenarios), isSkipped); len(ran) > 0 {
		scenarios = ran
	}
	worstLast := []analysis.Status{analysis.OK, analysis.Degraded, analysis.Skipped, analysis.Failed, analysis.Invalid}
	sum := analysis.Result{Target: scenarios[0].Target, Suite: scenarios[0].Suite, Status: analysis.OK}
	where := map[analysis.Reason][]string{}
	for _, r := range scenarios {
		if slices.Index(worstLast, r.Status) > slices.Index(worstLast, sum.Status) {
			sum.Status = r.Status
		}
		sum.Version, sum.Instance, sum.Output = cmp.Or(sum.Version, r.Version), cmp.Or(sum.Instance, r.Instance), cmp.Or(sum.Output, r.Output)
		sum.Checks = append(sum.Checks, r.Checks...)
		for _, reason := range r.Reasons {
			if where[reason] == nil {
				sum.Reasons = append(sum.Reasons, reason)
			}
			where[reason] = append(where[reason], r.Scenario)
		}
	}
	for i, reason := range sum.Reasons {
		if names := where[reason]; len(names) < len(scenarios) {
			sum.Reasons[i].Message = "in " + strings.Join(names, ", ") + ": " + reason.Message
		}
	}
	return sum
}

package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// ModifyPlan sums up what will be measured. It also gives a new run the keys of its results,
// so that for_each can use them, and a mistyped key fails before the measurement, not after it.
func (r *runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var run, earlier runModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &run)...)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &earlier)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	options, plan, known := run.plan()
	if known {
		r.planning.addRun(plannedRun{&options, plan.Shared && !run.Fleet.IsUnknown()})
	} else {
		r.planning.addRun(plannedRun{})
	}
	r.summarise(req, &resp.Diagnostics, func() summary {
		if !known {
			return summary{"a run whose details are not known yet", []string{"Some of its arguments are known only at apply, or do not fit its fleet. " +
				"So this plan cannot say how long it takes, or which trends it breaks"}}
		}
		s := summary{subject: subjectOf(options, plan)}
		if !req.State.Raw.IsNull() {
			s.sentences = run.trendsAfter(earlier, plan)
		}
		s.sentences = append(s.sentences, "It takes "+plan.String())
		return s
	})

	keys, all := run.targetNames()
	if !run.Benchmark.IsNull() {
		keys, all = nil, known
		key := resultKeys(plan.Subjects)
		for _, subject := range plan.Subjects {
			keys = append(keys, key(subject))
		}
	}
	if all && req.State.Raw.IsNull() {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("results"), pendingResults(keys))...)
	}
}

// plan is false if the arguments are unknown or wrong, which validation has reported.
func (m runModel) plan() (bench.Options, bench.Plan, bool) {
	options, ok := m.options(new(diag.Diagnostics))
	if !ok {
		return options, bench.Plan{}, false
	}
	plan, err := options.Plan()
	return options, plan, err == nil
}

// trendsAfter says what becomes of the trends of the run that m replaces.
func (m runModel) trendsAfter(earlier runModel, plan bench.Plan) []string {
	_, before, ok := earlier.plan()
	if !ok {
		return []string{"The earlier run's settings are no longer valid, so this plan cannot say which trends it breaks"}
	}
	if m.Fleet.IsUnknown() {
		plan.Fleet, plan.Shared = before.Fleet, before.Shared
		return append(plan.BrokenTrends(before), "Its fleet is known only at apply. If its machines, cores or architecture have changed, that breaks every trend")
	}
	if broken := plan.BrokenTrends(before); broken != nil {
		return broken
	}
	return []string{"It breaks no trend: new results can be compared with earlier ones"}
}

func subjectOf(o bench.Options, plan bench.Plan) string {
	if o.Benchmark.Name != "" {
		return fmt.Sprintf("benchmark %q", o.Benchmark.Name)
	}
	var targets []string
	for _, t := range o.Targets {
		targets = append(targets, t.Name)
	}
	last := plan.Subjects[len(plan.Subjects)-1]
	return analysis.Subject{Target: english.WordSeries(targets, "and"), Profile: last.Profile, Suite: last.Suite, Limits: last.Limits}.String()
}

// resultKeys returns what gives a result its key in results: the name of its target, and those of its profile and limits if the run has several.
func resultKeys(subjects []analysis.Subject) func(analysis.Subject) string {
	several := func(name func(analysis.Subject) string) func(analysis.Subject) string {
		first := slices.IndexFunc(subjects, func(s analysis.Subject) bool { return name(s) != "" })
		if slices.ContainsFunc(subjects, func(s analysis.Subject) bool { return name(s) != "" && name(s) != name(subjects[first]) }) {
			return name
		}
		return func(analysis.Subject) string { return "" }
	}
	profile, limits := several(func(s analysis.Subject) string { return s.Profile }), several(func(s analysis.Subject) string { return s.Limits })
	return func(s analysis.Subject) string {
		return strings.Join(slices.DeleteFunc([]string{s.Target, profile(s), limits(s)}, func(name string) bool { return name == "" }), "/")
	}
}

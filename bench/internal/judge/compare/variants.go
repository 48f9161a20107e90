package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// WithVariants replaces each name that the results have only as that of a sweep by the names of its variants, in their given order.
func WithVariants(names []string, results []analysis.Result) (all []string) {
	for _, name := range names {
		variants := seq.Filter(results, func(r analysis.Result) bool { return name != "" && r.VariantOf == name })
		slices.SortStableFunc(variants, func(a, b analysis.Result) int { return a.Listed - b.Listed })
		if variants == nil || slices.ContainsFunc(results, func(r analysis.Result) bool { return r.Target == name }) {
			all = append(all, name)
		} else {
			all = append(all, seq.Distinct(variants, func(r analysis.Result) string { return r.Target })...)
		}
	}
	return all
}

// overVariants returns the gate with a rule for each variant of a sweep that it names.
func overVariants(g analysis.Gate, results []analysis.Result) analysis.Gate {
	var thresholds []analysis.Threshold
	for _, t := range g.Thresholds {
		for _, t.Target = range WithVariants([]string{t.Target}, results) {
			thresholds = append(thresholds, t)
		}
	}
	g.Require, g.Controls, g.Thresholds = WithVariants(g.Require, results), WithVariants(g.Controls, results), thresholds
	return g
}

// noteVars says where a target was set otherwise than before.
func (c *comparer) noteVars(old, now analysis.Result) {
	if old.Target != now.Target || old.Vars == nil {
		return
	}
	names := maps.Clone(old.Vars)
	maps.Copy(names, now.Vars)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if before, after := old.Vars[name], now.Vars[name]; before != after {
			c.addNote("vars_differ", "%s: %s was %s, and is %s", now.Target, name, cmp.Or(before, "unset"), cmp.Or(after, "unset"))
		}
	}
}

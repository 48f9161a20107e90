package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// valueTable has a row for each of some targets or profiles, and a column for each value in which they differ.
type valueTable struct {
	// Of says what the rows are.
	Of      string
	Columns []string
	Rows    []valueRow
}

type valueRow struct {
	Name  string
	Cells []cell
}

// variantValues is the values of one target or profile, by name.
type variantValues struct {
	name   string
	values map[string]string
}

// differing returns the names of the values that are not the same in all.
func differing(all []variantValues) []string {
	every := map[string]string{}
	for _, v := range all {
		maps.Copy(every, v.values)
	}
	column := func(name string) []string {
		return seq.Map(all, func(v variantValues) string { return v.values[name] })
	}
	names := seq.Filter(slices.Sorted(maps.Keys(every)), func(name string) bool { return len(slices.Compact(column(name))) > 1 })
	// A value of for_each mostly repeats the var that it is given to.
	ofEach := func(name string) bool { return strings.HasPrefix(name, "each.") }
	return seq.Filter(names, func(name string) bool {
		return !ofEach(name) || !slices.ContainsFunc(names, func(other string) bool {
			return !ofEach(other) && !slices.ContainsFunc(all, func(v variantValues) bool { return v.values[name] != "" && v.values[name] != v.values[other] })
		})
	})
}

func newValueTable(of string, all []variantValues) valueTable {
	names := differing(all)
	t := valueTable{Of: of, Columns: seq.Map(names, textfmt.Printable)}
	for _, v := range all {
		t.Rows = append(t.Rows, valueRow{textfmt.Printable(v.name), seq.Map(names, func(name string) cell {
			return cell{Title: textfmt.Printable(name), Text: textfmt.Printable(v.values[name])}
		})})
	}
	return t
}

// inGivenOrder sorts results as their run was given their targets.
func inGivenOrder(results []analysis.Result) []analysis.Result {
	return slices.SortedStableFunc(slices.Values(results), func(a, b analysis.Result) int { return cmp.Compare(a.Listed, b.Listed) })
}

// asShown puts the results that share a rank in the order that was given, since that of their figures is chance.
func (g group) asShown() group {
	g.Results = slices.Clone(g.Results)
	for from, to := 0, 0; from < len(g.Results); from = to {
		to = from + 1
		for to < len(g.Results) && slices.Contains(g.Results[from].Tied, g.Results[to].Target) {
			to++
		}
		copy(g.Results[from:to], inGivenOrder(g.Results[from:to]))
	}
	return g
}

// targetValues has a table for each set of related targets whose vars differ. Targets are related if they are variants of one block, or report one version.
func targetValues(results []analysis.Result) (tables []valueTable) {
	targets := seq.Map(seq.GroupBy(inGivenOrder(results), targetOf), func(same []analysis.Result) analysis.Result {
		return same[max(slices.IndexFunc(same, analysis.Result.Measured), 0)]
	})
	kin := func(res analysis.Result) string {
		for _, other := range targets {
			if res.VariantOf != "" && other.VariantOf == res.VariantOf && other.Version != "" {
				return other.Version
			}
		}
		return cmp.Or(res.Version, res.VariantOf)
	}
	withVars := seq.Filter(targets, func(res analysis.Result) bool { return len(res.Vars) > 0 && (res.Suite == "" || kin(res) != "") })
	for _, related := range seq.GroupBy(withVars, kin) {
		if t := newValueTable("Target", seq.Map(related, varsOf)); len(t.Columns) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func varsOf(res analysis.Result) variantValues { return variantValues{res.Target, res.Vars} }

// profileValues returns the settings in which the profiles of some groups differ, as a spec spells them.
func profileValues(groups []group) []variantValues {
	all := seq.Map(groups, func(g group) variantValues { return variantValues{g.Results[0].Profile, map[string]string{}} })
	for i, g := range groups {
		for _, other := range groups {
			for _, d := range analysis.Differences(analysis.Settings{Profile: other.settings.Profile}, analysis.Settings{Profile: g.settings.Profile}) {
				name := strings.ReplaceAll(strings.TrimPrefix(d.Field, "profile."), "reference.", "reference_")
				all[i].values[name] = strings.TrimPrefix(cmp.Or(d.New, "differs in "+all[i].name), "unset")
			}
		}
	}
	return all
}

func (t valueTable) lines() []string {
	table := [][]string{append([]string{strings.ToLower(t.Of)}, t.Columns...)}
	columns := []int{0}
	for i := range t.Columns {
		columns = append(columns, i+1)
	}
	for _, r := range t.Rows {
		table = append(table, append([]string{r.Name}, seq.Map(r.Cells, func(c cell) string { return cmp.Or(c.Text, textfmt.Dash) })...))
	}
	return textfmt.Fitted(table, columns...)
}

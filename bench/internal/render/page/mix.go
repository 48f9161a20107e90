package page

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func mixPhrases(p spec.Profile) []string {
	names := seq.Map(p.Mix, func(e spec.MixEntry) string { return e.Name })
	return textfmt.NonEmpty(textfmt.When(len(names) > 0, "a mix of "+textfmt.Listed(names, 4)))
}

func describeEntry(p spec.Profile, e spec.MixEntry) string {
	var total float64
	for _, other := range p.Mix {
		total += other.Weight
	}
	share := textfmt.Percent(math.Round(1e5*e.Weight/total)/1e5) + " of the requests"
	if len(e.Paths) > 0 {
		e.Path, _, _ = strings.Cut(e.Paths[0], ",") // results keep only their number and a digest
	}
	return textfmt.JoinNonEmpty(", ", append([]string{share}, requestPhrases(e.Request)...)...)
}

// mixTables has a table for each entry. A result that is invalid keeps its counts, since they tell why.
func (g group) mixTables(names []chart.Label) (tables []partTable) {
	profile, delayed := g.settings.Profile, slices.ContainsFunc(g.Results, figure.AddedP50.Has)
	for _, e := range profile.Mix {
		t := partTable{Name: textfmt.Printable(e.Name), About: describeEntry(profile, e)}
		if !g.steady() {
			t.About += "; latency is taken where the whole mix runs at " + textfmt.PerSecond(profile.Reference.Rate)
		}
		if slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Rounds > 1 }) {
			t.About += "; the errors are those of the worst round"
		}
		for i, res := range g.Results {
			if j := slices.IndexFunc(res.Mix, func(of analysis.Entry) bool { return of.Name == e.Name }); j >= 0 {
				t.add(entryRow(names[i], res, res.Mix[j], delayed))
			}
		}
		if t.Rows != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

func entryRow(name chart.Label, res analysis.Result, e analysis.Entry, delayed bool) partRow {
	r := partRow{Name: name, Note: listFailures(e.Counts.Failed, e.Counts.Unexpected), Cells: []partCell{
		{cell: cell{Title: "Scheduled", Text: humanize.Comma(e.Counts.Scheduled)}},
		{cell: cell{Title: "Successful", Text: humanize.Comma(e.Counts.OK)}},
		cellOf("Errors", figure.Named(analysis.ErrorRate), e.Name, res),
		cellOf("p50", figure.Named(analysis.LatencyP50), e.Name, res),
		cellOf("p99", figure.Named(analysis.LatencyP99), e.Name, res),
	}}
	if delayed {
		r.Cells = append(r.Cells, cellOf("Added p50", figure.AddedP50, e.Name, res), cellOf("Added p99", figure.AddedP99, e.Name, res))
	}
	return r
}

package site

import (
	"cmp"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// sparkRuns is how many runs the small line in a table's row shows.
const sparkRuns = 30

// trendRow is a target's last result in a series.
type trendRow struct {
	Name                  chart.Label
	Version, Page, Reason string
	// Since is the day of the result, if the series has run without the target since.
	Since  string
	Status analysis.Status
	// Spark is the path of the first metric's recent values.
	Spark string
	// Cells is empty for a result without figures.
	Cells []trendCell
	// order is lower for a row that stands higher.
	order float64
}

type trendCell struct {
	Value, Unit, Change string
	Finding             analysis.Finding
	// Paired marks a change against the baseline, and not against earlier runs.
	Paired bool
}

// table has a row for each target that took part in the recent runs, the best first.
func (t series) table(top string) ([]string, []trendRow) {
	metrics := t.metrics()
	columns := seq.Map(metrics, func(f *figure.Figure) string { return textfmt.Capitalised(f.Title) })
	var rows []trendRow
	for i, target := range t.Targets {
		step := len(t.Steps) - 1
		for target.Results[step] == nil {
			step--
		}
		if step >= len(t.Steps)-recentRuns {
			row := t.row(i, step, metrics)
			row.Page = top + t.run(step).Page
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b trendRow) int { return cmp.Compare(a.order, b.order) })
	return columns, rows
}

func (t series) row(i, step int, metrics []*figure.Figure) trendRow {
	target := t.Targets[i]
	r := target.Results[step]
	row := trendRow{
		Name: t.name(i), Version: textfmt.Printable(r.Version), Status: r.Status, Reason: textfmt.Capitalised(textfmt.Printable(r.Reason)),
		Since: textfmt.When(step < len(t.Steps)-1, siteDay(t.run(step).Started)), Spark: t.spark(target.Lines[metrics[0].Name]), order: math.Inf(1),
	}
	if target.Kind == spec.Direct {
		row.Version = "the same load with no proxy"
	}
	if len(r.Figures) == 0 {
		return row
	}
	for _, metric := range metrics {
		cell := trendCell{Unit: page.UnitHeading(metric.Unit)}
		if value, ok := r.Figures[metric.Name]; ok {
			cell.Value = textfmt.Bounded(page.NotationOf(metric.Unit).Format(value.Median), value.AtLeast)
			if move, ok := lastMove(target, r, metric); ok {
				cell.Change, cell.Finding = signedShare(move.Delta), move.Finding
			}
		}
		if metric == figure.Sustained && r.Paired() {
			cell.Change, cell.Finding, cell.Paired = signedShare(*r.Pair.Change), r.Pair.Finding, true
		}
		row.Cells = append(row.Cells, cell)
	}
	if value, ok := r.Figures[metrics[0].Name]; ok && target.Kind != spec.Direct && row.Since == "" {
		row.order = -float64(metrics[0].Better) * value.Median
	}
	return row
}

// spark has a scale of its own, which is never so tight that noise fills it.
func (t series) spark(line trend.Line) string {
	const leastSpan = 0.1
	view := trendView{from: max(len(t.Steps)-sparkRuns, 0), to: len(t.Steps)}
	columns := t.columns(view)
	p := chart.Plot{Series: []chart.Series{{Samples: columns.samples(line)}}}
	low, high, ok := p.Bounds()
	if !ok || high.Y <= 0 {
		return ""
	}
	middle := (low.Y + high.Y) / 2
	y := chart.Scale{Low: min(low.Y, middle*(1-leastSpan)), High: max(high.Y, middle*(1+leastSpan))}
	return chart.Frame{X: columns.scale, Y: y}.Path(p.Series[0].Samples)
}

// Word puts a finding that is marked by a colour in a word too.
func (c trendCell) Word() string { return findingTags[c.Finding].Word }

// Span counts the table's columns.
func (s trendSummary) Span() int { return len(s.Columns) + 3 }

// Paired reports whether any change in the table is against a baseline.
func (s trendSummary) Paired() bool {
	return slices.ContainsFunc(s.Rows, func(r trendRow) bool { return slices.ContainsFunc(r.Cells, func(c trendCell) bool { return c.Paired }) })
}

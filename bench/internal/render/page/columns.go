package page

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// column is a figure that stands beside the one that ranks.
type column struct {
	figure.Column
	figure *figure.Figure
	format func(float64) string
}

// cell holds a figure, or the reason why there is none.
type cell struct {
	Title, Text, Absent string
}

// columns returns those that the figures declare for a kind of work, less those with nothing to say.
func (g group) columns(work workload.Kind) (columns []column) {
	byCost := g.byCost()
	if byCost {
		columns = append(columns, rateColumn)
	}
	for _, f := range figure.All() {
		if byCost && (f.Peak || f == figure.CPUPerRequest) {
			continue
		}
		for _, declared := range f.Columns {
			c := column{declared, f, NotationOf(f.Unit).Format}
			if c.AtReference && work == workload.Profile && !g.steady() {
				c.Hint = "at " + textfmt.Trimmed(g.settings.Profile.Reference.Rate) + "/s"
			}
			if f.Unit == figure.Requests && slices.ContainsFunc(g.Results, inBytes) {
				c.format = textfmt.PerSecond // beside MB/s, a rate in requests needs its unit
			}
			// A profile's table keeps a column to say why it is empty. Load on someone else's server has no such figures to miss.
			explains := work == workload.Profile && g.managed() && f.WhyAbsent != nil && (f.When == nil || slices.ContainsFunc(g.Results, f.When))
			filled := slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Measured() && c.read(res).Text != "" })
			if work.In(c.In) && (filled || explains) {
				columns = append(columns, c)
			}
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Or(a.Order, a.figure.Order) - cmp.Or(b.Order, b.figure.Order) })
	return columns
}

// Label stands beside a figure where the table has no heading.
func (c column) Label() string { return textfmt.JoinNonEmpty(", ", c.Title, c.Hint) }

func (c column) read(res analysis.Result) cell {
	out := cell{Title: c.Title}
	switch {
	case c.figure == nil:
		if res.Task != nil {
			out.Text = textfmt.Between(res.Task.MinMillis, res.Task.MaxMillis, textfmt.FromMillis)
		}
	case c.When != nil && !c.When(res), c.figure.Part == figure.OfEvent && !c.figure.Applies(res):
	case c.figure.In(res) != nil:
		// A row says once, at its sustained rate, that the rates are lower bounds.
		value := c.figure.In(res)
		out.Text = textfmt.Bounded(c.format(value.Value), value.AtLeast)
	case c.figure.WhyAbsent != nil:
		out.Absent = textfmt.Printable(c.figure.WhyAbsent(res))
	}
	return out
}

// rateColumn shows that the constant rate was held, where cost ranks the results.
var rateColumn = column{figure.Column{Title: "Rate", Hint: "req/s", Short: "req/s"}, figure.Sustained, textfmt.Trimmed}

// runsColumn is the one column that holds no figure, but the range of a task's runs.
var runsColumn = column{Column: figure.Column{Title: "Runs", Hint: "range", Short: "runs"}}

// total returns the column's figure for the target and its side services together, if they add to it.
func (c column) total(all analysis.Use) string {
	if c.figure == nil || c.figure.OfService == nil {
		return ""
	}
	return orDash(c.figure.OfService(all), c.format)
}

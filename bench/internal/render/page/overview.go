package page

import (
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// overviewColumns is how many figures fit side by side on the page and in print.
const overviewColumns = 12

// overview has a row for each scenario, and a column for each variant and target.
type overview struct {
	Variants []variant
	Targets  []chart.Label
	Bands    []overviewBand
	// Swept is set if the suite ran under several sets of limits.
	Swept bool
}

// overviewBand is the scenarios of one kind.
type overviewBand struct {
	Title, Note string
	Rows        []overviewRow
}

type overviewRow struct {
	ID, Title, Unit string
	Unranked        bool
	// Cells is by variant, then by target.
	Cells [][]overviewCell
}

type overviewCell struct {
	Name chart.Label
	// Status is empty where the scenario was not asked for.
	Status        analysis.Status
	Measured      bool
	Text, Tip     string
	Bar           float64
	First, Shared bool
}

// overviews cuts the overview into as many tables as its width takes.
func overviews(scenarios []scenarioSection, variants []variant, targets []chart.Label) []overview {
	var tables []overview
	for some := range slices.Chunk(variants, max(overviewColumns/len(targets), 1)) {
		for among := range slices.Chunk(targets, overviewColumns) {
			table := newOverview(scenarios, some, among)
			table.Swept = len(variants) > 1
			tables = append(tables, table)
		}
	}
	return tables
}

func newOverview(scenarios []scenarioSection, variants []variant, targets []chart.Label) overview {
	loads, tasks := overviewBand{Title: "Load", Note: "req/s; more is better"}, overviewBand{Title: "Tasks", Note: "median time; less is better"}
	steady := overviewBand{Title: "Constant rate", Note: "CPU per request; less is better"}
	for _, s := range scenarios {
		r := overviewRow{ID: s.ID, Title: s.Title, Unit: s.Unit, Unranked: s.Unlike != ""}
		for _, v := range variants {
			cells := make([]overviewCell, len(targets))
			for i, target := range targets {
				cells[i] = s.cells[cellKey{v.key, target.Series}]
				cells[i].Name = target
			}
			r.Cells = append(r.Cells, cells)
		}
		switch {
		case s.Task:
			tasks.Rows = append(tasks.Rows, r)
		case s.ByCost:
			steady.Rows = append(steady.Rows, r)
		default:
			loads.Rows = append(loads.Rows, r)
		}
	}
	return overview{Variants: variants, Targets: targets, Bands: slices.DeleteFunc([]overviewBand{loads, steady, tasks}, func(b overviewBand) bool { return len(b.Rows) == 0 })}
}

type cellKey struct {
	limits string
	series int
}

// newOverviewCell sums up a row of a scenario's table. Only the winner is first; those that share the first rank may be.
func newOverviewCell(res analysis.Result, r row, unit, winner string) overviewCell {
	c := overviewCell{Status: res.Status, Measured: r.Measured, Text: textfmt.Printable(string(res.Status)), Bar: r.Bar}
	lines := []string{textfmt.Printable(textfmt.JoinNonEmpty(" · ", res.Target, res.Limits))}
	if r.Measured {
		c.Text = textfmt.Bounded(r.Score, r.AtLeast)
		c.Shared = res.Rank != nil && *res.Rank == 1 && len(res.Tied) > 0
		c.First = res.Target == winner
		lines = append(lines, textfmt.JoinNonEmpty(" ", c.Text, unit), r.Spread, r.Tie)
		for _, cell := range r.Cells {
			lines = append(lines, textfmt.When(cell.Text != "", cell.Title+": "+cell.Text))
		}
	} else if codes := mostFrequentFirst(unexpectedStatuses(res)); len(codes) > 0 {
		c.Text = "HTTP " + strconv.Itoa(codes[0]) // in place of the figure that these replies cost it
	}
	for _, n := range r.Notes {
		lines = append(lines, textfmt.Shorten(n.Text, 200))
	}
	c.Tip = textfmt.JoinNonEmpty("\n", lines...)
	return c
}

func (o overview) Columns() int { return 1 + len(o.Variants)*len(o.Targets) }

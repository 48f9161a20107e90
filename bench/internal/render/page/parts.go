package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// partTable has a row for each target's figures of one event, or of one entry of a mix.
type partTable struct {
	Name, About string
	Columns     []string
	Rows        []partRow
}

type partRow struct {
	Name  chart.Label
	Cells []partCell
	// Note says what the figures leave out.
	Note string
}

// partCell is a cell with a line below its figure.
type partCell struct {
	cell
	Detail string
}

// add appends a row. All rows of a table have the same cells.
func (t *partTable) add(r partRow) {
	for _, n := range absences(seq.Map(r.Cells, func(c partCell) cell { return c.cell })) {
		r.Note = textfmt.JoinNonEmpty("; ", r.Note, n.Subject+": "+n.Text)
	}
	t.Rows, t.Columns = append(t.Rows, r), seq.Map(r.Cells, func(c partCell) string { return c.Title })
}

// cellOf reads the figure of one part.
func cellOf(title string, whole *figure.Figure, part string, res analysis.Result) partCell {
	return partCell{cell: column{figure.Column{Title: title}, whole.Of(part), NotationOf(whole.Unit).Format}.read(res)}
}

// Span counts the columns that a note runs under.
func (t partTable) Span() int { return len(t.Columns) + 1 }

func (t partTable) lines() []string {
	table := [][]string{append([]string{"target"}, seq.Map(t.Columns, strings.ToLower)...)}
	var notes []string
	for _, r := range t.Rows {
		table = append(table, append([]string{r.Name.Text}, seq.Map(r.Cells, func(c partCell) string { return cmp.Or(c.Text, textfmt.Dash) })...))
		if r.Note != "" {
			notes = append(notes, textfmt.Hanging(r.Name.Text+": "+r.Note)...)
		}
	}
	return slices.Concat(textfmt.Hanging(t.Name+": "+t.About), textfmt.Fitted(table, 0), notes)
}

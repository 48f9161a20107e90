package page

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Table writes the ranking for a terminal, followed by each result's reasons.
func Table(w io.Writer, r analysis.Report) error {
	var blocks []string
	add := func(lines []string) {
		if len(lines) > 0 {
			blocks = append(blocks, strings.Join(lines, "\n")+"\n")
		}
	}
	profiles, sweeps := splitSuites(groupsOf(r))
	for _, g := range profiles {
		table := g.ranking()
		add(textfmt.Wrap(textfmt.JoinNonEmpty(": ", g.title(), strings.Join(g.workload(), ", ")), textfmt.TerminalWidth))
		add(alignRanking(table))
		add(roundLines(g))
		add(explanations(table))
	}
	for _, s := range sweeps {
		for _, block := range suiteBlocks(newSuiteSection("", s, nil)) {
			add(block)
		}
	}
	if len(r.Results) == 0 {
		add([]string{"No results."})
	}
	if r.Incomplete != "" {
		add(textfmt.Wrap("The run is incomplete: "+textfmt.Printable(r.Incomplete)+".", textfmt.TerminalWidth))
	}
	if slices.ContainsFunc(r.Results, Shared) {
		add(textfmt.Wrap(SharedWarning, textfmt.TerminalWidth))
	}
	if _, err := io.WriteString(w, strings.Join(blocks, "\n")); err != nil {
		return fmt.Errorf("write the report's table: %w", err)
	}
	return nil
}

func alignRanking(table ranking) []string {
	var columns []textfmt.Column
	add := func(title string, right bool, read func(row) string) {
		cells := []string{title}
		for _, r := range table.Rows {
			cells = append(cells, read(r))
		}
		columns = append(columns, textfmt.Column{Cells: cells, Right: right})
	}
	add("#", true, func(r row) string { return r.Rank })
	add("target", false, func(r row) string { return r.Target })
	add("sustained "+table.Unit, true, func(r row) string { return textfmt.When(r.AtLeast, "at least ") + r.Sustained })
	for i, c := range table.Columns {
		add(c.Short, true, func(r row) string { return r.figureAt(i) })
	}
	add("bottleneck", false, func(r row) string { return r.Bottleneck })
	add("status", false, func(r row) string { return textfmt.Printable(string(r.Status)) })
	return textfmt.Squeezed(columns, 1)
}

// labelledRounds is rows of rounds, and what they have in common.
type labelledRounds struct {
	label string
	rows  []roundRow
}

// roundTable has a column for the interval only if there were rounds enough for one.
func roundTable(title string, parts []labelledRounds) []string {
	lines, heading := [][]string{{title, "target", "median", "range", ""}}, ""
	for _, part := range parts {
		for i, r := range part.rows {
			lines = append(lines, []string{textfmt.When(i == 0, part.label), r.Name.Text, r.Median, r.Range, r.Interval})
			heading = cmp.Or(heading, textfmt.When(r.Interval != "", "95% interval"))
		}
	}
	lines[0][len(lines[0])-1] = heading
	return textfmt.Fitted(lines, 0, 1)
}

func roundLines(g group) []string {
	var parts []labelledRounds
	for _, c := range g.roundCharts(Pens{}.names(g)) {
		parts = append(parts, labelledRounds{figure.Named(c.Metric).Title, c.Rows})
	}
	if parts == nil {
		return nil
	}
	return append([]string{roundsNote(g.Results)}, roundTable("", parts)...)
}

func explanations(table ranking) []string {
	var lines []string
	for i, r := range table.Rows {
		notes := r.Notes
		if r.Hold != "" && !r.Held {
			notes = append(slices.Clip(notes), note{"hold", r.Hold})
		}
		if r.Tie != "" && (i == 0 || table.Rows[i-1].Rank != r.Rank) {
			notes = append(slices.Clip(notes), note{Text: r.Tie})
		}
		for _, n := range notes {
			lines = append(lines, textfmt.Hanging(textfmt.JoinNonEmpty(": ", r.Target, n.Subject, n.Text))...)
		}
		lines = append(lines, textfmt.Quoted(r.Output[max(len(r.Output)-textfmt.TerminalOutputLines, 0):])...)
	}
	return lines
}

package page

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Table writes the ranking for a terminal, followed by each result's reasons.
func Table(w io.Writer, r analysis.Report) error {
	var blocks [][]string
	profiles, sweeps := splitSuites(groupsOf(r))
	for _, g := range profiles {
		table := g.ranking()
		blocks = append(blocks, headingLines(g.title(), g.workload()), rankingLines(table), roundLines(g), explanations(table))
	}
	for _, s := range sweeps {
		blocks = append(blocks, suiteBlocks(newSuiteSection("", s, nil))...)
	}
	for _, remark := range []string{
		textfmt.When(len(r.Results) == 0, "No results."),
		textfmt.When(r.Incomplete != "", "The run is incomplete: "+textfmt.Printable(r.Incomplete)+"."),
		textfmt.When(slices.ContainsFunc(r.Results, Shared), SharedWarning),
	} {
		blocks = append(blocks, textfmt.Wrap(remark, textfmt.TerminalWidth))
	}
	return textfmt.WriteBlocks(w, "the report's table", blocks)
}

func headingLines(title string, workload []string) []string {
	return textfmt.Wrap(textfmt.JoinNonEmpty(": ", title, strings.Join(workload, ", ")), textfmt.TerminalWidth)
}

func rankingLines(table ranking) []string {
	titles := append([]string{"#", "target", "sustained " + table.Unit}, seq.Map(table.Columns, func(c column) string { return c.Short })...)
	lines := [][]string{append(titles, "bottleneck", "status")}
	for _, r := range table.Rows {
		line := []string{r.Rank, r.Target, textfmt.When(r.AtLeast, "at least ") + r.Sustained}
		for i := range table.Columns {
			line = append(line, r.figureAt(i))
		}
		lines = append(lines, append(line, r.Bottleneck, textfmt.Printable(string(r.Status))))
	}
	return textfmt.Fitted(lines, 1, len(titles), len(titles)+1)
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

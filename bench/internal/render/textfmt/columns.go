package textfmt

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// The layout of text for a terminal.
const (
	TerminalWidth  = 110
	terminalIndent = "    "
	// NarrowestName is how far a target's name is shortened to keep the table within the width.
	NarrowestName = 16
	// TerminalOutputLines is enough for a program's last words; the page has more.
	TerminalOutputLines = 12
)

// Fitted aligns rows under the titles in the first, if there are any. The given columns hold names; the rest, figures.
// Where the table is too wide, the gutters give way first, and then the names.
func Fitted(rows [][]string, names ...int) []string {
	if len(rows) < 2 {
		return nil
	}
	columns := make([][]string, len(rows[0]))
	for i := range columns {
		columns[i] = seq.Map(rows, func(cells []string) string { return cells[i] })
	}
	gutter := "  "
	if tableWidth(columns, gutter) > TerminalWidth {
		gutter = " "
	}
	for _, at := range names {
		room := widest(columns[at]) + TerminalWidth - tableWidth(columns, gutter)
		columns[at] = seq.Map(columns[at], func(name string) string { return Shorten(name, max(room, NarrowestName)) })
	}
	lines := make([]string, len(rows))
	for at, cells := range columns {
		width, left := widest(cells), slices.Contains(names, at)
		for i, text := range cells {
			padding := strings.Repeat(" ", width-ColumnsOf(text))
			lines[i] += When(!left, padding) + text + When(left, padding) + gutter
		}
	}
	return seq.Map(lines, func(line string) string { return strings.TrimRight(line, " ") })
}

func widest(cells []string) int { return slices.Max(seq.Map(cells, ColumnsOf)) }

func tableWidth(columns [][]string, gutter string) int {
	total := len(gutter) * (len(columns) - 1)
	for _, cells := range columns {
		total += widest(cells)
	}
	return total
}

// Hanging wraps text, and indents all lines but the first.
func Hanging(text string) []string {
	lines := Wrap(text, TerminalWidth-len(terminalIndent))
	for i := range lines {
		lines[i] = When(i > 0, terminalIndent) + lines[i]
	}
	return lines
}

// Quoted marks lines as a program's own output.
func Quoted(output []string) []string {
	return seq.Map(output, func(line string) string { return terminalIndent + "| " + line })
}

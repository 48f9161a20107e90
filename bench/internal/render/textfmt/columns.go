package textfmt

import (
	"slices"
	"strings"
)

// Column is a title and the cells below it.
type Column struct {
	Cells []string
	Right bool
}

func (c Column) width() int {
	widest := 0
	for _, text := range c.Cells {
		widest = max(widest, ColumnsOf(text))
	}
	return widest
}

// Fitted aligns rows under the titles in the first, if there are any. The given columns hold names; the rest, figures.
func Fitted(rows [][]string, names ...int) []string {
	if len(rows) < 2 {
		return nil
	}
	columns := make([]Column, len(rows[0]))
	for i := range columns {
		columns[i].Right = !slices.Contains(names, i)
		for _, cells := range rows {
			columns[i].Cells = append(columns[i].Cells, cells[i])
		}
	}
	return Squeezed(columns, names...)
}

// Squeezed aligns columns. Where they are too wide, the gutters give way first, and then those that hold names.
func Squeezed(columns []Column, names ...int) []string {
	gutter := "  "
	if tableWidth(columns, gutter) > TerminalWidth {
		gutter = " "
	}
	for _, at := range names {
		c := columns[at]
		room := c.width() + TerminalWidth - tableWidth(columns, gutter)
		for i, name := range c.Cells {
			c.Cells[i] = Shorten(name, max(room, NarrowestName))
		}
	}
	return align(columns, gutter)
}

func tableWidth(columns []Column, gutter string) int {
	total := len(gutter) * (len(columns) - 1)
	for _, c := range columns {
		total += c.width()
	}
	return total
}

func align(columns []Column, gutter string) []string {
	lines := make([]string, len(columns[0].Cells))
	for _, c := range columns {
		widest := c.width()
		for i, text := range c.Cells {
			padding := strings.Repeat(" ", widest-ColumnsOf(text))
			lines[i] += When(c.Right, padding) + text + When(!c.Right, padding) + gutter
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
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
	var lines []string
	for _, line := range output {
		lines = append(lines, terminalIndent+"| "+line)
	}
	return lines
}

// The layout of text for a terminal.
const (
	TerminalWidth  = 110
	terminalIndent = "    "
	// NarrowestName is how far a target's name is shortened to keep the table within the width.
	NarrowestName = 16
	// TerminalOutputLines is enough for a program's last words; the page has more.
	TerminalOutputLines = 5
)

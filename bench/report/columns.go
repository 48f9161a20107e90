package report

import (
	"slices"
	"strings"
)

const (
	terminalWidth  = 110
	terminalIndent = "    "
	// narrowestName is how far a target's name is shortened to keep the table within the width.
	narrowestName = 16
	// terminalOutputLines is enough for a program's last words; the page has more.
	terminalOutputLines = 5
)

// textColumn is a title and the cells below it.
type textColumn struct {
	cells []string
	right bool
}

func (c textColumn) width() int {
	widest := 0
	for _, text := range c.cells {
		widest = max(widest, columnsOf(text))
	}
	return widest
}

// fitted aligns rows under the titles in the first, if there are any. The given columns hold names; the rest, figures.
func fitted(rows [][]string, names ...int) []string {
	if len(rows) < 2 {
		return nil
	}
	columns := make([]textColumn, len(rows[0]))
	for i := range columns {
		columns[i].right = !slices.Contains(names, i)
		for _, cells := range rows {
			columns[i].cells = append(columns[i].cells, cells[i])
		}
	}
	return squeezed(columns, names...)
}

// squeezed aligns columns. Where they are too wide, the gutters give way first, and then those that hold names.
func squeezed(columns []textColumn, names ...int) []string {
	gutter := "  "
	if tableWidth(columns, gutter) > terminalWidth {
		gutter = " "
	}
	for _, at := range names {
		c := columns[at]
		room := c.width() + terminalWidth - tableWidth(columns, gutter)
		for i, name := range c.cells {
			c.cells[i] = shorten(name, max(room, narrowestName))
		}
	}
	return align(columns, gutter)
}

func tableWidth(columns []textColumn, gutter string) int {
	total := len(gutter) * (len(columns) - 1)
	for _, c := range columns {
		total += c.width()
	}
	return total
}

func align(columns []textColumn, gutter string) []string {
	lines := make([]string, len(columns[0].cells))
	for _, c := range columns {
		widest := c.width()
		for i, text := range c.cells {
			padding := strings.Repeat(" ", widest-columnsOf(text))
			lines[i] += when(c.right, padding) + text + when(!c.right, padding) + gutter
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

// hanging wraps text, and indents all lines but the first.
func hanging(text string) []string {
	lines := wrap(text, terminalWidth-len(terminalIndent))
	for i := range lines {
		lines[i] = when(i > 0, terminalIndent) + lines[i]
	}
	return lines
}

func quoted(output []string) []string {
	var lines []string
	for _, line := range output {
		lines = append(lines, terminalIndent+"| "+line)
	}
	return lines
}

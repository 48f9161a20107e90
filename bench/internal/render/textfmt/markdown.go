package textfmt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// wordJoiner is invisible, and parts what GitHub would read as one reference.
const wordJoiner = "\u2060"

var (
	markdownSyntax = regexp.MustCompile("[\\\\`*_~\\[\\]<>|&#$!]")
	// markdownBlock matches a start that would open a list or underline a heading.
	markdownBlock = regexp.MustCompile(`^(\d*)([-+=]|\b[.)](?: |$))`)
	// markdownReference matches the start of a mention, an address, an issue's
	// number or an emoji. GitHub finds those after it has undone escapes.
	markdownReference = regexp.MustCompile(`(?i)[@#:]|gh-|www`)
)

// MarkdownText keeps s plain text in GitHub Markdown, on one line and within one table cell.
func MarkdownText(s string) string {
	s = markdownReference.ReplaceAllString(strings.TrimSpace(Printable(s)), "${0}"+wordJoiner)
	s = strings.ReplaceAll(s, wordJoiner+" ", " ")
	return markdownBlock.ReplaceAllString(markdownSyntax.ReplaceAllString(s, `\$0`), `$1\$2`)
}

// MarkdownTable is Fitted for Markdown.
func MarkdownTable(rows [][]string, names ...int) []string {
	if len(rows) < 2 {
		return nil
	}
	rule := "|"
	for i := range rows[0] {
		rule += "---" + When(!slices.Contains(names, i), ":") + "|"
	}
	lines := seq.Map(rows, func(cells []string) string { return "| " + strings.Join(seq.Map(cells, MarkdownText), " | ") + " |" })
	return slices.Insert(lines, 1, rule)
}

package page

import (
	"io"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// markdownMark is invisible on GitHub. The store knows bench's own file by it.
const markdownMark = "<!-- bench report -->"

// Markdown writes the pairs that were asked for, for a pull request. Since others read that, it holds nothing that a target printed.
func Markdown(w io.Writer, r analysis.Report) error {
	blocks := [][]string{{markdownMark}, {textfmt.When(r.Incomplete != "", "> "+textfmt.MarkdownText(incompleteRemark(r)))}}
	for _, p := range AskedPairs(judge.Public(r)) {
		blocks = append(blocks, pairMarkdown(newPairSection("", p))...)
	}
	return textfmt.WriteBlocks(w, "the report as Markdown", blocks)
}

func pairMarkdown(s pairSection) [][]string {
	item := func(about string) func(note) string {
		return func(n note) string {
			return "- " + textfmt.MarkdownText(textfmt.JoinNonEmpty(": ", about, n.Subject, n.Text))
		}
	}
	notes := seq.Map(s.Reasons, item(""))
	for _, side := range s.Sides {
		notes = append(notes, seq.Map(side.Notes, item(side.Name))...)
	}
	return [][]string{
		{"### " + textfmt.MarkdownText(textfmt.Capitalised(words(s.Finding))+": "+s.Sentence)},
		{s.Meaning},
		textfmt.MarkdownTable(s.Intervals.table(), 0, 3),
		notes,
		{"<details><summary>What was measured</summary>"},
		textfmt.MarkdownTable(s.sideTable(), 0, 1, 2, 3),
		{textfmt.MarkdownText(strings.Join(s.Workload, ", ") + ".")},
		{s.Method},
		{"</details>"},
	}
}

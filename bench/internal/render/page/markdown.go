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

// markdownColumns keeps one name or subject from filling a comment.
const markdownColumns = 200

// HasMarkdown reports whether r has anything for Markdown to write.
func HasMarkdown(r analysis.Report) bool { return len(AskedPairs(r))+len(r.Bisections) > 0 }

// Markdown writes the pairs that were asked for and the bisections, for a pull request. Since others read that, it holds nothing that a target printed.
func Markdown(w io.Writer, r analysis.Report) error {
	blocks := [][]string{{markdownMark}, {textfmt.When(r.Incomplete != "", "> "+textfmt.MarkdownText(incompleteRemark(r)))}}
	r = judge.Public(r)
	for _, p := range AskedPairs(r) {
		blocks = append(blocks, pairMarkdown(newPairSection("", p))...)
	}
	for _, b := range r.Bisections {
		blocks = append(blocks, bisectionMarkdown(newBisectSection("", b))...)
	}
	return textfmt.WriteBlocks(w, "the report as Markdown", blocks)
}

func noteItems(about string, notes []note) []string {
	return seq.Map(notes, func(n note) string {
		return "- " + textfmt.MarkdownText(textfmt.JoinNonEmpty(": ", about, n.Subject, n.Text))
	})
}

func diffMarkdown(c *cpuDiff) []string {
	if c == nil {
		return nil
	}
	table := strings.Join(textfmt.MarkdownTable(c.table(markdownColumns), 0, 4), "\n")
	return []string{textfmt.JoinNonEmpty("\n\n", table, c.Remark, strings.Join(noteItems("CPU profile", c.Reasons), "\n"))}
}

// bisectionMarkdown leaves out why a commit was skipped, since that may quote its build.
func bisectionMarkdown(s bisectSection) [][]string {
	suspects := seq.Map(s.Suspects(briefSuspects), func(c analysis.Commit) string {
		return "- " + textfmt.MarkdownText(c.ID+" "+textfmt.Shorten(c.Subject, markdownColumns))
	})
	return [][]string{
		{"### " + textfmt.MarkdownText(s.Headline.Sentence())},
		noteItems("", s.Reasons),
		{textfmt.When(s.SuspectsTitle != "", s.SuspectsTitle+":")},
		suspects,
		diffMarkdown(s.CPU),
		{"<details><summary>What was measured</summary>"},
		noteItems("", seq.Map(s.Losses, lossRow.note)),
		textfmt.MarkdownTable(s.stepTable(), 0, 1, 2, 6),
		{textfmt.When(len(s.Steps) > 0, stepsNote)},
		{textfmt.MarkdownText(textfmt.JoinNonEmpty(": ", s.Title, strings.Join(s.Measured, ", ")) + ".")},
		{"</details>"},
	}
}

func pairMarkdown(s pairSection) [][]string {
	notes := noteItems("", s.Reasons)
	for _, side := range s.Sides {
		notes = append(notes, noteItems(side.Name, side.Notes)...)
	}
	return [][]string{
		{"### " + textfmt.MarkdownText(s.Headline.Sentence())},
		{s.Headline.Sure},
		textfmt.MarkdownTable(s.Intervals.table(), 0, 3),
		notes,
		diffMarkdown(s.CPU),
		{"<details><summary>What was measured</summary>"},
		textfmt.MarkdownTable(s.sideTable(), 0, 1, 2, 3),
		{textfmt.MarkdownText(strings.Join(s.Measured, ", ") + ".")},
		{s.Method},
		{"</details>"},
	}
}

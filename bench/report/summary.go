// Package report puts a run, and a gate's ruling on it, into words. It imports analysis, judge's figure and seq, and the rendering packages.
package report

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// summaryMarkdownBytes is half of what GitHub takes for a step's summary, since others may add to it.
	summaryMarkdownBytes = 512 << 10
	// summaryLeadEntries is how many entries each section gets before any gets more.
	summaryLeadEntries = 3
)

// Summary is a run and the ruling on it, in brief: failures first, then changes, figures and doubts.
type Summary struct {
	Report analysis.Report
	Ruling analysis.Ruling
	// Link, if set, is a URL with more.
	Link string
}

// SummarySection is lines of plain text, for a fixed-width font.
type SummarySection struct{ Title, Text string }

// Title gives the verdict. It holds no name, nor any other text of a user's.
func (s Summary) Title() string {
	switch {
	case !s.Ruling.Passed():
		return "Benchmark failed: " + textfmt.Plural(len(s.Ruling.Failures), "failure")
	case len(s.Ruling.Doubts) > 0:
		return "Benchmark passed, with too little evidence for some checks"
	}
	return "Benchmark passed"
}

// Banner warns of a generator that shared the target's machine, or is empty.
func (s Summary) Banner() string {
	return textfmt.When(slices.ContainsFunc(s.Report.Results, page.Shared), page.SharedWarning)
}

// Sections returns as much as fits accepts, and counts what it leaves out. A nil fits accepts all.
func (s Summary) Sections(fits func([]SummarySection) bool) []SummarySection {
	return mostThatFits(s.parts(false), fits, func(parts []summaryPart) (sections []SummarySection) {
		for _, p := range parts {
			lines := slices.Clone(p.lines)
			if len(p.rows) > 0 {
				lines = textfmt.Fitted(append([][]string{p.columns}, p.rows...), p.names...)
			}
			sections = append(sections, SummarySection{p.title, textfmt.JoinNonEmpty("\n", strings.Join(lines, "\n"), p.rest())})
		}
		return sections
	})
}

// Markdown returns the summary for a GitHub job.
func (s Summary) Markdown() string {
	fits := func(text string) bool { return len(text) <= summaryMarkdownBytes }
	return mostThatFits(s.parts(true), fits, func(parts []summaryPart) string {
		blocks := []string{"## " + s.Title(), textfmt.When(s.Banner() != "", "> "+s.Banner())}
		for _, p := range parts {
			blocks = append(blocks, "### "+p.title, p.markdown(), p.rest())
		}
		link := strings.NewReplacer("<", "%3C", ">", "%3E", `\`, "%5C", "&", "&amp;").Replace(textfmt.Printable(s.Link))
		return textfmt.JoinNonEmpty("\n\n", append(blocks, textfmt.When(link != "", "[Details](<"+link+">)"))...) + "\n"
	})
}

// summaryPart has either lines or a table's rows as its entries.
type summaryPart struct {
	title   string
	lines   []string
	columns []string
	// names are the columns that hold no figures.
	names   []int
	rows    [][]string
	omitted int
}

func (p summaryPart) entries() int { return len(p.lines) + len(p.rows) }

func (p summaryPart) first(n int) summaryPart {
	p.omitted = p.entries() - n
	p.lines, p.rows = p.lines[:min(n, len(p.lines))], p.rows[:min(n, len(p.rows))]
	return p
}

func (p summaryPart) rest() string {
	return textfmt.When(p.omitted > 0, fmt.Sprintf("… and %d more", p.omitted))
}

func (p summaryPart) markdown() string {
	lines := seq.Map(p.lines, func(line string) string { return "- " + textfmt.MarkdownText(line) })
	lines = append(lines, textfmt.MarkdownTable(append([][]string{p.columns}, p.rows...), p.names...)...)
	return strings.Join(lines, "\n")
}

// mostThatFits renders as many entries as fit. Earlier parts are served first.
func mostThatFits[T any](parts []summaryPart, fits func(T) bool, render func([]summaryPart) T) T {
	if all := render(parts); fits == nil || fits(all) {
		return all
	}
	with := func(entries int) T {
		shown, cut := make([]int, len(parts)), slices.Clone(parts)
		for _, upTo := range []int{summaryLeadEntries, math.MaxInt} {
			for i, p := range parts {
				more := min(min(p.entries(), upTo)-shown[i], entries)
				shown[i], entries = shown[i]+more, entries-more
				cut[i] = p.first(shown[i])
			}
		}
		return render(cut)
	}
	total := 0
	for _, p := range parts {
		total += p.entries()
	}
	return with(sort.Search(total, func(n int) bool { return !fits(with(n + 1)) }))
}

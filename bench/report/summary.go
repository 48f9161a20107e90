// Package report puts a run, and a gate's ruling on it, into words. It imports analysis, judge's figure and seq, and the rendering packages.
package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/comparison"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// summaryMarkdownBytes is half of what GitHub takes for a step's summary, since others may add to it.
	summaryMarkdownBytes = 512 << 10
	// summaryLeadEntries is how many entries each section gets before any gets more.
	summaryLeadEntries = 3
)

// Summary is a run and the ruling on it, in brief: failures first, then their causes, changes, pairs, figures and doubts.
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
	p.lines, p.rows = seq.First(p.lines, n), seq.First(p.rows, n)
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

// These keep one entry from crowding out the rest.
const summaryLineRunes, summaryNameRunes = 400, 48

func (s Summary) parts(wide bool) []summaryPart {
	return slices.DeleteFunc([]summaryPart{
		{title: "Failures", lines: summaryLines(s.Ruling.Failures)},
		{title: "Causes", lines: s.causes()},
		{title: "Changes", lines: s.changes()},
		s.pairs(),
		s.figures(wide),
		{title: "Caveats", lines: s.caveats()},
		{title: "What to change", lines: page.Remedies(s.Report.Results)},
		{title: "Too little evidence", lines: summaryLines(s.Ruling.Doubts)},
		{title: "Notes", lines: summaryLines(s.Ruling.Notes)},
	}, func(p summaryPart) bool { return p.entries() == 0 })
}

func summaryLines(reasons []analysis.Reason) []string {
	return seq.Map(reasons, func(reason analysis.Reason) string { return clipped(reason.Message, summaryLineRunes) })
}

// clipped counts runes, since a text of marks without width has no end in columns.
func clipped(text string, most int) string {
	runes := []rune(textfmt.Printable(text))
	if len(runes) > most {
		runes = slices.Concat(runes[:most/2], []rune("…"), runes[len(runes)-most/2+1:])
	}
	return string(runes)
}

// changes lists losses before gains, each by size, and counts the other findings. The doubts speak of those with too few rounds.
func (s Summary) changes() (lines []string) {
	changes := slices.Clone(s.Ruling.Changes)
	slices.SortStableFunc(changes, func(a, b analysis.Change) int { return cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)) })
	workload, unchanged := s.workloads(), 0
	var gains []string
	for _, c := range changes {
		f := figure.Named(c.Metric)
		line := fmt.Sprintf("%s: %s %s, %s → %s (%s)", textfmt.JoinNonEmpty(" · ", clipped(c.Target, summaryNameRunes), workload(c.Subject)),
			f.Title, c.Finding, page.WithUnit(f.Unit, c.Old.Median, c.OldAtLeast), page.WithUnit(f.Unit, c.New.Median, c.NewAtLeast), comparison.DeltaOf(c))
		line += textfmt.When(len(c.Controls) > 0, ", scaled by the controls")
		if c.Interval != nil {
			line = clipped(fmt.Sprintf("%s (%s)", c, c.Finding), summaryLineRunes)
		}
		switch c.Finding {
		case analysis.Regressed:
			lines = append(lines, line)
		case analysis.Improved:
			gains = append(gains, line)
		case analysis.Unchanged:
			unchanged++
		}
	}
	lines = append(lines, gains...)
	if unchanged > 0 {
		lines = append(lines, "No change beyond the limit in "+textfmt.Plural(unchanged, textfmt.When(len(lines) > 0, "other ")+"figure")+".")
	}
	if open := comparison.CountFindings(changes, analysis.Inconclusive, analysis.LowerBound); open != "" {
		ofRounds := seq.Filter(changes, func(c analysis.Change) bool { return c.Interval == nil })
		lines = append(lines, textfmt.JoinNonEmpty(" ", "Not settled: "+open+".", comparison.RoundsAdvice(ofRounds)))
	}
	return lines
}

// caveats says why figures that stand may mislead: each relaxed check that broke, and each kind of reason for a degraded result.
func (s Summary) caveats() (lines []string) {
	type caveat struct {
		analysis.Reason
		of analysis.Subject
	}
	var degraded []caveat
	for _, res := range seq.Filter(s.Report.Results, analysis.Result.Measured) {
		for _, c := range res.Checks {
			if c.Outcome == analysis.Relaxed {
				lines = append(lines, fmt.Sprintf("%s broke the check %s, which the profile relaxes: %s", res.Subject(), c.Check, c.Evidence))
			}
		}
		for _, reason := range res.Reasons {
			if res.Status == analysis.Degraded {
				degraded = append(degraded, caveat{reason, res.Subject()})
			}
		}
	}
	for _, alike := range seq.GroupBy(degraded, func(c caveat) string { return c.Code }) {
		line := fmt.Sprintf("%s: %s", alike[0].of, alike[0].Message)
		if others := seq.Distinct(alike, func(c caveat) analysis.Subject { return c.of })[1:]; len(others) > 0 {
			differs := slices.ContainsFunc(alike, func(c caveat) bool { return c.Message != alike[0].Message })
			line = fmt.Sprintf("%s. Likewise%s for %s", strings.TrimSuffix(line, "."), textfmt.When(differs, ", with other details that the report gives,"),
				textfmt.Listed(seq.Map(others, analysis.Subject.String), 3))
		}
		lines = append(lines, line)
	}
	return seq.Map(lines, func(line string) string { return clipped(line, summaryLineRunes) })
}

// pairs gives the evidence on which target is faster, which the rates among the results are not.
func (s Summary) pairs() summaryPart {
	workload := s.workloads()
	return summaryPart{title: "Paired rounds", lines: seq.Map(page.PairClaims(s.Report), func(c page.Claim) string {
		return clipped(textfmt.JoinNonEmpty(": ", workload(c.Subject), c.Text), summaryLineRunes)
	})}
}

// workloads returns a function that names what sets a result apart, other than its target.
func (s Summary) workloads() func(analysis.Subject) string {
	var work, limits bool
	for _, res := range s.Report.Results {
		first := s.Report.Results[0]
		work = work || res.Profile != first.Profile || res.Suite != first.Suite || res.Scenario != first.Scenario
		limits = limits || res.Limits != first.Limits
	}
	return func(of analysis.Subject) string {
		return clipped(textfmt.JoinNonEmpty(" · ", textfmt.When(work, cmp.Or(of.Scenario, of.Profile)), textfmt.When(limits, of.Limits)), summaryNameRunes)
	}
}

// figures has a row for each result. Unless wide, it keeps to what a chat window has room for.
func (s Summary) figures(wide bool) summaryPart {
	type column struct {
		title  string
		isName bool
		read   func(analysis.Result) string
	}
	workload := s.workloads()
	anyErrors := slices.ContainsFunc(s.Report.Results, func(res analysis.Result) bool { return res.Spread[analysis.ErrorRate].Max > 0 })
	anyByCost := slices.ContainsFunc(s.Report.Results, figure.RankedByCost)
	columns := []column{
		{"workload", true, func(res analysis.Result) string { return workload(res.Subject()) }},
		{"target", true, func(res analysis.Result) string { return clipped(res.Target, summaryNameRunes) }},
		{"result", false, summaryScore},
		{"p99", false, summaryFigure(analysis.LatencyP99, true)},
		{"errors", false, summaryFigure(analysis.ErrorRate, anyErrors)},
		{"CPU per request", false, summaryFigure(analysis.CPUPerRequest, wide || anyByCost)},
		{"lost to events", false, summaryFigure(analysis.EventFailed, true)},
		{"memory", false, summaryFigure(analysis.PeakMemory, wide)},
		{"status", true, func(res analysis.Result) string { return clipped(string(res.Status), summaryNameRunes) }},
	}
	part := summaryPart{title: "Results", rows: make([][]string, len(s.Report.Results))}
	for _, f := range columns {
		if !slices.ContainsFunc(s.Report.Results, func(res analysis.Result) bool { return f.read(res) != "" }) {
			continue
		}
		if f.isName {
			part.names = append(part.names, len(part.columns))
		}
		part.columns = append(part.columns, f.title)
		for i, res := range s.Report.Results {
			part.rows[i] = append(part.rows[i], cmp.Or(f.read(res), textfmt.Dash))
		}
	}
	return part
}

func summaryScore(res analysis.Result) string {
	if f, score := page.Score(res); f == figure.CPUPerRequest && res.SustainedRPS != nil {
		return page.WithUnit(figure.Sustained.Unit, *res.SustainedRPS, false) // the cost has a column of its own
	} else if score != nil {
		return page.WithUnit(f.Unit, score.Value, score.AtLeast)
	}
	return ""
}

func summaryFigure(metric analysis.Metric, shown bool) func(analysis.Result) string {
	f := figure.Named(metric)
	return func(res analysis.Result) string {
		value, found := f.Overall(res)
		return textfmt.When(shown && found, page.WithUnit(f.Unit, value, f.AtLeast(res)))
	}
}

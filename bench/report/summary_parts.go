package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/comparison"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// These keep one entry from crowding out the rest.
const summaryLineRunes, summaryNameRunes = 400, 48

func (s Summary) parts(wide bool) []summaryPart {
	return slices.DeleteFunc([]summaryPart{
		{title: "Failures", lines: summaryLines(s.Ruling.Failures)},
		{title: "Changes", lines: s.changes()},
		s.figures(wide),
		{title: "Too little evidence", lines: summaryLines(s.Ruling.Doubts)},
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
		lines = append(lines, textfmt.JoinNonEmpty(" ", "Not settled: "+open+".", comparison.RoundsAdvice(changes)))
	}
	return lines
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
	columns := []column{
		{"workload", true, func(res analysis.Result) string { return workload(res.Subject()) }},
		{"target", true, func(res analysis.Result) string { return clipped(res.Target, summaryNameRunes) }},
		{"result", false, summaryScore},
		{"p99", false, summaryFigure(analysis.LatencyP99, true)},
		{"errors", false, summaryFigure(analysis.ErrorRate, anyErrors)},
		{"CPU per request", false, summaryFigure(analysis.CPUPerRequest, wide)},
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
	if f, score := page.Score(res); score != nil {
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

package report

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// causes names the commits and the functions behind a change. A bisection speaks for the pairs of its target.
func (s Summary) causes() (lines []string) {
	workload := s.workloads()
	add := func(about, text string) {
		if text != "" {
			lines = append(lines, clipped(textfmt.JoinNonEmpty(": ", clipped(about, 2*summaryNameRunes), text), summaryLineRunes))
		}
	}
	for _, b := range s.Report.Bisections {
		add(workload(analysis.Subject{Profile: b.Profile, Limits: b.Limits}), b.Description)
		add(b.Target, culpritOf(b))
		add(b.Target, topMoves(b.CPU))
	}
	for _, p := range page.AskedPairs(s.Report) {
		if !slices.ContainsFunc(s.Report.Bisections, func(b analysis.Bisection) bool { return b.Target == p.Target }) {
			add(textfmt.JoinNonEmpty(" · ", p.Target+" against "+p.Base, workload(analysis.Subject{Profile: p.Profile, Limits: p.Limits})), topMoves(p.CPU))
		}
	}
	return lines
}

// culpritOf gives the first reason where no commit was found.
func culpritOf(b analysis.Bisection) string {
	switch {
	case b.FirstBad != nil && len(b.Suspects) > 0:
		return "first bad commit " + b.Suspects[0].Short() + " " + b.Suspects[0].Subject
	case len(b.Reasons) > 0:
		return b.Reasons[0].Message
	}
	return ""
}

func topMoves(d *analysis.CPUDiff) string {
	const most = 3
	if d == nil || len(d.Moved) == 0 {
		return ""
	}
	return "CPU per request: " + strings.Join(seq.Map(seq.First(d.Moved, most), func(m analysis.Move) string {
		return clipped(m.Name, summaryNameRunes) + " " + textfmt.MicrosChange(m.Change())
	}), ", ")
}

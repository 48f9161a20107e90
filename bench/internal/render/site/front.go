package site

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// runsInFront is how many runs the first page lists.
const runsInFront = 10

// siteFront is the first page: the latest run, and where each series stands.
type siteFront struct {
	Extent, Started, Lead, Warning string
	Last                           pastRow
	// Current has the newest series of each name, and Earlier those that it took over from.
	Current, Earlier []trendSummary
	Runs             []pastRow
	MoreRuns         bool
}

func (s *builder) front() *siteFront {
	last := s.runs[len(s.runs)-1]
	f := &siteFront{
		Extent:  textfmt.Plural(len(s.runs), "run") + " since " + siteDay(s.runs[0].Started),
		Started: last.Started.UTC().Format("2 January 2006, 15:04 MST"),
		Runs:    pastRows(s.runs[max(len(s.runs)-runsInFront, 0):], ""), MoreRuns: len(s.all) > min(len(s.runs), runsInFront),
	}
	f.Last = f.Runs[0]
	f.Warning = textfmt.When(f.Last.Shared, page.SharedWarning)
	seen := map[trend.Key]bool{}
	moves := map[analysis.Finding][]string{}
	for _, t := range s.trends {
		names := t.Key
		names.Fingerprint = ""
		summary := t.summary("")
		if seen[names] && t.lastRun() < len(s.runs)-1 {
			f.Earlier = append(f.Earlier, summary)
			continue
		}
		seen[names] = true
		// A suite has too many scenarios for a chart each.
		if t.Scenario == "" {
			summary.Legend, summary.Charts = t.charts(t.views()[0], "", t.metrics()[:1])
			summary.RatioLegend, summary.Ratios = t.ratioCharts(t.views()[0], "")
		}
		f.Current = append(f.Current, summary)
		for _, row := range summary.Rows {
			if row.Since == "" && t.lastRun() == len(s.runs)-1 {
				row.noteMoves(moves, t.Scenario)
			}
		}
	}
	paired := map[analysis.Finding][]string{}
	for _, r := range last.Results {
		if r.Paired() {
			paired[r.Pair.Finding] = append(paired[r.Pair.Finding], textfmt.Printable(r.Target)+" ("+describePair(r.Pair)+")")
		}
	}
	sentence := func(start string, items []string) string {
		return textfmt.When(len(items) > 0, start+textfmt.Listed(items, 3)+".")
	}
	f.Lead = textfmt.JoinNonEmpty(" ", sentence("No figure for ", f.Last.Broken),
		sentence("Slower than its baseline: ", paired[analysis.Regressed]), sentence("Faster than its baseline: ", paired[analysis.Improved]),
		sentence("Worse than usual: ", moves[analysis.Regressed]), sentence("Better than usual: ", moves[analysis.Improved]),
		sentence("Moved, with too few runs to tell: ", moves[analysis.TooFew]))
	return f
}

// pastRow is a run in a list.
type pastRow struct {
	Started, Workloads string
	Page, Data, Link   string
	Shared, Postdated  bool
	Statuses           []pastStatus
	// Broken names the targets with a failed or invalid result.
	Broken []string
}

type pastStatus struct {
	Status analysis.Status
	Count  int
}

// pastRows lists runs, newest first, for a page that top leads up from.
func pastRows(runs []PastRun, top string) []pastRow {
	var rows []pastRow
	for _, run := range slices.Backward(runs) {
		row := pastRow{Started: siteMinute(run.Started), Page: top + run.Page, Data: top + run.Data, Link: run.Link, Postdated: run.Postdated}
		statuses := map[analysis.Status]int{}
		for _, r := range run.Results {
			row.Shared = row.Shared || r.Shared
			statuses[r.Status]++
		}
		broken := seq.Filter(run.Results, func(r trend.DigestResult) bool { return r.Status == analysis.Failed || r.Status == analysis.Invalid })
		row.Broken = seq.Distinct(broken, func(r trend.DigestResult) string { return fmt.Sprintf("%s (%s)", r.Target, r.Status) })
		for _, status := range []analysis.Status{analysis.OK, analysis.Degraded, analysis.Invalid, analysis.Failed, analysis.Skipped} {
			if statuses[status] > 0 {
				row.Statuses = append(row.Statuses, pastStatus{status, statuses[status]})
			}
		}
		workloads := seq.Distinct(run.Results, func(r trend.DigestResult) string { return textfmt.JoinNonEmpty(" · ", r.Profile, r.Suite, r.Limits) })
		row.Workloads = textfmt.Listed(workloads, 3)
		rows = append(rows, row)
	}
	return rows
}

package site

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	dayLayout    = "2 Jan 2006"
	minuteLayout = dayLayout + ", 15:04"
	secondLayout = minuteLayout + ":05"
)

func siteDay(t time.Time) string { return t.UTC().Format(dayLayout) }

// runLabels gives each run, by its page, a name that no other has: its start to the minute, or else to the second, or else with a number.
func runLabels(runs []PastRun) map[string]string {
	starts := map[string]int{}
	for _, run := range runs {
		starts[run.Started.UTC().Format(minuteLayout)]++
		starts[run.Started.UTC().Format(secondLayout)]++
	}
	labels, numbered := map[string]string{}, map[string]int{}
	for _, run := range runs {
		label := run.Started.UTC().Format(minuteLayout)
		if starts[label] > 1 {
			label = run.Started.UTC().Format(secondLayout)
		}
		if starts[label] > 1 {
			numbered[label]++
			label = fmt.Sprintf("%s (%d)", label, numbered[label])
		}
		labels[run.Page] = label
	}
	return labels
}

// runRow is a run in a list.
type runRow struct {
	Started, Workloads            string
	Page, Data, Link              string
	Shared, Postdated, Incomplete bool
	Statuses                      []statusCount
}

type statusCount struct {
	Status analysis.Status
	Count  int
}

// runRows lists runs, newest first, for a page that top leads up from.
func (s *builder) runRows(runs []PastRun, top string) []runRow {
	var rows []runRow
	for _, run := range slices.Backward(runs) {
		rows = append(rows, runRow{
			Started: s.labels[run.Page], Workloads: textfmt.Listed(workloadsOf(run), 3), Statuses: countStatuses(run),
			Page: top + run.Page, Data: top + run.Data, Link: run.Link, Postdated: run.Postdated, Incomplete: run.Incomplete != "",
			Shared: slices.ContainsFunc(run.Results, func(r trend.DigestResult) bool { return r.Shared }),
		})
	}
	return rows
}

func countStatuses(run PastRun) (counts []statusCount) {
	for _, status := range []analysis.Status{analysis.OK, analysis.Degraded, analysis.Invalid, analysis.Failed, analysis.Skipped} {
		if n := len(seq.Filter(run.Results, func(r trend.DigestResult) bool { return r.Status == status })); n > 0 {
			counts = append(counts, statusCount{status, n})
		}
	}
	return counts
}

func workloadsOf(run PastRun) []string {
	return seq.Distinct(run.Results, func(r trend.DigestResult) string { return textfmt.JoinNonEmpty(" · ", r.Profile, r.Suite, r.Limits) })
}

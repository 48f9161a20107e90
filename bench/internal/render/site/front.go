package site

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// runsInFront is how many runs the first page lists.
const runsInFront = 10

// siteFront is the first page: what is measured, how the latest run went, and where each series stands.
type siteFront struct {
	About, Started, Outcome string
	Warning, Incomplete     string
	Remarks                 []remark
	Last                    runRow
	// Current has the newest series of each name, and Earlier those that it took over from.
	Current, Earlier []trendSummary
	Extent           string
	Runs             []runRow
	MoreRuns         bool
}

func (s *builder) front() *siteFront {
	f := &siteFront{
		Started: s.latest().Started.UTC().Format("2 January 2006, 15:04 MST"), Incomplete: textfmt.Printable(s.latest().Incomplete),
		Remarks: s.remarks(),
		Extent:  textfmt.Plural(len(s.runs), "run") + " since " + siteDay(s.runs[0].Started),
		Runs:    s.runRows(s.runs[max(len(s.runs)-runsInFront, 0):], ""), MoreRuns: len(s.all) > min(len(s.runs), runsInFront),
	}
	f.Last, f.Outcome = f.Runs[0], s.outcome(f.Remarks)
	f.Warning = textfmt.When(f.Last.Shared, page.SharedWarning)
	seen := map[trend.Key]bool{}
	var current []series
	for _, t := range s.series {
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
		f.Current, current = append(f.Current, summary), append(current, t)
	}
	f.About = s.about(current)
	return f
}

// about tells someone who has never heard of bench what the site shows.
func (s *builder) about(current []series) string {
	results := slices.Clone(s.latest().Results)
	var metrics []*figure.Figure
	for _, t := range current {
		results, metrics = append(results, t.run(len(t.Steps)-1).Results...), append(metrics, t.metrics()...)
	}
	results = seq.Filter(results, func(r trend.DigestResult) bool { return r.Kind != spec.Direct })
	names := textfmt.Listed(seq.Distinct(results, func(r trend.DigestResult) string { return r.Target }), 5)
	titles := textfmt.Listed(seq.Distinct(metrics, func(f *figure.Figure) string { return f.Title }), len(metrics))
	return "This site follows the performance of " + cmp.Or(names, "a test rig") + " under HTTP load, from one benchmark run to the next." +
		textfmt.When(titles != "", " It shows "+titles+".")
}

package site

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// recentRuns is how many runs a series shows first.
	recentRuns = 90
	// crowdedRuns is the most that a pointer can tell apart. Past it, each year gets a page.
	crowdedRuns = 400
	// mostChanges bounds the list under the charts.
	mostChanges = 200
)

// series is the runs that can be compared with each other, as the site shows it.
type series struct {
	trend.Series
	site *builder
}

func (t series) lastRun() int         { return t.Steps[len(t.Steps)-1].Run }
func (t series) run(step int) PastRun { return t.site.runs[t.Steps[step].Run] }

func (t series) label(step int) string { return t.site.labels[t.run(step).Page] }

func (t series) title() string {
	return cmp.Or(textfmt.Printable(textfmt.JoinNonEmpty(" · ", t.Profile, t.Suite, t.Scenario, t.Limits)), "Unnamed load")
}

var unfitForPaths = regexp.MustCompile(`[^a-z0-9]+`)

// folder reads like the title, and its hash keeps apart the series whose titles are spelled alike.
func (t series) folder() string {
	const longest = 48
	words := unfitForPaths.ReplaceAllString(strings.ToLower(t.title()), "-")
	key := fmt.Appendf(nil, "%q %t", []string{t.Profile, t.Suite, t.Scenario, t.Limits, t.Fingerprint}, t.Shared)
	// The first machine keeps the address that the series had before there was another.
	if t.Machine > 0 {
		key = fmt.Appendf(key, " %q", t.CPUModels)
	}
	return "trends/" + textfmt.JoinNonEmpty("-", strings.Trim(words[:min(len(words), longest)], "-"), fmt.Sprintf("%.6x", sha256.Sum256(key))) + "/"
}

func (t series) name(i int) chart.Label {
	return chart.Label{Text: textfmt.Printable(t.Targets[i].Name), Pen: t.site.pens[t.Targets[i].Name], Series: i}
}

// metrics lists those that have a line, first the one that targets are ranked by.
// Any other is left out if it was never above zero, as is usual for errors.
func (t series) metrics() []*figure.Figure {
	anywhere := func(trend.Point) bool { return true }
	lead := figure.Sustained
	switch {
	case t.hasPoint(figure.TaskTime, anywhere):
		lead = figure.TaskTime
	case t.byCost():
		lead = figure.CPUPerRequest
	}
	drawn := seq.Filter(page.Charted(lead), func(f *figure.Figure) bool { return t.hasPoint(f, anywhere) })
	return append(drawn[:1], seq.Filter(drawn[1:], func(f *figure.Figure) bool {
		return t.hasPoint(f, func(p trend.Point) bool { return max(p.Median, p.Max) > 0 })
	})...)
}

// byCost asks every run, since those of an earlier release do not say.
func (t series) byCost() bool {
	return slices.ContainsFunc(t.Targets, func(target trend.Target) bool {
		return slices.ContainsFunc(target.Results, func(r *trend.DigestResult) bool { return r != nil && r.ByCost })
	})
}

func (t series) hasPoint(metric *figure.Figure, wanted func(trend.Point) bool) bool {
	return slices.ContainsFunc(t.Targets, func(target trend.Target) bool {
		return slices.ContainsFunc(target.Lines[metric.Name].Points, wanted)
	})
}

// trendView is the steps [from, to) of a series, which have a page.
type trendView struct {
	Label, File string
	from, to    int
}

func (v trendView) holds(step int) bool { return v.from <= step && step < v.to }

// views begins with the recent runs.
func (t series) views() []trendView {
	n := len(t.Steps)
	views := []trendView{{fmt.Sprintf("Last %d runs", recentRuns), "index.html", max(n-recentRuns, 0), n}}
	if n > recentRuns {
		views = append(views, trendView{"All", "all.html", 0, n})
	}
	for step := n - 1; step >= 0 && n > crowdedRuns; step-- {
		if year := strconv.Itoa(t.run(step).Started.UTC().Year()); views[len(views)-1].Label != year {
			views = append(views, trendView{Label: year, File: year + ".html", to: step + 1})
		}
		views[len(views)-1].from = step
	}
	return views
}

// trendSummary is where a series stands.
type trendSummary struct {
	Title, Workload, Page, Extent, Fingerprint string
	// CPU is set if the same workload has also run on another model.
	CPU     string
	Shared  bool
	Columns []string
	Rows    []trendRow
	Legend  []chart.Label
	Charts  []trendChart
	// Ratios holds the chart of the pairs, if there are any.
	RatioLegend []chart.Label
	Ratios      []trendChart
}

func (t series) summary(top string) trendSummary {
	first, last := siteDay(t.run(0).Started), siteDay(t.run(len(t.Steps)-1).Started)
	s := trendSummary{
		Title: t.title(), Workload: t.run(len(t.Steps) - 1).Workloads[t.Fingerprint],
		Page: top + t.folder() + "index.html", Fingerprint: textfmt.Printable(t.Fingerprint), Shared: t.Shared,
		Extent: textfmt.Plural(len(t.Steps), "run") + ", " + first + textfmt.When(last != first, " to "+last),
		CPU:    textfmt.When(t.Machines > 1, textfmt.Printable(t.CPUModels.String())),
	}
	s.Columns, s.Rows = t.table(top)
	return s
}

// trendPage is one view of a series.
type trendPage struct {
	trendSummary
	Warning string
	View    trendView
	Views   []trendView
	// Changes has the newest first, and EarlierChanges counts those that it leaves out.
	Changes        []trendChange
	EarlierChanges int
}

func (t series) page(view trendView) *trendPage {
	const top = "../../"
	p := &trendPage{trendSummary: t.summary(top), Warning: textfmt.When(t.Shared, page.SharedWarning), View: view, Views: t.views()}
	p.Legend, p.Charts = t.charts(view, top, t.metrics())
	p.RatioLegend, p.Ratios = t.ratioCharts(view, top)
	changes := t.changes(view)
	p.Changes = seq.First(changes, mostChanges)
	p.EarlierChanges = len(changes) - len(p.Changes)
	for i, e := range p.Changes {
		p.Changes[i].Started, p.Changes[i].Page = t.label(e.step), top+t.run(e.step).Page
	}
	return p
}

// trendChange is something that happened to a target in a run.
type trendChange struct {
	step          int
	Name          chart.Label
	Started, Page string
	Tag           tag
	Text          string
	// metric is set for a change point, which only that figure's chart shows.
	metric *figure.Figure
}

func (t series) changes(view trendView) []trendChange {
	var changes []trendChange
	for i, target := range t.Targets {
		add := func(step int, kind tag, metric *figure.Figure, text string) {
			if view.holds(step) {
				changes = append(changes, trendChange{step: step, Name: t.name(i), Tag: kind, metric: metric, Text: textfmt.Printable(text)})
			}
		}
		for _, upgrade := range target.Upgrades {
			add(upgrade.To, versionTag, nil, describeUpgrade(target, upgrade))
		}
		for _, metric := range figure.Charted() {
			for _, shift := range target.Lines[metric.Name].Shifts {
				change, format := shift.After/shift.Before-1, page.NotationOf(metric.Unit).Format
				add(shift.Step, direction(metric, change), metric, fmt.Sprintf("Change point: %s %s, from %s to %s",
					metric.Title, signedShare(change), format(shift.Before), page.WithUnit(metric.Unit, shift.After, false)))
			}
		}
		for step, r := range target.Results {
			if broke(r) {
				add(step, statusTag(r.Status), nil, textfmt.Capitalised(r.Reason))
			}
			if r.Paired() && wayOf(r.Pair.Finding) != "" {
				add(step, findingTags[r.Pair.Finding], nil, "Throughput "+describePair(r.Pair))
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b trendChange) int { return cmp.Compare(b.step, a.step) })
	return changes
}

func broke(r *trend.DigestResult) bool {
	return r != nil && (r.Status == analysis.Failed || r.Status == analysis.Invalid)
}

func describeUpgrade(target trend.Target, upgrade trend.Upgrade) string {
	from, to := target.Results[upgrade.From], target.Results[upgrade.To]
	if from.Version != to.Version {
		return cmp.Or(from.Version, "unknown") + " → " + cmp.Or(to.Version, "unknown")
	}
	return textfmt.JoinNonEmpty(", ", to.Version, "build "+shortBuild(from.Build)+" → "+shortBuild(to.Build))
}

func shortBuild(build string) string {
	return fmt.Sprintf("%.10s", cmp.Or(build[strings.LastIndex(build, ":")+1:], "unknown"))
}

func direction(metric *figure.Figure, change float64) tag {
	if change*float64(metric.Better) > 0 {
		return betterTag
	}
	return worseTag
}

func signedShare(share float64) string {
	number := strconv.FormatFloat(math.Abs(share)*100, 'f', 1, 64)
	if number == "0.0" {
		return "0.0%"
	}
	return textfmt.When(share > 0, "+") + textfmt.When(share < 0, "−") + number + "%"
}

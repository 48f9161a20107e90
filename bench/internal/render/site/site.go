// Package site renders the pages of a history, which chart each figure over the runs. It builds on package page.
package site

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

var (
	//go:embed assets/*.html
	siteTemplates embed.FS
	//go:embed assets/site.css
	siteCSS string
	//go:embed assets/site.js
	siteJS string
)

// PastRun is a run of a history.
type PastRun struct {
	trend.Digest
	// Page and Data are the slash-separated paths of its report, from the top of the site.
	Page, Data string
	// Link, if set, is the URL of the job that made it.
	Link string
	// Workloads describes the load of each fingerprint. It is empty for a run that an earlier release stored.
	Workloads map[string]string
	// Postdated is set if it is dated in the future. It is then only listed, and part of no trend.
	Postdated bool
}

// Render returns the pages that sum up runs, given oldest first, by their
// slash-separated paths. More runs never give fewer paths. The first page is index.html.
func Render(runs []PastRun) (map[string][]byte, error) {
	if len(runs) == 0 {
		return nil, errors.New("a site needs at least one run")
	}
	t := template.Must(page.Templates().ParseFS(siteTemplates, "assets/*.html"))
	texts := map[string][]byte{}
	for _, p := range newSite(runs).pages() {
		var text bytes.Buffer
		if err := t.ExecuteTemplate(&text, "site.html", p); err != nil {
			return nil, fmt.Errorf("write %s: %w", p.path, err)
		}
		texts[p.path] = text.Bytes()
	}
	return texts, nil
}

// builder is a history's runs, and what follows from them.
type builder struct {
	// all has the postdated runs too.
	runs, all []PastRun
	// series begins with the one that ran last.
	series []series
	// paired holds the results that have a ratio.
	paired []trend.Series
	pens   page.Pens
	// labels names each run, by its page.
	labels map[string]string
}

func newSite(runs []PastRun) *builder {
	s := &builder{runs: seq.Filter(runs, func(run PastRun) bool { return !run.Postdated }), all: runs, pens: Pens(runs), labels: runLabels(runs)}
	digests := seq.Map(s.runs, func(run PastRun) trend.Digest { return run.Digest })
	for _, t := range trend.Group(digests) {
		s.series = append(s.series, series{t, s})
	}
	s.paired = trend.GroupPaired(digests)
	slices.SortStableFunc(s.series, func(a, b series) int { return cmp.Compare(b.lastRun(), a.lastRun()) })
	return s
}

func (s *builder) latest() PastRun { return s.runs[len(s.runs)-1] }

// Pens returns the colour of each target of the runs, given oldest first. A later run never changes one.
func Pens(runs []PastRun) page.Pens {
	var targets []analysis.Result
	seen := map[string]bool{}
	for _, run := range runs {
		known := len(targets)
		for _, r := range run.Results {
			if !seen[r.Target] {
				seen[r.Target], targets = true, append(targets, analysis.Result{Target: r.Target, Kind: r.Kind, Status: analysis.OK})
			}
		}
		// A run lists its results by rank, which chance can change.
		slices.SortFunc(targets[known:], func(a, b analysis.Result) int { return cmp.Compare(a.Target, b.Target) })
	}
	return page.NewPens(targets)
}

// sitePage is a page of any kind. One of Front, Trend and Runs is set.
type sitePage struct {
	path  string
	Title string
	// Top leads from the page to the top of the site.
	Top, Latest string
	Front       *siteFront
	Trend       *trendPage
	Runs        []runRow
	page.Inlined
}

func (s *builder) pages() []sitePage {
	pages := []sitePage{
		{path: "index.html"},
		{path: "runs/index.html", Title: "Runs", Runs: s.runRows(s.all, "../")},
	}
	latest := ""
	if len(s.runs) > 0 {
		pages[0].Front, latest = s.front(), s.latest().Page
	} else {
		pages[0].Runs = s.runRows(s.all, "")
	}
	for _, t := range s.series {
		for _, view := range t.views() {
			pages = append(pages, sitePage{path: t.folder() + view.File, Title: t.title(), Trend: t.page(view)})
		}
	}
	assets := page.Inline(page.PageCSS+page.TablesCSS+page.ChartCSS+siteCSS, page.ChartJS+siteJS)
	for i := range pages {
		p := &pages[i]
		p.Title, p.Top = textfmt.JoinNonEmpty(" · ", p.Title, "bench history"), strings.Repeat("../", strings.Count(p.path, "/"))
		p.Latest, p.Inlined = textfmt.When(latest != "", p.Top+latest), assets
	}
	return pages
}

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
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

var (
	//go:embed assets/*.html
	trendTemplates embed.FS
	//go:embed assets/site.css
	trendCSS string
	//go:embed assets/site.js
	trendJS string
)

// PastRun is a run of a history.
type PastRun struct {
	trend.Digest
	// Page and Data are the slash-separated paths of its report, from the top of the site.
	Page, Data string
	// Link, if set, is the URL of the job that made it.
	Link string
	// Postdated is set if it is dated in the future. It is then only listed, and part of no trend.
	Postdated bool
}

// Render returns the pages that sum up runs, given oldest first, by their
// slash-separated paths. More runs never give fewer paths. The first page is index.html.
func Render(runs []PastRun) (map[string][]byte, error) {
	if len(runs) == 0 {
		return nil, errors.New("a site needs at least one run")
	}
	t := template.Must(page.Templates().ParseFS(trendTemplates, "assets/*.html"))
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
	// trends begins with the one that ran last.
	trends []series
	// paired holds the results that have a ratio.
	paired []trend.Series
	pens   page.Pens
}

func newSite(runs []PastRun) *builder {
	s := &builder{runs: seq.Filter(runs, func(run PastRun) bool { return !run.Postdated }), all: runs}
	digests := seq.Map(s.runs, func(run PastRun) trend.Digest { return run.Digest })
	var targets []analysis.Result
	for _, t := range trend.Group(digests) {
		s.trends = append(s.trends, series{t, s})
		for _, target := range t.Targets {
			targets = append(targets, analysis.Result{Target: target.Name, Kind: target.Kind, Status: analysis.OK})
		}
	}
	s.paired, s.pens = trend.GroupPaired(digests), page.NewPens(targets)
	slices.SortStableFunc(s.trends, func(a, b series) int { return cmp.Compare(b.lastRun(), a.lastRun()) })
	return s
}

// sitePage is a page of any kind. One of Front, Trend and Runs is set.
type sitePage struct {
	path  string
	Title string
	// Top leads from the page to the top of the site.
	Top, Latest string
	Front       *siteFront
	Trend       *trendPage
	Runs        []pastRow
	page.Inlined
}

func (s *builder) pages() []sitePage {
	pages := []sitePage{
		{path: "index.html"},
		{path: "runs/index.html", Title: "Runs", Runs: pastRows(s.all, "../")},
	}
	latest := ""
	if len(s.runs) > 0 {
		pages[0].Front, latest = s.front(), s.runs[len(s.runs)-1].Page
	} else {
		pages[0].Runs = pastRows(s.all, "")
	}
	for _, t := range s.trends {
		for _, view := range t.views() {
			pages = append(pages, sitePage{path: t.folder() + view.File, Title: t.title(), Trend: t.page(view)})
		}
	}
	assets := page.Inline(page.PageCSS+page.TablesCSS+page.ChartCSS+trendCSS, page.ChartJS+trendJS)
	for i := range pages {
		p := &pages[i]
		p.Title, p.Top = textfmt.JoinNonEmpty(" · ", p.Title, "bench history"), strings.Repeat("../", strings.Count(p.path, "/"))
		p.Latest, p.Inlined = textfmt.When(latest != "", p.Top+latest), assets
	}
	return pages
}

func siteDay(t time.Time) string    { return t.UTC().Format("2 Jan 2006") }
func siteMinute(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") }

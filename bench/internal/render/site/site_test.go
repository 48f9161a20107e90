package site

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func siteOf(t *testing.T, runs []PastRun) map[string][]byte {
	t.Helper()
	pages, err := Render(runs)
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// ratesOverNights has a run of target a for each rate.
func ratesOverNights(rates ...float64) []PastRun {
	var runs []PastRun
	for night, rate := range rates {
		runs = append(runs, pastRun(night, pastResult("a", "1.0", rate)))
	}
	return runs
}

func TestTheFirstPageSaysWhatMoved(t *testing.T) {
	for want, runs := range map[string][]PastRun{
		"": ratesOverNights(100, 101, 99),
		"Worse than usual: a (sustained rate −80.0%).":                                    ratesOverNights(99, 101, 20),
		"Better than usual: a (sustained rate +20.0%).":                                   ratesOverNights(99, 101, 100, 100, 120),
		"Moved, with too few runs to tell: a (sustained rate −30.0%).":                    ratesOverNights(95, 105, 70),
		"No figure for caddy (invalid). Worse than usual: nginx (sustained rate −19.7%).": eventfulNights(200),
	} {
		if got := newSite(runs).front().Lead; got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestATrendChartMarksWhatHappened(t *testing.T) {
	s := newSite(eventfulNights(200))
	if front := s.front(); len(front.Current) != 2 || len(front.Earlier) != 1 || front.Earlier[0].Fingerprint != "v1-fedcba9876543210" {
		t.Errorf("%d current series, and the earlier ones are %+v", len(front.Current), front.Earlier)
	}
	c := s.trends[0].page(s.trends[0].views()[0]).Charts[0]
	runAt := func(x float64) string {
		return c.Links[slices.IndexFunc(c.Links, func(l trendLink) bool { return l.Left+c.Width > x })].Page
	}
	var got []string
	for _, l := range c.Lines {
		got = append(got, fmt.Sprintf("%s in %d strokes", l.Name.Text, strings.Count(l.Path, "M")))
	}
	for _, m := range c.Marks {
		for _, version := range m.Versions {
			got = append(got, m.Name.Text+" is new in "+runAt(version.X))
		}
	}
	for _, k := range c.Knees {
		got = append(got, k.Label+" in "+runAt(k.X))
	}
	for _, x := range c.Pauses {
		got = append(got, "a pause before "+runAt(x+c.Width/2))
	}
	want := []string{
		"direct in 2 strokes", "caddy in 3 strokes", "envoy in 2 strokes", "nginx in 2 strokes", "haproxy in 2 strokes",
		"haproxy is new in ../../runs/150.html", "envoy is new in ../../runs/182.html",
		"−14.9% in ../../runs/182.html", "+11.9% in ../../runs/150.html", "a pause before ../../runs/170.html",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestALongSeriesHasAPageForEachYear(t *testing.T) {
	runs := ratesOverNights(slices.Repeat([]float64{100}, 500)...)
	for i := range runs {
		runs[i].Results[0].Build = fmt.Sprint("commit", i)
	}
	links := map[string]int{}
	for name, text := range siteOf(t, runs) {
		if strings.HasPrefix(name, "trends/") {
			links[filepath.Base(name)] = strings.Count(string(text), `tabindex="-1"`)
			if !strings.Contains(string(text), `class="ticks"`) {
				t.Errorf("%s does not mark the nightly builds on its axis", name)
			}
		}
	}
	if want := map[string]int{"index.html": 90, "all.html": 500, "2026.html": 365, "2027.html": 135}; !maps.Equal(links, want) {
		t.Errorf("links to runs: got %v, want %v", links, want)
	}
}

func TestASiteOfLittleData(t *testing.T) {
	failed := pastResult("a", "", 0)
	failed.Status, failed.Figures = analysis.Failed, nil
	longFailed := ratesOverNights(100)
	for night := 1; night <= recentRuns; night++ {
		longFailed = append(longFailed, pastRun(night, failed))
	}
	for name, runs := range map[string][]PastRun{
		"one run": ratesOverNights(100), "zeros": ratesOverNights(make([]float64, 9)...), "no figure": {pastRun(0, failed)}, "long failed": longFailed,
	} {
		for path, text := range siteOf(t, runs) {
			if found := regexp.MustCompile(`NaN|Inf\b|ZgotmplZ`).Find(text); found != nil {
				t.Errorf("%s: %s holds %s", name, path, found)
			}
		}
	}
	if _, err := Render(nil); err == nil {
		t.Error("no runs make a site")
	}
}

// writeSite returns the paths of the first page and of the first series. The runs' pages hold only their titles.
func writeSite(t *testing.T, runs []PastRun) (front, series string) {
	t.Helper()
	dir, files := t.TempDir(), fstest.MapFS{}
	for name, text := range siteOf(t, runs) {
		files[name] = &fstest.MapFile{Data: text}
	}
	for _, run := range runs {
		files[run.Page] = &fstest.MapFile{Data: []byte(`<!doctype html><title>` + run.Page + `</title><p id="run">A report</p>`)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "index.html"), filepath.Join(dir, newSite(runs).trends[0].folder(), "index.html")
}

func TestAMetricThatWasNeverAboveZeroIsLeftOut(t *testing.T) {
	for value, want := range map[float64]bool{0: false, 1: true} {
		runs := []PastRun{pastRun(0, pastResult("a", "1", 100)), pastRun(1, pastResult("a", "1", 100))}
		runs[0].Results[0].Figures[analysis.PeakMemory] = trend.DigestFigure{Median: value}
		runs[1].Results[0].Figures[analysis.PeakMemory] = trend.DigestFigure{}
		if got := slices.Contains(newSite(runs).trends[0].metrics(), figure.Named(analysis.PeakMemory)); got != want {
			t.Errorf("with a highest value of %v, shown is %t", value, got)
		}
	}
}

func TestAConstantRateLeadsWithCost(t *testing.T) {
	settings := analysis.Settings{Profile: spec.Profile{Ramp: spec.Ramp{From: 500, To: 500}}}
	measured := func(target string, rate, cost float64) analysis.Result {
		r := analysis.Result{
			Target: target, Status: analysis.OK, Fingerprint: "v1-a", Settings: settings,
			Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: {Median: rate}, analysis.CPUPerRequest: {Median: cost}},
		}
		r.CPUPerRequest = &cost
		return r
	}
	digest := trend.DigestOf(analysis.Report{Results: []analysis.Result{measured("dear", 501, 420), measured("thrifty", 499, 160)}})
	columns, rows := newSite([]PastRun{pastRun(0, digest.Results...)}).trends[0].table("")
	if columns[0].Title != "CPU per request" || rows[0].Name.Text != "thrifty" {
		t.Errorf("the table leads with %s, and with %s", columns[0].Title, rows[0].Name.Text)
	}
}

func TestSiteInChromium(t *testing.T) {
	browser := testbrowser.Start(t)
	const plot, second = "[data-chart=sustained_rps] .plot", "runs/1.html"
	const middle = "2 Jan 2026, 02:00\na: 1.0 → 2.0; a; 200"
	runs := ratesOverNights(100, 200, 300)
	runs[1].Results[0].Version = "2.0"
	front, series := writeSite(t, runs)
	arrives := func(page testbrowser.Tab) {
		page.Do(chromedp.WaitReady(chromedp.CSS("#run")))
		page.Expect("document.title", second)
	}

	t.Run("a click opens the run", func(t *testing.T) {
		page := testbrowser.OpenFile(browser, t, front, []string{second}, 1280)
		page.Hover(plot)
		page.Expect(testbrowser.Readout, middle)
		page.Click(plot)
		arrives(page)
	})
	t.Run("so does Enter", func(t *testing.T) {
		page := testbrowser.OpenFile(browser, t, series, []string{second}, 1280)
		page.Do(chromedp.Focus(chromedp.CSS(plot)), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.ArrowLeft), chromedp.KeyEvent(kb.Enter))
		arrives(page)
	})
	t.Run("a first tap only reads", func(t *testing.T) {
		page := testbrowser.OpenFile(browser, t, series, nil, 360, chromedp.EmulateMobile, chromedp.EmulateTouch)
		page.Do(chromedp.TapXY(page.Centre(plot)))
		page.Expect(testbrowser.Readout, middle)
	})
	t.Run("toggles, and fits the screen", func(t *testing.T) {
		front, series := writeSite(t, eventfulNights(100))
		for _, path := range []string{front, series} {
			page := testbrowser.OpenFile(browser, t, path, nil, 1280)
			page.Click(`.legend [data-series="0"]`)
			page.Expect(testbrowser.Drawn, "caddy,direct,envoy,nginx")
			page.Expect(`[...document.querySelectorAll("[data-chart=sustained_rps] .version")].filter(n => n.getBoundingClientRect().width).length`, "1")
			for _, width := range []int64{1140, 800, 360} {
				page.Do(chromedp.EmulateViewport(width, 800, chromedp.EmulateMobile))
				page.Expect("document.documentElement.scrollWidth", fmt.Sprint(width))
			}
		}
	})
	t.Run("the ratios have their own legend", func(t *testing.T) {
		_, series := writeSite(t, pairedNights(6))
		page := testbrowser.OpenFile(browser, t, series, nil, 1280)
		page.Click(`.ratios .legend [data-series="0"]`)
		page.Expect(`[...document.querySelectorAll("path.off")].map(n => n.closest("figure").dataset.chart + " " + n.dataset.name).join()`, "ratio a")
	})
	t.Run("text stays text", func(t *testing.T) {
		runs := ratesOverNights(100, 200, 300)
		for i := range runs {
			r := &runs[i].Results[0]
			r.Target, r.Profile, r.Fingerprint, r.Version, runs[i].Link = testbrowser.Markup, testbrowser.Markup, testbrowser.Markup, fmt.Sprint(testbrowser.Markup, i), testbrowser.Markup
		}
		front, series := writeSite(t, runs)
		for _, path := range []string{front, series} {
			page := testbrowser.OpenFile(browser, t, path, nil, 360, chromedp.EmulateMobile)
			page.Hover(plot)
			page.Expect(`document.querySelector("#injected")`, "null")
			page.Expect(`document.querySelector(".tip bdi").textContent`, testbrowser.Markup)
			page.Expect(`document.querySelector(".tip small").textContent.split("\n")[0]`, "2 Jan 2026, 02:00")
			page.Expect("document.documentElement.scrollWidth", "360")
		}
	})
}

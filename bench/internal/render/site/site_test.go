package site

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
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

// firstScreen returns what the first page says of the latest run, a line for each remark.
func firstScreen(runs []PastRun) string {
	f := newSite(runs).front()
	return strings.Join(append([]string{f.Outcome}, seq.Map(f.Remarks, func(r remark) string { return "[" + r.Tag.Word + "] " + r.Text })...), "\n")
}

func TestTheFirstPageSaysWhatMoved(t *testing.T) {
	const one, quiet = "Results: 1 ok.", " No figure is clearly better or worse than in recent runs."
	upgraded := ratesOverNights(100, 101, 99)
	upgraded[2].Results[0].Version = "2.0"
	for want, runs := range map[string][]PastRun{
		one + " There is no earlier run of this kind to compare with.": ratesOverNights(100),
		one + quiet: ratesOverNights(100, 101, 99),
		one + quiet + "\n[new version] a: 1.0 → 2.0.":                                                                                                                                                 upgraded,
		one + quiet + "\n[change point] a: sustained rate −20.0% since 9 Jan 2026.":                                                                                                                   ratesOverNights(100, 100, 100, 100, 100, 100, 100, 100, 80, 80, 80, 80),
		one + " Some figures got worse.\n[worse] a: sustained rate −80.0% against the runs before.":                                                                                                   ratesOverNights(99, 101, 20),
		one + " Some figures got better.\n[better] a: sustained rate +20.0% against the runs before.":                                                                                                 ratesOverNights(99, 101, 100, 100, 120),
		one + " Some figures moved, but that may be noise.\n[too few runs] a: sustained rate −30.0% against the runs before.":                                                                         ratesOverNights(95, 105, 70),
		"Results: 4 ok and 1 invalid. Some figures got worse.\n[invalid] caddy: the origins saw 412 of 1,893,220 successful requests.\n[worse] nginx: sustained rate −19.7% against the runs before.": eventfulNights(200),
		"Results: 2 failed. There are no figures to compare.\n[failed] a and b: " + crash + ".":                                                                                                       troubledNights()[:3],
		"Results: 1 degraded and 1 failed." + quiet + "\n[failed] b: " + crash + ".\n[degraded] a: " + caveat + ".":                                                                                   troubledNights(),
	} {
		if got := firstScreen(runs); got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestNoKindOfRemarkCrowdsOutAnother(t *testing.T) {
	runs := ratesOverNights(99, 101, 20)
	for i := range 9 {
		runs[2].Results = append(runs[2].Results, withStatus(pastResult(fmt.Sprint("t", i), "", 0), analysis.Failed, fmt.Sprint("status ", i)))
	}
	if got := firstScreen(runs); !strings.Contains(got, "[failed] t1: status 1.\n[failed] And 7 more.\n[worse] a:") {
		t.Errorf("got %s", got)
	}
}

func TestNoTwoRunsOrTicksReadAlike(t *testing.T) {
	for _, apart := range []time.Duration{0, 7 * time.Second, 40 * time.Second, 8 * time.Hour, 24 * time.Hour} {
		runs := ratesOverNights(100, 100, 100, 100)
		for i := range runs {
			runs[i].Started = runs[0].Started.Add(time.Duration(i) * apart)
		}
		f := newSite(runs).front()
		c := f.Current[0].Charts[0]
		for _, labels := range [][]string{
			seq.Map(f.Runs, func(r runRow) string { return r.Started }), strings.Split(c.StopLabels, chart.Separator),
			seq.Map(c.XTicks, func(m chart.Mark) string { return m.Label }),
		} {
			if len(labels) == 0 || len(slices.Compact(slices.Sorted(slices.Values(labels)))) < len(labels) {
				t.Errorf("runs %v apart are called %q", apart, labels)
			}
		}
	}
}

func TestALowerBoundShowsNoChange(t *testing.T) {
	runs := ratesOverNights(100, 100, 50)
	runs[2].Results[0].Figures[analysis.SustainedRPS] = trend.DigestFigure{Median: 50, AtLeast: true}
	if _, rows := newSite(runs).series[0].table(""); rows[0].Cells[0].Change != "" {
		t.Errorf("got %+v", rows[0].Cells[0])
	}
}

func TestATrendChartMarksWhatHappened(t *testing.T) {
	s := newSite(eventfulNights(200))
	if front := s.front(); len(front.Current) != 2 || len(front.Earlier) != 1 || front.Earlier[0].Fingerprint != "v1-fedcba9876543210" {
		t.Errorf("%d current series, and the earlier ones are %+v", len(front.Current), front.Earlier)
	}
	c := s.series[0].page(s.series[0].views()[0]).Charts[0]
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
	for _, x := range c.Failures {
		got = append(got, "a failure in "+runAt(x))
	}
	want := []string{
		"direct in 2 strokes", "caddy in 3 strokes", "envoy in 2 strokes", "nginx in 2 strokes", "haproxy in 2 strokes",
		"haproxy is new in ../../runs/150.html", "envoy is new in ../../runs/182.html",
		"−14.9% in ../../runs/182.html", "+11.9% in ../../runs/150.html", "a pause before ../../runs/170.html",
		"a failure in ../../runs/135.html", "a failure in ../../runs/199.html",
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

func TestAMetricThatWasNeverAboveZeroIsLeftOut(t *testing.T) {
	for value, want := range map[float64]bool{0: false, 1: true} {
		runs := []PastRun{pastRun(0, pastResult("a", "1", 100)), pastRun(1, pastResult("a", "1", 100))}
		runs[0].Results[0].Figures[analysis.PeakMemory] = trend.DigestFigure{Median: value}
		runs[1].Results[0].Figures[analysis.PeakMemory] = trend.DigestFigure{}
		if got := slices.Contains(newSite(runs).series[0].metrics(), figure.Named(analysis.PeakMemory)); got != want {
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
	columns, rows := newSite([]PastRun{pastRun(0, digest.Results...)}).series[0].table("")
	if columns[0] != "CPU per request" || rows[0].Name.Text != "thrifty" {
		t.Errorf("the table leads with %s, and with %s", columns[0], rows[0].Name.Text)
	}
}

func TestTheFirstPageIsNotQuietAboutFiguresThatCannotBeCompared(t *testing.T) {
	const open = "Results: 1 ok. Some figures changed in a way that cannot be compared.\n[not compared] a: "
	fallen := ratesOverNights(100, 101, 99, 100, 101, 99, 60)
	fallen[6].Results[0].Figures[analysis.SustainedRPS] = trend.DigestFigure{Median: 60, AtLeast: true}
	vanished := ratesOverNights(100, 101, 99)
	vanished[1].Results[0].Figures[analysis.LatencyP99] = trend.DigestFigure{Median: 900}
	for want, runs := range map[string][]PastRun{
		open + "sustained rate reads −40.0% against the runs before, but the lower figure is only a lower bound.": fallen,
		open + "p99 latency was measured in the run before, and not in this one. The report says why.":            vanished,
	} {
		if got := firstScreen(runs); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestTheFirstPageTellsOfTiesAndRelaxedChecks(t *testing.T) {
	first := 1
	result := func(target, other string, checks ...analysis.CheckResult) analysis.Result {
		return analysis.Result{Target: target, Profile: "c1k", Limits: "one_cpu", Status: analysis.OK, Rank: &first, Tied: []string{other}, Checks: checks,
			Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: {Median: 100}}}
	}
	run := pastRun(0)
	run.Results = trend.DigestOf(analysis.Report{Results: []analysis.Result{
		result("a", "b"), result("b", "a", analysis.CheckResult{Check: "errors", Outcome: analysis.Relaxed}),
	}}).Results
	_, got, _ := strings.Cut(firstScreen([]PastRun{run}), "\n")
	if want := "[relaxed check] b: its profile allows the checks that it broke: errors.\n[tie] a: this run could not tell it apart from b, whatever their figures read."; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

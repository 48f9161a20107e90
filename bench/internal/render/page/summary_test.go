package page_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

func badNight() report.Summary {
	s := report.Summary{Report: page.EveryStatus(), Link: "https://example.com/runs/7?a=1&copy=(2)"}
	for i, res := range s.Report.Results {
		if res.Latency != nil && res.CPUPerRequest != nil {
			s.Report.Results[i].Spread = map[analysis.Metric]analysis.Spread{
				analysis.SustainedRPS: {Median: *res.SustainedRPS}, analysis.LatencyP99: {Median: float64(res.Latency.P99)},
				analysis.CPUPerRequest: {Median: *res.CPUPerRequest}, analysis.PeakMemory: {Median: float64(*res.PeakMemory)},
			}
		}
	}
	change := func(i int, metric analysis.Metric, before, after float64, finding analysis.Finding) analysis.Change {
		return analysis.Change{
			Subject: s.Report.Results[i].Subject(), Metric: metric, Finding: finding,
			Old: analysis.Spread{Median: before}, New: analysis.Spread{Median: after}, Delta: after/before - 1,
		}
	}
	s.Ruling = analysis.Ruling{
		Failures: []analysis.Reason{{Message: "caddy failed: exited with status 1"}, {Message: "nginx is slower"}},
		Doubts:   []analysis.Reason{{Message: "envoy has too few earlier runs to tell"}},
		Changes: []analysis.Change{
			change(0, analysis.LatencyP99, 4000, 1000, analysis.Improved), change(0, analysis.PeakMemory, 100, 101, analysis.Unchanged),
			change(1, analysis.SustainedRPS, 40000, 31150, analysis.Regressed), change(2, analysis.LatencyP50, 1, 9, analysis.TooFew),
		},
	}
	return s
}

func TestGoldenSummary(t *testing.T) {
	text := badNight().Markdown()
	for _, section := range badNight().Sections(nil) {
		text += "\n" + section.Title + "\n" + section.Text + "\n"
	}
	page.Golden(t, "summary.txt", text)
}

func TestGoldenSummaryOfPairs(t *testing.T) {
	r := page.Overturned()
	r.Pairs = append(r.Pairs, page.PairInEachState().Pairs...)
	page.Golden(t, "summary-pairs.txt", report.Summary{Report: r}.Markdown())
}

func TestGoldenSummaryOfCauses(t *testing.T) {
	r := page.Bisected()
	r.Pairs = page.DiffedPairs().Pairs
	// The bisection of this pair's target speaks for it.
	r.Pairs = append(r.Pairs, r.Pairs[0])
	r.Pairs[3].Target = "mine"
	ruling := analysis.Ruling{Failures: []analysis.Reason{{Message: "mine is slower"}}}
	page.Golden(t, "summary-causes.txt", report.Summary{Report: r, Ruling: ruling}.Markdown())
}

func TestASummarysCaveatNamesEveryTargetThatItHoldsFor(t *testing.T) {
	const want = "nginx (c1k, one_cpu): its limits were not enforced. Likewise for haproxy (c1k, one_cpu) and caddy (c1k, one_cpu)\n" +
		"haproxy (c1k, one_cpu): others took 17% of the ramp. Likewise, with other details that the report gives, for caddy (c1k, one_cpu)"
	r := page.Unlimited()
	r.Results[2].Reasons = append(r.Results[2].Reasons, analysis.Reason{Code: "cores_busy", Message: "others took 44% of the ramp"})
	sections := report.Summary{Report: r}.Sections(nil)
	if !slices.Contains(sections, report.SummarySection{Title: "Caveats", Text: want}) {
		t.Errorf("got %q", sections)
	}
}

func TestASummarysTitleNeverHidesADoubt(t *testing.T) {
	some := []analysis.Reason{{}}
	for want, ruling := range map[string]analysis.Ruling{
		"Benchmark passed":            {},
		"Benchmark failed: 1 failure": {Failures: some, Doubts: some},
		"Benchmark passed, with too little evidence for some checks": {Doubts: some},
	} {
		if got := (report.Summary{Ruling: ruling}).Title(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHugeSummaryFitsAJobAndStaysText(t *testing.T) {
	s := report.Summary{Report: page.AwkwardText()}
	s.Report.Bisections = page.Bisected().Bisections
	s.Report.Bisections[0].Suspects[0].Subject = "@octocat\n# \x1b" + strings.Repeat("<img src=x>", 1<<17)
	for range 1400 {
		s.Ruling.Failures = append(s.Ruling.Failures, analysis.Reason{Message: "@octocat\n# " + strings.Repeat("<img src=x>", 50)})
	}
	text := s.Markdown()
	if len(text) > 1<<20 || !strings.Contains(text, " more\n") || !strings.Contains(text, "| haproxy") {
		t.Errorf("%d bytes, ending in:\n%s", len(text), text[len(text)-2000:])
	}
	for _, live := range []string{"@octocat", "\n# ", "<img", "\x1b"} {
		if strings.Contains(strings.ReplaceAll(text, `\<`, ""), live) {
			t.Errorf("%q reached the summary", live)
		}
	}
}

func TestASummaryShowsErrorsOnlyIfThereAreAny(t *testing.T) {
	s := badNight()
	for share, want := range map[float64]bool{0: false, 0.0042: true} {
		s.Report.Results[0].Spread[analysis.ErrorRate] = stats.NewSpread([]float64{share})
		if text := s.Markdown(); strings.Contains(text, "| errors |") != want || strings.Contains(text, "| 0.42% |") != want {
			t.Errorf("with an error rate of %g:\n%s", share, text)
		}
	}
}

func TestASummaryShowsTheWorstRoundsErrors(t *testing.T) {
	res := page.Simulated("a", 1, 6000, page.RampSettings(120))
	res.Spread = map[analysis.Metric]analysis.Spread{analysis.ErrorRate: stats.NewSpread([]float64{0, 0.206, 0})}
	if text := (report.Summary{Report: page.ReportOf(res)}).Markdown(); !strings.Contains(text, "20.6%") {
		t.Errorf("got:\n%s", text)
	}
}

package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
)

// tiedVariants is a sweep whose figures fall in another order than its values.
func tiedVariants(vars ...map[string]string) analysis.Report {
	var results []analysis.Result
	for i, values := range vars {
		res := Simulated(fmt.Sprint("n-", i+1), 1, float64(20_000+1000*i), RampSettings(30))
		res.VariantOf, res.Vars, res.Listed = "n", values, i+1
		results = slices.Insert(results, 0, res)
	}
	for i := range results {
		results[i].Tied = slices.Delete(seq.Map(results, targetOf), i, i+1)
	}
	return ReportOf(results...)
}

func sizes(values ...string) []map[string]string {
	return seq.Map(values, func(size string) map[string]string {
		return map[string]string{"size": size, "each.value": size, "workers": "1"}
	})
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func labelsOf(marks []chart.Mark) []string {
	return seq.Map(marks, func(m chart.Mark) string { return m.Label })
}

func TestTiesKeepTheirGivenOrderAndShowWhatDiffers(t *testing.T) {
	r := tiedVariants(sizes("16k", "4k", "1m")...)
	loser := Simulated("first-given", 4, 5000, RampSettings(30))
	r.Results = append(r.Results, loser)
	s := newPage(r).Sections[0]
	wantEqual(t, seq.Map(s.Ranking.Rows, func(r row) string { return r.Rank + " " + r.Target }), []string{"=1 n-1", "=1 n-2", "=1 n-3", "4 first-given"})
	wantEqual(t, seq.Map(s.Names, func(l chart.Label) string { return l.Text }), []string{"n-1", "n-2", "n-3", "first-given"})
	wantEqual(t, s.Headline.Rest, "No clear winner among 4 targets")
	wantEqual(t, s.Variants.Tables[0].lines(), []string{"target  size", "n-1     16k", "n-2     4k", "n-3     1m"})

	rate := s.Variants.Sweeps[0].Charts[0]
	wantEqual(t, rate.Title, "Sustained rate by size")
	wantEqual(t, labelsOf(rate.XTicks), []string{"4k", "16k", "1m"})
	wantEqual(t, strings.Count(rate.Lines[0].Values, chart.Separator), 2)
	if text := render(t, Table, r); strings.Index(text, "n-1") > strings.Index(text, "n-3") || !strings.Contains(text, "n-2     4k") {
		t.Errorf("the terminal has:\n%s", text)
	}
}

func TestWhatIsCharted(t *testing.T) {
	lines := func(r analysis.Report) (names []string) {
		for _, sweep := range newPage(r).Sections[0].Variants.Sweeps {
			names = append(names, seq.Map(sweep.Legend, func(l chart.Label) string { return sweep.Charts[0].XTitle + ": " + l.Text })...)
		}
		return names
	}
	both := func(workers, mode string) map[string]string {
		return map[string]string{"workers": workers, "mode": mode}
	}
	wantEqual(t, lines(tiedVariants(both("1", "a"), both("2", "a"), both("1", "b"), both("2", "b"))), []string{"workers: mode = a", "workers: mode = b"})
	wantEqual(t, lines(tiedVariants(both("1", "a"), both("1", "b"))), nil)

	together := newPage(tiedVariants(both("1", "a"), both("2", "b"))).Sections[0].Variants.Sweeps[0].Charts[0]
	wantEqual(t, together.Note, "n, also differing in mode · req/s · one round each, so a slope may be chance")

	// A result without figures leaves a gap, and no point at 0.
	r := tiedVariants(sizes("1", "2", "3")...)
	r.Results[1].Status = analysis.Invalid
	wantEqual(t, len(newPage(r).Sections[0].Variants.Sweeps[0].Charts[0].Marks[0].Dots), 2)
	if newPage(EveryStatus()).Sections[0].Variants != nil {
		t.Error("targets without vars have a table of them")
	}
}

func TestProfilesThatDifferInOneNumberAreCharted(t *testing.T) {
	under := func(connections int, tls string) analysis.Result {
		settings := RampSettings(30)
		settings.Profile.Name, settings.Profile.Connections, settings.Profile.TLS = fmt.Sprint("c", connections), connections, tls
		return Simulated("a", 1, 30_000-float64(connections), settings)
	}
	parts := newPage(ReportOf(under(1000, ""), under(10, ""), under(100, ""))).ProfileSweeps
	wantEqual(t, parts[0].Tables[0].lines(), []string{"profile  connections", "c1000    1000", "c10      10", "c100     100"})
	wantEqual(t, labelsOf(parts[0].Sweeps[0].Charts[0].XTicks), []string{"10", "100", "1000"})
	wantEqual(t, len(newPage(ReportOf(under(1000, "1.3"), under(10, ""))).ProfileSweeps), 0)
}

func TestASweepInChromium(t *testing.T) {
	vars := sizes("4k", "16k", "64k")
	vars[0]["<b>line</b>"] = "<script>alert(1)</script>" + strings.Repeat("x", 150)
	page := open(testbrowser.Start(t), t, tiedVariants(vars...), 360, chromedp.EmulateMobile)
	page.Expect(testbrowser.Overflows, "false")
	page.Expect(`document.querySelectorAll(".values b, .values script").length`, "0")
	page.Do(chromedp.Focus(chromedp.CSS(`[data-chart="swept"] .plot`)), chromedp.KeyEvent(kb.End))
	page.Expect(`document.querySelector('[data-chart="swept"] .plot').textContent.includes("size = 64k")`, "true")
}

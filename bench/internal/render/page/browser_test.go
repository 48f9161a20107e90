package page

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
)

func open(browser context.Context, t *testing.T, r analysis.Report, width int64, device ...chromedp.EmulateViewportOption) testbrowser.Tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(render(t, HTML, r)), 0o600); err != nil {
		t.Fatal(err)
	}
	return testbrowser.OpenFile(browser, t, path, nil, width, device...)
}

// visible lists the text of what matches and can be seen.
func visible(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(n => n.checkVisibility()).map(n => n.textContent)`, selector)
}

// twoLines has a target that ends before the other, and figures that are easy to follow.
func twoLines() analysis.Report {
	settings := RampSettings(3)
	a, b := Simulated("a", 1, 2500, settings), Simulated("b", 2, 1500, settings)
	a.Curve = []analysis.Point{{Offered: 500, Achieved: 500}, {Offered: 2000, Achieved: 1990}, {Offered: 4000, Achieved: 2500}}
	b.Curve = []analysis.Point{{Offered: 500, Achieved: 499}, {Offered: 2000, Achieved: 1500}}
	return ReportOf(a, b)
}

func TestInChromium(t *testing.T) {
	browser := testbrowser.Start(t)
	const middle = "2,000 req/s offered; a; 1,990; b; 1,500"

	t.Run("hover", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.Hover(testbrowser.AchievedPlot)
		page.Expect(testbrowser.Readout, middle)
		page.Hover("h2")
		page.Expect(testbrowser.Readout, "")
	})
	t.Run("touch", func(t *testing.T) {
		page := open(browser, t, twoLines(), 360, chromedp.EmulateMobile, chromedp.EmulateTouch)
		page.Do(chromedp.TapXY(page.Centre(testbrowser.AchievedPlot)))
		page.Expect(testbrowser.Readout, middle)
		page.Expect(testbrowser.Overflows, "false")
	})
	t.Run("keyboard", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.Do(chromedp.Focus(chromedp.CSS(testbrowser.AchievedPlot)), chromedp.KeyEvent(kb.End))
		page.Expect(testbrowser.Readout, "4,000 req/s offered; a; 2,500")
		page.Do(chromedp.KeyEvent(kb.ArrowLeft))
		page.Expect(testbrowser.Readout, middle)
		page.Do(chromedp.KeyEvent(kb.Escape))
		page.Expect(testbrowser.Readout, "")

		page.Do(chromedp.Focus(chromedp.CSS("button.not_checked")), chromedp.KeyEvent(kb.Enter))
		page.Expect(`document.querySelector(":popover-open p").textContent`, "The profile does not ask for it.")
	})
	t.Run("toggles", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.Click(`.legend [data-series="0"]`)
		page.Expect(testbrowser.Drawn, "b")
		page.Hover(testbrowser.AchievedPlot)
		page.Expect(testbrowser.Readout, "2,000 req/s offered; b; 1,500")
		page.Click(".legend .all")
		page.Expect(testbrowser.Drawn, "a,b")
		page.Click(".legend .all")
		page.Expect(testbrowser.Drawn, "")
	})
	t.Run("fifty targets", func(t *testing.T) {
		page := open(browser, t, manyTargets(50, 300), 1280)
		page.Hover(testbrowser.AchievedPlot)
		page.Expect(`document.querySelector(".tip").lastChild.textContent`, "and 40 more")
	})
	t.Run("text stays text", func(t *testing.T) {
		for plot, r := range map[string]analysis.Report{testbrowser.AchievedPlot: AwkwardText(), testbrowser.ScalingPlot: awkwardSuite()} {
			page := open(browser, t, r, 1280)
			page.Hover(plot)
			page.Expect(fmt.Sprintf(`document.querySelector(".tip bdi").textContent.includes(%q)`, testbrowser.Markup), "true")
			page.Hover("td[data-tip]")
			page.Expect(fmt.Sprintf(`%s.includes(%q)`, testbrowser.Hint, testbrowser.Markup), "true")
			page.Expect(`document.querySelector("#injected")`, "null")
		}
	})
	t.Run("rounds", func(t *testing.T) {
		page := open(browser, t, closeRace(7), 1280)
		page.Hover(".ranking .bar")
		page.Expect(testbrowser.Hint, "7 rounds: 36,860–39,520\n95% interval: 37,240–38,760")
		page.Hover("[data-rounds=sustained_rps] circle:nth-of-type(5)")
		page.Expect(testbrowser.Hint, "round 5: 39,520")
		page.Click(`.legend [data-series="0"]`)
		page.Expect(visible("[data-rounds=sustained_rps] bdi"), "nginx,caddy")
	})
	t.Run("suite", func(t *testing.T) {
		page := open(browser, t, everyScenario(1), 1280)
		page.Hover(".overview td:has(.invalid)")
		page.Expect(testbrowser.Hint, "cedar · cpu2\n940 of 1,000 requests were refused: 940 with status 429")
		page.Do(chromedp.Focus(chromedp.CSS(testbrowser.ScalingPlot)), chromedp.KeyEvent(kb.End))
		page.Expect(testbrowser.Readout, "cpu2: 2 CPUs, 4 GiB; birch; 7,837; ash; 1,866")
		page.Click(`.legend [data-series="1"]`)
		page.Expect(testbrowser.Drawn, "ash,cedar")
		page.Expect(visible("#suite1-1 .target"), "cedar,ash,ash,cedar")
		page.Click("#suite1-1 .services summary")
		page.Expect(visible("#suite1-1 .services .total td:nth-child(5)"), "286 MiB,405 MiB")
	})
	t.Run("totals stay under their columns on a phone", func(t *testing.T) {
		page := open(browser, t, everyScenario(1), 360, chromedp.EmulateMobile)
		const right = `document.querySelector("#suite1-1 %s > :nth-last-child(2)").getBoundingClientRect().right`
		page.Expect(fmt.Sprintf(right+"-"+right, "thead tr", ".totals"), "0")
	})
	t.Run("pairs", func(t *testing.T) {
		page := open(browser, t, PairInEachState(), 1280)
		page.Hover("#pair1 .narrowing circle:last-of-type")
		page.Expect(testbrowser.Hint+`.split("\n").slice(1).join()`, "so far: -8.2%,95% interval: -9.6% to -6.8%")
	})
	for name, r := range map[string]analysis.Report{
		"every status": EveryStatus(), "uploads": uploads(), "load": plainLoad(0), "long words": AwkwardText(),
		"a suite": everyScenario(7), "a suite of long words": awkwardSuite(), "pairs of long words": awkwardPairs(),
		"profiles and bisections": withBisections(Profiled()), "functions and commits of long words": awkwardCPU(),
	} {
		t.Run("fits the screen with "+name, func(t *testing.T) {
			page := open(browser, t, r, 1280)
			testbrowser.Evaluate[bool](page, `[...document.querySelectorAll("details")].every(fold => fold.open = true)`)
			const tickHeight = `Math.round(document.querySelector("[data-chart=achieved] .y text").getBoundingClientRect().height)`
			full := testbrowser.Evaluate[string](page, "String("+tickHeight+")")
			for _, width := range []int64{1140, 800, 360} {
				page.Do(chromedp.EmulateViewport(width, 800, chromedp.EmulateMobile))
				page.Expect("document.documentElement.scrollWidth", fmt.Sprint(width))
				page.Expect(tickHeight, full)
			}
		})
	}
}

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

func saved(t *testing.T, page string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(browser context.Context, t *testing.T, r analysis.Report, width int64, device ...chromedp.EmulateViewportOption) testbrowser.Tab {
	t.Helper()
	return testbrowser.OpenFile(browser, t, saved(t, render(t, HTML, r)), nil, width, device...)
}

func onPhone(browser context.Context, t *testing.T, r analysis.Report) testbrowser.Tab {
	t.Helper()
	return open(browser, t, r, testbrowser.PhoneWidth, testbrowser.Phone...)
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
		page := onPhone(browser, t, twoLines())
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
			if plot == testbrowser.ScalingPlot {
				page.Hover("td[data-tip]")
				page.Expect(fmt.Sprintf(`%s.includes(%q)`, testbrowser.Hint, testbrowser.Markup), "true")
			}
			page.Expect(`document.querySelector("#injected")`, "null")
		}
	})
	t.Run("rounds", func(t *testing.T) {
		page := open(browser, t, closeRace(7), 1280)
		page.Hover("[data-rounds=sustained_rps] circle:nth-of-type(5)")
		page.Expect(testbrowser.Hint, "round 5: 39,520")
		page.Do(chromedp.Focus(chromedp.CSS("[data-rounds=sustained_rps]")))
		for _, step := range [][2]string{{kb.Home, "round 1: 38,000"}, {kb.ArrowRight, "round 2: 36,860"}, {kb.ArrowDown, "round 2: 35,890"}, {kb.End, "round 7: 13,720"}} {
			page.Do(chromedp.KeyEvent(step[0]))
			page.Expect(testbrowser.Hint, step[1])
		}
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
	t.Run("a finger need not hit a dot", func(t *testing.T) {
		page := onPhone(browser, t, closeRace(7))
		x, y := page.Centre("[data-rounds=sustained_rps] circle:nth-of-type(5)")
		page.Do(chromedp.TapXY(x+12, y))
		page.Expect(testbrowser.Hint, "round 5: 39,520")
	})
	t.Run("a task's runs by keyboard", func(t *testing.T) {
		page := open(browser, t, everyScenario(1), 1280)
		page.Do(chromedp.Focus(chromedp.CSS(".scenario > [data-marks]")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
		page.Expect(testbrowser.Hint+`.startsWith("run 2: ")`, "true")
	})
	t.Run("a read-out leaves a small chart and its names whole", func(t *testing.T) {
		page := onPhone(browser, t, renamed(everyScenario(1)))
		page.Do(chromedp.TapXY(page.Centre(testbrowser.ScalingPlot)))
		page.Expect(`(() => {
			const tip = document.querySelector(".tip:not([hidden])");
			const [box, chart] = [tip, tip.closest("figure")].map(n => n.getBoundingClientRect());
			return (box.top >= chart.bottom || box.bottom <= chart.top) && box.left >= 0 && box.right <= innerWidth && box.bottom <= innerHeight &&
				[...tip.querySelectorAll("bdi")].every(n => n.scrollWidth <= n.clientWidth);
		})()`, "true")
	})
	t.Run("checks, a hold and a caveat", func(t *testing.T) {
		page := onPhone(browser, t, EveryStatus())
		page.Expect(visible(".part > .findings b"), "go-reference, reuse: broken, but relaxed,nginx-cache, cache: broken")
		page.Expect(visible(".ranking .aside"), "✓ held,✕ not held")
		page.Expect(visible(".ranking tbody:has(.degraded) .notes"), "steal: the hypervisor took 14% of the cores' time around the knee")
		page.Expect(visible(".checks li"), "")
		page.Do(chromedp.TapXY(page.Centre(".checks summary")), chromedp.WaitVisible(chromedp.CSS(".checks [open]")))
		page.Expect(visible(".checks li:has(.not_checked) .evidence")+"[0]", "The profile does not ask for it.")
	})
	t.Run("pairs", func(t *testing.T) {
		page := open(browser, t, PairInEachState(), 1280)
		page.Hover("#pair1 .narrowing circle:last-of-type")
		page.Expect(testbrowser.Hint+`.split("\n").slice(1).join()`, "so far: -8.2%,95% interval: -9.6% to -6.8%")
	})
}

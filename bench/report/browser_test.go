package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// tab is a page in Chromium. Its test fails on any console message, or request for anything else.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testparts.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	// A browser that is killed rather than closed leaves its socket's folder behind.
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	return ctx
}

func open(browser context.Context, t *testing.T, r analysis.Report, width int64, device ...chromedp.EmulateViewportOption) tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(render(t, HTML, r)), 0o600); err != nil {
		t.Fatal(err)
	}
	return openFile(browser, t, path, nil, width, device...)
}

// openFile also allows requests for the files that the test will follow links to.
func openFile(browser context.Context, t *testing.T, path string, linked []string, width int64, device ...chromedp.EmulateViewportOption) tab {
	t.Helper()
	address := (&url.URL{Scheme: "file", Path: path}).String()

	var mu sync.Mutex
	var problems []string
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			followed := slices.ContainsFunc(linked, func(name string) bool { return strings.HasSuffix(e.Request.URL, name) })
			if e.Request.URL != address && !followed && !strings.HasPrefix(e.Request.URL, "data:") {
				problems = append(problems, "request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			problems = append(problems, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			problems = append(problems, e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			problems = append(problems, fmt.Sprint("console.", e.Type))
		}
	}))
	t.Cleanup(func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if len(problems) > 0 {
			t.Errorf("the browser reported %q", problems)
		}
	})
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(width, 800, device...), chromedp.Navigate(address))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T any](p tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p tab) expect(expression, want string) {
	p.t.Helper()
	if got := evaluate[string](p, "String("+expression+")"); got != want {
		p.t.Errorf("%s\n got %q\nwant %q", expression, got, want)
	}
}

// centre scrolls to an element and returns its middle.
func (p tab) centre(selector string) (x, y float64) {
	p.t.Helper()
	at := evaluate[[]float64](p, fmt.Sprintf(`{
		const node = document.querySelector(%q);
		node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect();
		[box.left + box.width / 2, box.top + box.height / 2];
	}`, selector))
	return at[0], at[1]
}

func (p tab) hover(selector string) {
	p.t.Helper()
	x, y := p.centre(selector)
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.centre(selector)))
}

const (
	achievedPlot = `[data-chart=achieved] .plot`
	scalingPlot  = `[data-chart=scaling] .plot`
	hint         = `document.querySelector(".hint:not([hidden])").textContent`
	readout      = `[...document.querySelectorAll(".tip:not([hidden]) :is(small, bdi, b)")].map(n => n.textContent).join("; ")`
	drawn        = `[...new Set([...document.querySelectorAll("path[data-name]")]
		.filter(n => getComputedStyle(n).display != "none").map(n => n.dataset.name))].sort()`
	overflows = `document.documentElement.scrollWidth > document.documentElement.clientWidth`
)

// visible lists the text of what matches and can be seen.
func visible(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(n => n.checkVisibility()).map(n => n.textContent)`, selector)
}

// twoLines has a target that ends before the other, and figures that are easy to follow.
func twoLines() analysis.Report {
	settings := rampSettings(3)
	a, b := simulated("a", 1, 2500, settings), simulated("b", 2, 1500, settings)
	a.Curve = []analysis.Point{{Offered: 500, Achieved: 500}, {Offered: 2000, Achieved: 1990}, {Offered: 4000, Achieved: 2500}}
	b.Curve = []analysis.Point{{Offered: 500, Achieved: 499}, {Offered: 2000, Achieved: 1500}}
	return reportOf(a, b)
}

func TestInChromium(t *testing.T) {
	browser := startBrowser(t)
	const middle = "2,000 req/s offered; a; 1,990; b; 1,500"

	t.Run("hover", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.hover(achievedPlot)
		page.expect(readout, middle)
		page.hover("h2")
		page.expect(readout, "")
	})
	t.Run("touch", func(t *testing.T) {
		page := open(browser, t, twoLines(), 360, chromedp.EmulateMobile, chromedp.EmulateTouch)
		page.do(chromedp.TapXY(page.centre(achievedPlot)))
		page.expect(readout, middle)
		page.expect(overflows, "false")
	})
	t.Run("keyboard", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.do(chromedp.Focus(chromedp.CSS(achievedPlot)), chromedp.KeyEvent(kb.End))
		page.expect(readout, "4,000 req/s offered; a; 2,500")
		page.do(chromedp.KeyEvent(kb.ArrowLeft))
		page.expect(readout, middle)
		page.do(chromedp.KeyEvent(kb.Escape))
		page.expect(readout, "")

		page.do(chromedp.Focus(chromedp.CSS("button.not_checked")), chromedp.KeyEvent(kb.Enter))
		page.expect(`document.querySelector(":popover-open p").textContent`, "The profile does not ask for it.")
	})
	t.Run("toggles", func(t *testing.T) {
		page := open(browser, t, twoLines(), 1280)
		page.click(`.legend [data-series="0"]`)
		page.expect(drawn, "b")
		page.hover(achievedPlot)
		page.expect(readout, "2,000 req/s offered; b; 1,500")
		page.click(".legend .all")
		page.expect(drawn, "a,b")
		page.click(".legend .all")
		page.expect(drawn, "")
	})
	t.Run("fifty targets", func(t *testing.T) {
		page := open(browser, t, manyTargets(50, 300), 1280)
		page.hover(achievedPlot)
		page.expect(`document.querySelector(".tip").lastChild.textContent`, "and 40 more")
	})
	t.Run("text stays text", func(t *testing.T) {
		for plot, r := range map[string]analysis.Report{achievedPlot: awkwardText(), scalingPlot: awkwardSuite()} {
			page := open(browser, t, r, 1280)
			page.hover(plot)
			page.expect(fmt.Sprintf(`document.querySelector(".tip bdi").textContent.includes(%q)`, markup), "true")
			page.hover("td[data-tip]")
			page.expect(fmt.Sprintf(`%s.includes(%q)`, hint, markup), "true")
			page.expect(`document.querySelector("#injected")`, "null")
		}
	})
	t.Run("rounds", func(t *testing.T) {
		page := open(browser, t, closeRace(7), 1280)
		page.hover(".ranking .bar")
		page.expect(hint, "7 rounds: 36,860–39,520\n95% interval: 37,240–38,760")
		page.hover("[data-rounds=sustained_rps] circle:nth-of-type(5)")
		page.expect(hint, "round 5: 39,520")
		page.click(`.legend [data-series="0"]`)
		page.expect(visible("[data-rounds=sustained_rps] bdi"), "nginx,caddy")
	})
	t.Run("suite", func(t *testing.T) {
		page := open(browser, t, everyScene(1), 1280)
		page.hover(".overview td:has(.invalid)")
		page.expect(hint, "cedar · cpu2\n940 of 1,000 requests were refused: 940 with status 429")
		page.do(chromedp.Focus(chromedp.CSS(scalingPlot)), chromedp.KeyEvent(kb.End))
		page.expect(readout, "cpu2: 2 CPUs, 4 GiB; birch; 7,837; ash; 1,866")
		page.click(`.legend [data-series="1"]`)
		page.expect(drawn, "ash,cedar")
		page.expect(visible("#suite1-1 .target"), "cedar,ash,ash,cedar")
		page.click("#suite1-1 .services summary")
		page.expect(visible("#suite1-1 .services .total td:nth-child(5)"), "286 MiB,405 MiB")
	})
	t.Run("totals stay under their columns on a phone", func(t *testing.T) {
		page := open(browser, t, everyScene(1), 360, chromedp.EmulateMobile)
		const right = `document.querySelector("#suite1-1 %s > :nth-last-child(2)").getBoundingClientRect().right`
		page.expect(fmt.Sprintf(right+"-"+right, "thead tr", ".totals"), "0")
	})
	for name, r := range map[string]analysis.Report{
		"every status": everyStatus(), "uploads": uploads(), "load": plainLoad(0), "long words": awkwardText(),
		"a suite": everyScene(7), "a suite of long words": awkwardSuite(),
	} {
		t.Run("fits the screen with "+name, func(t *testing.T) {
			page := open(browser, t, r, 1280)
			evaluate[bool](page, `[...document.querySelectorAll("details")].every(fold => fold.open = true)`)
			const tickHeight = `Math.round(document.querySelector("[data-chart=achieved] .y text").getBoundingClientRect().height)`
			full := evaluate[string](page, "String("+tickHeight+")")
			for _, width := range []int64{1140, 800, 360} {
				page.do(chromedp.EmulateViewport(width, 800, chromedp.EmulateMobile))
				page.expect("document.documentElement.scrollWidth", fmt.Sprint(width))
				page.expect(tickHeight, full)
			}
		})
	}
}

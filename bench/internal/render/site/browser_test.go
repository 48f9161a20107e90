package site

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
)

const plot = "[data-chart=sustained_rps] .plot"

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
	return filepath.Join(dir, "index.html"), filepath.Join(dir, newSite(runs).series[0].folder(), "index.html")
}

func openOnPhone(browser context.Context, t *testing.T, path string, linked ...string) testbrowser.Tab {
	t.Helper()
	return testbrowser.OpenFile(browser, t, path, linked, testbrowser.PhoneWidth, testbrowser.Phone...)
}

func tap(page testbrowser.Tab, selector string) { page.Do(chromedp.TapXY(page.Centre(selector))) }

// readEveryRun goes from the chart's last column to its first, by the arrow key, and returns the read-outs.
func readEveryRun(page testbrowser.Tab, columns int) (readouts []string) {
	page.Do(chromedp.Focus(chromedp.CSS(plot)), chromedp.KeyEvent(kb.End))
	for range columns {
		readouts = append(readouts, testbrowser.Evaluate[string](page, testbrowser.Readout))
		page.Do(chromedp.KeyEvent(kb.ArrowLeft))
	}
	return readouts
}

func TestSiteInChromium(t *testing.T) {
	browser := testbrowser.Start(t)
	const second = "runs/1.html"
	const middle = "2 Jan 2026, 02:00\na: new version, 1.0 → 2.0; a; 200 req/s"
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
	t.Run("a tap only reads, and the link under the chart opens the run", func(t *testing.T) {
		page := openOnPhone(browser, t, series, second)
		tap(page, plot)
		page.Expect(testbrowser.Readout, middle)
		tap(page, ".steps a")
		arrives(page)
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

func TestEveryPagePassesTheAudit(t *testing.T) {
	for name, runs := range map[string][]PastRun{
		"90 nights": eventfulNights(102), "failed and degraded nights": troubledNights(), "long names": longNames(), "pairs": pairedNights(6),
	} {
		t.Run(name, func(t *testing.T) {
			browser := testbrowser.Start(t)
			front, series := writeSite(t, runs)
			testbrowser.Audit(browser, t, front)
			testbrowser.Audit(browser, t, series)
			page := openOnPhone(browser, t, series)
			tap(page, plot)
			page.Expect(`document.querySelectorAll(".tip:not([hidden])").length`, "1")
			page.ExpectNone("in the read-out", testbrowser.Evaluate[[]string](page, `[...document.querySelectorAll(".tip:not([hidden]) :is(small, bdi, b)")]
				.filter(n => n.getBoundingClientRect().left < 0 || n.getBoundingClientRect().right > innerWidth || n.scrollWidth > n.clientWidth).map(n => n.textContent)`))
			if name == "long names" {
				testbrowser.Audit(browser, t, filepath.Join(filepath.Dir(front), "runs", "index.html"))
			}
		})
	}
}

func TestEveryMarkCanBeRead(t *testing.T) {
	browser := testbrowser.Start(t)
	t.Run("90 nights", func(t *testing.T) {
		front, _ := writeSite(t, eventfulNights(102))
		page := openOnPhone(browser, t, front)
		page.Expect(`document.querySelector(".latest nav").getBoundingClientRect().bottom < 640`, "true")
		page.Expect(`document.querySelector(".figured td.number").innerText.includes("req/s")`, "true")
		page.Expect(`[...document.querySelectorAll("a[href$='.json']")].every(link => link.hasAttribute("download"))`, "true")
		readouts := readEveryRun(page, 91)
		for nightsAgo, want := range map[int]string{
			0:  `^12 Apr 2026, 02:00\ncaddy: invalid; direct; ≥ 52,000 req/s; haproxy; [\d,]+ req/s \([\d,]+ to [\d,]+\); nginx`,
			17: `^26 Mar 2026, 02:00\nenvoy: new version, 1.35.0 → 1.36.1\nenvoy: Change point: sustained rate −1\d.\d%, from [\d,]+ to [\d,]+ req/s;`,
			30: `^No run between 11 Mar 2026 and 14 Mar 2026$`,
			90: `^11 Jan 2026, 02:00;`,
		} {
			if !regexp.MustCompile(want).MatchString(readouts[nightsAgo]) {
				t.Errorf("column %d from the right reads %q, want %s", nightsAgo, readouts[nightsAgo], want)
			}
		}
	})
	t.Run("failed and degraded nights", func(t *testing.T) {
		_, series := writeSite(t, troubledNights())
		page := openOnPhone(browser, t, series)
		page.Expect(`document.querySelector(".figured").innerText.toLowerCase().includes("`+caveat+`")`, "true")
		for _, step := range []struct{ button, want string }{
			{"last", "5 Jan 2026, 02:00\nb: failed\na: degraded; a; 1,000 req/s"},
			{"first", "4 Jan 2026, 02:00; a; 1,000 req/s; b; 800 req/s"},
			{"first", "3 Jan 2026, 02:00\na: failed\nb: failed"},
		} {
			tap(page, ".steps button:"+step.button+"-child")
			page.Expect(testbrowser.Readout, step.want)
		}
		page.Expect(`document.querySelector(".steps a").getAttribute("href")`, "../../runs/2.html")
	})
}

func TestTheSiteOnPaperAndWithoutItsScript(t *testing.T) {
	browser := testbrowser.Start(t)
	front, series := writeSite(t, eventfulNights(102))
	const shown = `(selector => [...document.querySelectorAll(selector)].filter(n => n.checkVisibility()).length)`
	for _, path := range []string{front, series} {
		const paperWidth = 703 // A4 less the margins
		page := testbrowser.OpenFile(browser, t, path, nil, paperWidth)
		page.Print()
		page.ExpectNone("on paper", page.TextFaults())
		page.Expect(shown+`("nav, .steps, .places")`, "0")
		page.Expect(testbrowser.Drawn, "caddy,direct,envoy,haproxy,nginx")

		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		withoutScript, _, _ := strings.Cut(string(text), "<script>")
		if err := os.WriteFile(path, []byte(withoutScript), 0o600); err != nil {
			t.Fatal(err)
		}
		page = openOnPhone(browser, t, path)
		page.ExpectNone("without the script", page.TextFaults())
		page.Expect(testbrowser.Drawn, "caddy,direct,envoy,haproxy,nginx")
		page.Expect(`document.querySelector(".plot").querySelectorAll("a[href]").length`, "90")
		page.Expect(shown+`(".steps, .scripted")`, "0")
	}
}

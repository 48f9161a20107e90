package page

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
)

// These read the first flame graph of a page.
const (
	frameReadout = `document.querySelector(".frame-readout").textContent`
	chosenFrame  = `document.querySelector(".frame-readout code").textContent`
	matched      = `document.querySelector(".matched").textContent`
	// frameWidths lists the frames that are drawn, in percent of the graph.
	frameWidths = `[...document.querySelector(".frames").children].map(n => n.getBoundingClientRect().width)
		.filter(Boolean).map((width, _, all) => Math.round(100 * width / all[0]))`
	unzoomed = "100,88,32,24,12,4,52,48,32,8"
)

// frameAt counts from the frame of the whole, which is 0.
func frameAt(i int) string { return fmt.Sprintf(".frames rect:nth-child(%d)", i+1) }

func search(page testbrowser.Tab, text string) {
	testbrowser.Evaluate[bool](page, `document.querySelector(".flame input").select() ?? true`)
	page.Do(chromedp.Focus(chromedp.CSS(".flame input")), chromedp.KeyEvent(text))
}

func TestFlameGraphsInChromium(t *testing.T) {
	browser := testbrowser.Start(t)
	const inSendReply = "100,100,100,92,62"

	t.Run("mouse", func(t *testing.T) {
		page := open(browser, t, Profiled(), 1280)
		page.Expect(frameWidths, unzoomed)
		page.Hover(frameAt(7))
		page.Expect(frameReadout, "SSL_write 12.00 µs per request, 48.0% (library)")
		page.Click(frameAt(6))
		page.Expect(frameWidths, inSendReply)
		page.Expect(`document.querySelector(".labels").lastChild.textContent`, "tcp_sendmsg")
		page.Click(".flame button")
		page.Expect(frameWidths, unzoomed)
	})
	t.Run("touch", func(t *testing.T) {
		page := open(browser, t, Profiled(), 360, chromedp.EmulateMobile, chromedp.EmulateTouch)
		page.Do(chromedp.TapXY(page.Centre(frameAt(6))), chromedp.WaitVisible(chromedp.CSS(".profile[open] .flame button")))
		page.Expect(chosenFrame, "send_reply")
		page.Expect(frameWidths, inSendReply)
	})
	t.Run("keyboard", func(t *testing.T) {
		page := open(browser, t, Profiled(), 1280)
		page.Do(chromedp.Focus(chromedp.CSS(".flame input")), chromedp.KeyEvent(kb.Tab))
		for _, step := range [][2]string{
			{kb.ArrowUp, "all"}, {kb.ArrowDown, "main"}, {kb.ArrowRight, "parse_timer"}, {kb.ArrowRight, "parse_timer"}, {kb.ArrowLeft, "main"},
			{kb.ArrowDown, "send_reply"}, {kb.Enter, "send_reply"},
			// What the zoom hides cannot be reached.
			{kb.ArrowLeft, "send_reply"}, {kb.ArrowUp, "main"}, {kb.ArrowDown, "send_reply"},
		} {
			page.Do(chromedp.KeyEvent(step[0]))
			page.Expect(chosenFrame, step[1])
		}
		page.Expect(frameWidths, inSendReply)
		page.Do(chromedp.KeyEvent(kb.Escape))
		page.Expect(frameWidths, unzoomed)
		page.Do(chromedp.KeyEvent(kb.Tab))
		page.Expect("document.activeElement.tagName", "SUMMARY")
	})
	t.Run("search", func(t *testing.T) {
		page := open(browser, t, Profiled(), 1280)
		search(page, "PARSE")
		page.Expect(`document.querySelectorAll(".match").length`, "3")
		page.Expect(matched, "Matched: 10.00 µs per request, 40.0%")
		search(page, ".*")
		page.Expect(matched, "Nothing matches.")
		search(page, "<std::string&")
		page.Expect(matched, "Matched: 3.00 µs per request, 12.0%")
	})
	t.Run("diff", func(t *testing.T) {
		page := open(browser, t, Bisected(), 1280)
		page.Hover(frameAt(2))
		page.Expect(frameReadout, "old_log base 1.00 µs per request, 4.3%; target 0.00 µs per request, 0.0%; change -1.00 µs (program)")
		search(page, "header")
		page.Expect(matched, "Matched: base 3.00 µs per request, 13.0%; target 6.00 µs per request, 24.0%; change +3.00 µs")
	})
	t.Run("text stays text", func(t *testing.T) {
		page := open(browser, t, awkwardCPU(), 360)
		page.Click(frameAt(1))
		for _, text := range []string{chosenFrame, `document.querySelector(".commits").textContent`, `document.querySelector(".moves code").textContent`} {
			page.Expect(fmt.Sprintf("%s.includes(%q)", text, testbrowser.Markup), "true")
		}
		page.Expect(`document.querySelector("#injected")`, "null")
		page.Expect(testbrowser.Overflows, "false")
	})
}

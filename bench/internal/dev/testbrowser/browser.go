// Package testbrowser opens pages in Chromium for tests.
package testbrowser

import (
	"context"
	"fmt"
	"net/url"
	"os"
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

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

const screenHeight = 800

// Tab is a page in Chromium. Its test fails on any console message, or request for anything else.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Start runs a browser until the test ends.
func Start(t *testing.T) context.Context {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testparts.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx := context.Background()
	// A test that hangs ends in time to close the browser, and one on a busy machine has all the time that there is.
	if deadline, set := t.Deadline(); set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-10*time.Second))
		t.Cleanup(cancel)
	}
	ctx, cancel := chromedp.NewExecAllocator(ctx, options...)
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

// OpenFile also allows requests for the files that the test will follow links to.
func OpenFile(browser context.Context, t *testing.T, path string, linked []string, width int64, device ...chromedp.EmulateViewportOption) Tab {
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
	page := Tab{t, ctx}
	page.Do(chromedp.EmulateViewport(width, screenHeight, device...), chromedp.Navigate(address))
	return page
}

// Evaluate returns the value of a JavaScript expression, and waits for it if it is a promise.
func Evaluate[T any](p Tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Do runs steps, and ends the test if one fails.
func (p Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Expect fails the test unless an expression gives a text.
func (p Tab) Expect(expression, want string) {
	p.t.Helper()
	if got := Evaluate[string](p, "String("+expression+")"); got != want {
		p.t.Errorf("%s\n got %q\nwant %q", expression, got, want)
	}
}

// Centre scrolls to an element and returns its middle.
func (p Tab) Centre(selector string) (x, y float64) {
	p.t.Helper()
	at := Evaluate[[]float64](p, fmt.Sprintf(`{
		const node = document.querySelector(%q);
		node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect();
		[box.left + box.width / 2, box.top + box.height / 2];
	}`, selector))
	return at[0], at[1]
}

// Hover moves the mouse to the middle of an element.
func (p Tab) Hover(selector string) {
	p.t.Helper()
	x, y := p.Centre(selector)
	p.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

// Click clicks the middle of an element.
func (p Tab) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.MouseClickXY(p.Centre(selector)))
}

// Markup is text that would break out of a page that did not escape it.
const Markup = `"'></script></svg></pre><img id=injected src=x onerror=alert(1)>|{{.}}`

// Parts of a page that tests look at.
const (
	AchievedPlot = `[data-chart=achieved] .plot`
	ScalingPlot  = `[data-chart=scaling] .plot`
	Hint         = `document.querySelector(".hint:not([hidden])").textContent`
	Readout      = `[...document.querySelectorAll(".tip:not([hidden]) :is(small, bdi, b)")].map(n => n.textContent).join("; ")`
	Drawn        = `[...new Set([...document.querySelectorAll("path[data-name]")]
		.filter(n => getComputedStyle(n).display != "none").map(n => n.dataset.name))].sort()`
	Overflows = `document.documentElement.scrollWidth > document.documentElement.clientWidth`
)

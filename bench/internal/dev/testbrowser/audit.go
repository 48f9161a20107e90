package testbrowser

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

//go:embed audit.js
var auditJS string

// The widths of the screens on which a page must work, in CSS pixels.
const (
	PhoneWidth   = 360
	DesktopWidth = 1200
)

// Phone makes a tab behave as a phone does.
var Phone = []chromedp.EmulateViewportOption{chromedp.EmulateMobile, chromedp.EmulateTouch}

// Audit opens a page with all its folds open, on a phone and on a desktop, and fails the test on any of its Faults.
func Audit(browser context.Context, t *testing.T, path string) {
	t.Helper()
	page := OpenFile(browser, t, path, nil, PhoneWidth, Phone...)
	page.Unfold()
	page.ExpectNone("on a phone", page.Faults())
	page.Do(chromedp.EmulateViewport(DesktopWidth, screenHeight))
	page.ExpectNone("on a desktop", page.Faults())
}

// Unfold opens every fold.
func (p Tab) Unfold() {
	p.t.Helper()
	Evaluate[bool](p, `[...document.querySelectorAll("details")].every(fold => fold.open = true)`)
}

// Print lays the page out as for a sheet of A4.
func (p Tab) Print() {
	p.t.Helper()
	const withinMargins = 700
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		p.t.Fatal(err)
	}
	p.Do(chromedp.EmulateViewport(withinMargins, screenHeight))
}

// Faults adds to TextFaults the controls that are under 24 px, that Tab does not reach, or whose focus
// has no outline or is covered. An element with a title, a data-tip or a hand cursor counts as a control.
func (p Tab) Faults() []string {
	p.t.Helper()
	faults := append(p.TextFaults(), Evaluate[[]string](p, "audit.targets()")...)
	for _, backwards := range []bool{false, true} {
		for more := Evaluate[bool](p, fmt.Sprintf("audit.start(%t)", backwards)); more; more = Evaluate[bool](p, "audit.step()") {
			p.pressTab(backwards)
		}
	}
	return append(faults, Evaluate[[]string](p, "audit.keyboard()")...)
}

// pressTab sends only the event that moves the focus, since each event waits for a frame.
func (p Tab) pressTab(shift bool) {
	p.t.Helper()
	down := *kb.Encode('\t')[0]
	if shift {
		down.Modifiers = int64(chromedp.ModifierShift)
	}
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, down); err != nil {
		p.t.Fatal(err)
	}
}

// TextFaults reports a page that scrolls sideways, and text that is cut off, covered or drawn over other text.
// It leaves the page as it is, so it can look at one with a box open.
func (p Tab) TextFaults() []string {
	p.t.Helper()
	// A page may lay itself out again in the frame after a resize.
	Evaluate[bool](p, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
	return Evaluate[[]string](p, auditJS+"audit.text()")
}

// ExpectNone fails the test if there are faults, and lists the first of them.
func (p Tab) ExpectNone(where string, faults []string) {
	p.t.Helper()
	const listed = 25
	if faults = slices.Compact(slices.Sorted(slices.Values(faults))); len(faults) > 0 {
		p.t.Errorf("%d faults %s:\n%s", len(faults), where, strings.Join(faults[:min(len(faults), listed)], "\n"))
	}
}

// Package progress shows a run's progress to the user. It imports only result and textfmt.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// plainInterval is the time between lines in a log while the phase stays the same.
const plainInterval = 5 * time.Second

const eraseLine = "\r\x1b[K"

// Display shows progress as one line that changes on a terminal, and as plain lines elsewhere.
type Display struct {
	out io.Writer
	// width is the terminal's, or 0 if out is not one.
	width int

	mu      sync.Mutex
	last    result.Progress
	printed time.Time
	live    bool // a changing line is on the screen
}

// NewDisplay returns a Display that writes to out.
func NewDisplay(out io.Writer) *Display {
	d := &Display{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		d.width, _, _ = term.GetSize(int(file.Fd())) // fails on anything but a terminal
	}
	return d
}

// OnTerminal reports whether the line changes in place.
func (d *Display) OnTerminal() bool { return d.width > 0 }

// Show shows p, or clears the line once p is done.
func (d *Display) Show(p result.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case p.Phase == result.Done:
		d.erase()
	case d.OnTerminal():
		fmt.Fprintf(d.out, "%s%.*s", eraseLine, d.width-1, describe(fitted(p, d.width-1)))
		d.live = true
	case d.isNews(p):
		fmt.Fprintln(d.out, describe(p))
		d.printed = time.Now()
	}
	d.last = p
}

// isNews reports whether a log gets a line for p. A pair gets one for each round, however long that takes.
func (d *Display) isNews(p result.Progress) bool {
	last := d.last
	changed := p.Phase != last.Phase || p.Turn != last.Turn || p.Scenario != last.Scenario || p.Turns == 0 && p.Target != last.Target
	if p.Phase == result.Pairing {
		return changed || p.Target != last.Target || p.Pair.Base != last.Pair.Base || p.Pair.Rounds != last.Pair.Rounds
	}
	return changed || time.Since(d.printed) >= plainInterval
}

// fitted shortens the names of a pair, so that they do not push its interval off a terminal.
func fitted(p result.Progress, width int) result.Progress {
	const narrowest = 8
	if over := textfmt.ColumnsOf(describe(p)) - width; over > 0 && p.Pair.Base != "" {
		each := max((textfmt.ColumnsOf(p.Target+p.Pair.Base)-over)/2, narrowest)
		p.Target, p.Pair.Base = textfmt.Shorten(p.Target, each), textfmt.Shorten(p.Pair.Base, each)
	}
	return p
}

// Beside returns a writer to out that takes the changing line off the screen first.
func (d *Display) Beside(out io.Writer) io.Writer { return beside{d, out} }

type beside struct {
	display *Display
	out     io.Writer
}

func (b beside) Write(p []byte) (int, error) {
	b.display.mu.Lock()
	defer b.display.mu.Unlock()
	b.display.erase()
	return b.out.Write(p)
}

func (d *Display) erase() {
	if d.live {
		fmt.Fprint(d.out, eraseLine)
		d.live = false
	}
}

func describe(p result.Progress) string {
	var line strings.Builder
	if p.Pair.Base != "" {
		p.Target += " against " + p.Pair.Base
	}
	if p.Turns > 0 {
		fmt.Fprintf(&line, "[%d/%d] %s  ", p.Turn, p.Turns, p.Target)
	} else if p.Target != "" {
		line.WriteString(p.Target + "  ")
	}
	if p.Scenario != "" {
		line.WriteString(p.Scenario + "  ")
	}
	if p.Phase == result.Pairing && p.Pair.Change != nil {
		line.WriteString(ratioSoFar(p.Pair))
	} else {
		line.WriteString(string(p.Phase))
	}
	if p.Phase == result.Waiting {
		line.WriteString(" for another run, or a bench up, to free the fleet")
		return textfmt.Printable(line.String()) // how long that takes is not known
	}
	if p.Offered > 0 {
		fmt.Fprintf(&line, "  offered %s/s  achieved %s/s", humanize.Comma(int64(p.Offered)), humanize.Comma(int64(p.Achieved)))
	}
	if p.P99 > 0 {
		fmt.Fprintf(&line, "  p99 %s", Latency(p.P99))
	}
	if p.Left > 0 {
		fmt.Fprintf(&line, "  %v left", p.Left.Round(time.Second))
	}
	return textfmt.Printable(line.String())
}

func ratioSoFar(p result.PairProgress) string {
	interval := "no interval yet"
	if p.Low != nil && p.High != nil {
		interval = textfmt.ChangeBetween(*p.Low, *p.High)
	}
	return fmt.Sprintf("round %d  %s (%s)", p.Rounds, textfmt.Change(*p.Change), interval)
}

// Latency writes a duration as wrk does.
func Latency(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%dus", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%.2fms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2fs", d.Seconds())
}

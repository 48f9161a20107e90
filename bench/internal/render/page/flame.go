package page

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// flameBytes is what all the flame graphs of a page may take, with their names.
	flameBytes = 1_800_000
	// frameMarkup and labelMarkup are about how many bytes assets/flame.html puts around a frame and a label.
	frameMarkup, labelMarkup = 76, 85
	// frameHeight is in pixels, and enough for a finger.
	frameHeight = 24
	// widestLabel is how many characters fit across a wide page.
	widestLabel = 170
)

// flameGraph has callees below their callers, and a first frame for the whole.
type flameGraph struct {
	Title string
	// Diff is set where each frame has the figures of two sides.
	Diff   bool
	Key    []swatch
	Frames []flameFrame
}

// swatch explains a colour.
type swatch struct{ Class, Text string }

type flameFrame struct {
	Class string
	// X and Width are in percent, and Y in pixels.
	X, Width float64
	Y        int
	// Name is an index into the page's list of names. It is set by fitFlames, and Label too, for a reader without the script.
	Name  int
	Label string
	// Figures is the microseconds for the script: the total, and in a diff the base's.
	Figures string

	name    string
	dropped bool
}

var layerKey = []swatch{{string(analysis.InProgram), "program"}, {string(analysis.InLibrary), "libraries"}, {string(analysis.InKernel), "kernel"}}

// wholeOf returns the frame above the outermost ones. It is wider than they are where some were left out.
func wholeOf(frames []analysis.Frame, total, base float64) analysis.Frame {
	whole := analysis.Frame{Function: analysis.Function{Name: "all", Layer: "all"}, Depth: -1}
	for _, f := range frames {
		if f.Depth == 0 {
			whole.Total, whole.Base = whole.Total+f.Total, whole.Base+f.Base
		}
	}
	whole.Total, whole.Base = max(whole.Total, total), max(whole.Base, base)
	return whole
}

func profileFlame(p analysis.CPUProfile) flameGraph {
	frames := layOut(wholeOf(p.Flame, *p.Total, 0), p.Flame, func(f analysis.Frame) (string, string) {
		return "", fmt.Sprintf("%.5g", f.Total)
	})
	return flameGraph{Title: textfmt.Printable("Flame graph of " + p.Target), Key: layerKey, Frames: frames}
}

// diffFlame shades a frame by its change in microseconds. By its ratio, the noise in narrow frames would stand out most.
func diffFlame(d analysis.CPUDiff) flameGraph {
	whole := wholeOf(d.Flame, *d.Target.Total, *d.Base.Total)
	steps := []float64{0.005 * whole.Base, 0.02 * whole.Base, 0.05 * whole.Base}
	// The side effects of a large change must not be as dark as its cause.
	for _, largest := range seq.First(d.Moved, 1) {
		for i, share := range []float64{0.1, 0.3, 0.6} {
			steps[i] = max(steps[i], share*math.Abs(largest.Change()))
		}
	}
	g := flameGraph{Title: "Flame graph of the change", Diff: true, Key: []swatch{{"same", "about the same"}}}
	for i, step := range steps {
		g.Key = slices.Concat([]swatch{{fmt.Sprint("down", i+1), textfmt.MicrosChange(-step)}}, g.Key, []swatch{{fmt.Sprint("up", i+1), textfmt.MicrosChange(step)}})
	}
	g.Frames = layOut(whole, d.Flame, func(f analysis.Frame) (string, string) {
		shade, _ := slices.BinarySearch(steps, math.Abs(f.Total-f.Base))
		if f.Total < f.Base {
			shade = -shade
		}
		return g.Key[len(steps)+shade].Class, fmt.Sprintf("%.5g %.5g", f.Total, f.Base)
	})
	return g
}

// layOut makes a frame as wide as both of its figures together, so that a diff shows added and removed code alike.
func layOut(whole analysis.Frame, frames []analysis.Frame, describe func(analysis.Frame) (shade, figures string)) (placed []flameFrame) {
	if len(frames) == 0 || whole.Total+whole.Base <= 0 {
		return nil
	}
	type caller struct {
		depth       int
		next, width float64
	}
	callers := []caller{{depth: math.MinInt, width: 100}}
	for _, f := range append([]analysis.Frame{whole}, frames...) {
		callers = slices.DeleteFunc(callers, func(c caller) bool { return c.depth >= f.Depth })
		above := &callers[len(callers)-1]
		// fitFlames relies on no callee being wider than its caller, even by a rounding error.
		x, width := above.next, min(100*(f.Total+f.Base)/(whole.Total+whole.Base), above.width)
		above.next += width
		shade, figures := describe(f)
		placed = append(placed, flameFrame{
			Class: textfmt.JoinNonEmpty(" ", words(f.Layer), shade), X: x, Width: width, Y: (len(callers) - 1) * frameHeight,
			Figures: figures, name: textfmt.Printable(f.Name),
		})
		callers = append(callers, caller{f.Depth, x, width})
	}
	return placed
}

// Height is in pixels.
func (g flameGraph) Height() (height int) {
	for _, f := range g.Frames {
		height = max(height, f.Y+frameHeight)
	}
	return height
}

// FrameHeight is in pixels.
func (flameGraph) FrameHeight() int { return frameHeight }

func (p document) flames() (graphs []*flameGraph) {
	for _, s := range p.Sections {
		if s.CPU != nil {
			graphs = append(graphs, seq.Map(s.CPU.Profiles, func(f profileFold) *flameGraph { return f.Flame })...)
		}
	}
	diffs := append(seq.Map(p.Pairs, func(s pairSection) *cpuDiff { return s.CPU }), seq.Map(p.Bisections, func(s bisectSection) *cpuDiff { return s.CPU })...)
	for _, d := range diffs {
		if d != nil && d.Flame != nil {
			graphs = append(graphs, d.Flame)
		}
	}
	return graphs
}

// fitFlames drops the narrowest frames of a page until the rest fit flameBytes, and returns their names, each once and on a line of its own.
func fitFlames(graphs []*flameGraph) string {
	var frames []*flameFrame
	for _, g := range graphs {
		for i := range g.Frames {
			frames = append(frames, &g.Frames[i])
		}
	}
	slices.SortStableFunc(frames, func(a, b *flameFrame) int { return cmp.Or(cmp.Compare(b.Width, a.Width), a.Y-b.Y) })
	var names []string
	index, size := map[string]int{}, 0
	for _, f := range frames {
		if f.dropped = size > flameBytes; f.dropped {
			continue
		}
		if _, known := index[f.name]; !known {
			index[f.name], names = len(names), append(names, f.name)
			size += escapedSize(f.name) + 1
		}
		f.Name = index[f.name]
		size += frameMarkup + len(f.Class) + len(f.Figures)
		if room := int(f.Width / 100 * widestLabel); room >= 5 {
			f.Label = textfmt.Shorten(f.name, room)
			size += labelMarkup + escapedSize(f.Label)
		}
	}
	for _, g := range graphs {
		g.Frames = slices.DeleteFunc(g.Frames, func(f flameFrame) bool { return f.dropped })
	}
	return strings.Join(names, "\n")
}

// escapedSize is that of text in a template, which also escapes a plus.
func escapedSize(text string) int {
	return len(html.EscapeString(text)) + strings.Count(text, "+")*len("#43;")
}

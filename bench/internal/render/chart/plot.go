// Package chart lays out line charts for the pages' inline SVG. It knows nothing of results, and imports only seq and textfmt.
package chart

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Grid is the side of the square in which lines are drawn. The page stretches
// it to fit, and places text and marks in percent, so that they keep their size.
const Grid = 4000

// Headroom keeps the highest line and its labels off the top edge.
const Headroom = 1.06

// Plot is a chart in the units of its data.
type Plot struct {
	ID, Title, Note string
	X, Y            Axis
	Series          []Series
	// Levels and Verticals are labelled lines across the plot, at a value of y and of x.
	Levels, Verticals []Tick
	// Spans are shaded stretches of x.
	Spans []Span
	// Diagonal draws y = x.
	Diagonal bool
	// Dotted marks each sample, for lines that have nothing measured between them.
	Dotted bool
}

// Axis says how to fit a scale to the data, and how to write its values.
type Axis struct {
	Title  string
	Fit    func(low, high float64) Scale
	Format func(float64) string
}

// Series is one target's line.
type Series struct {
	Label
	Samples []Sample
	Knee    *Sample
	// Whiskers show the range of the rounds.
	Whiskers []Whisker
}

// Whisker is an upright stretch, in the units of its plot or, once laid out, in percent.
type Whisker struct{ X, From, To float64 }

// Sample is a point of a line. A y of NaN breaks the line.
type Sample struct {
	X, Y    float64
	AtLeast bool
}

// Present reports whether the sample can be drawn.
func (s Sample) Present() bool { return !math.IsNaN(s.X+s.Y) && !math.IsInf(s.X+s.Y, 0) }

// Chart is a plot laid out. Positions are in percent, from the top left.
type Chart struct {
	ID, Title, Note, XTitle string
	XTicks, YTicks          []Mark
	Levels, Verticals       []Mark
	Spans                   []SpanMark
	// Ideal is the path of the diagonal, if there is one.
	Ideal string
	Lines []line
	Marks []marks
	Knees []Knee
	// Stops lists each x that has data, on the grid, and StopLabels says what it is.
	Stops, StopLabels string
}

// Mark is a label at a position along an axis.
type Mark struct {
	At    float64
	Label string
}

// Place gives each tick its position.
func Place(ticks []Tick, at func(float64) float64) []Mark {
	return seq.Map(ticks, func(t Tick) Mark { return Mark{at(t.Value), t.Label} })
}

type line struct {
	Name Label
	// Values has the text of each point of Path, for the script to show.
	Path, Values string
}

// marks is what a series draws besides its line.
type marks struct {
	Name     Label
	Whiskers []Whisker
	Dots     []dot
}

// dot is Open where its value is only a lower bound.
type dot struct {
	X, Y float64
	Open bool
}

// Knee marks where a target fell behind.
type Knee struct {
	Name Label
	X, Y float64
	// Label is empty where there is no room. Below puts it under the line, clear of the y axis.
	Label  string
	LabelY float64
	Below  bool
}

// Separator joins the lists that the script reads. No number holds it, and a name gets a look-alike.
const Separator = "|"

// Bounds returns the corners of the data, and false if there is none.
func (p *Plot) Bounds() (low, high Sample, ok bool) {
	low, high = Sample{X: math.Inf(1), Y: math.Inf(1)}, Sample{X: math.Inf(-1), Y: math.Inf(-1)}
	for _, s := range p.Series {
		for _, at := range seq.Filter(s.Samples, Sample.Present) {
			low.X, low.Y, high.X, high.Y, ok = min(low.X, at.X), min(low.Y, at.Y), max(high.X, at.X), max(high.Y, at.Y), true
		}
		for _, w := range s.Whiskers {
			high.Y = max(high.Y, w.To)
		}
	}
	return low, high, ok
}

// LayOut returns false for a plot with nothing to show: no data, or only zeros.
func (p *Plot) LayOut() (Chart, bool) {
	low, high, ok := p.Bounds()
	if !ok || high.Y <= 0 {
		return Chart{}, false
	}
	for _, level := range p.Levels {
		high.Y = max(high.Y, level.Value)
	}
	f := Frame{p.X.Fit(low.X, high.X), p.Y.Fit(low.Y, high.Y*Headroom)}
	c := Chart{ID: p.ID, Title: p.Title, Note: p.Note, XTitle: p.X.Title, Knees: f.Knees(p.Series)}
	c.XTicks, c.YTicks = Place(f.X.Ticks, f.Left), Place(f.Y.Ticks, f.Top)
	c.Levels, c.Verticals = Place(f.Y.within(p.Levels), f.Top), Place(f.X.within(p.Verticals), f.Left)
	c.Spans = f.spans(p.Spans)
	if end := min(f.X.High, f.Y.High); p.Diagonal && end > f.X.Low {
		c.Ideal = f.Path([]Sample{{X: f.X.Low, Y: f.X.Low}, {X: end, Y: end}})
	}
	// Backwards, so that the first in rank is drawn on top.
	for _, s := range slices.Backward(p.Series) {
		if path := f.Path(s.Samples); path != "" {
			c.Lines = append(c.Lines, line{s.Label, path, p.values(s)})
		}
		if m := f.marks(s, p.Dotted); len(m.Whiskers)+len(m.Dots) > 0 {
			c.Marks = append(c.Marks, m)
		}
	}
	c.Stops, c.StopLabels = p.stops(f)
	return c, true
}

func (p *Plot) values(s Series) string {
	values := seq.Map(seq.Filter(s.Samples, Sample.Present), func(at Sample) string { return textfmt.Bounded(p.Y.Format(at.Y), at.AtLeast) })
	return strings.Join(values, Separator)
}

func (p *Plot) stops(f Frame) (positions, labels string) {
	stops := map[int]float64{}
	for _, s := range p.Series {
		for _, at := range seq.Filter(s.Samples, Sample.Present) {
			stops[onGrid(f.Left(at.X))] = at.X
		}
	}
	var xs, texts []string
	for _, x := range slices.Sorted(maps.Keys(stops)) {
		xs, texts = append(xs, strconv.Itoa(x)), append(texts, strings.ReplaceAll(p.X.Format(stops[x]), Separator, "¦"))
	}
	return strings.Join(xs, Separator), strings.Join(texts, Separator)
}

// Label is a target as the page shows it.
type Label struct {
	Text string
	// Pen is empty for a result that draws no line.
	Pen string
	// Series ties a legend's entry to the lines of its section.
	Series int
}

package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Frame places data in a chart.
type Frame struct{ X, Y Scale }

// Left returns where a value of x lies, in percent from the left.
func (f Frame) Left(x float64) float64 { return 100 * f.X.At(x) }

// Top returns where a value of y lies, in percent from the top.
func (f Frame) Top(y float64) float64 { return 100 * (1 - f.Y.At(y)) }

func onGrid(percent float64) int { return int(math.Round(percent * Grid / 100)) }

// Path returns SVG path data with one pair of whole numbers for each present sample.
func (f Frame) Path(samples []Sample) string {
	var path []byte
	for i, at := range samples {
		if !at.Present() {
			continue
		}
		starts := i == 0 || !samples[i-1].Present()
		path = fmt.Appendf(path, "%s%d %d", cmp.Or(textfmt.When(starts, "M"), " "), onGrid(f.Left(at.X)), onGrid(f.Top(at.Y)))
		if starts && (i == len(samples)-1 || !samples[i+1].Present()) {
			path = append(path, 'z') // a lone point shows as a dot only if closed
		}
	}
	return string(path)
}

func (f Frame) marks(s Series, dotted bool) marks {
	m := marks{Name: s.Label}
	for _, w := range s.Whiskers {
		if f.X.holds(w.X) {
			m.Whiskers = append(m.Whiskers, Whisker{f.Left(w.X), f.Top(w.From), f.Top(w.To)})
		}
	}
	for _, at := range s.Samples {
		if dotted && at.Present() {
			m.Dots = append(m.Dots, dot{f.Left(at.X), f.Top(at.Y), at.AtLeast})
		}
	}
	return m
}

// Knees marks each knee, and names it if there are few enough to read.
func (f Frame) Knees(all []Series) []Knee {
	const (
		mostLabels  = 8
		labelHeight = 4.5 // percent
		labelWidth  = 14  // percent
		labelLength = 18
	)
	var knees []Knee
	for _, s := range all {
		if s.Knee != nil && s.Knee.Present() && f.X.holds(s.Knee.X) {
			knees = append(knees, Knee{Name: s.Label, X: f.Left(s.Knee.X), Y: f.Top(s.Knee.Y)})
		}
	}
	if len(knees) > mostLabels {
		return knees
	}
	// From the bottom up, each label steps over those that it would cover.
	slices.SortStableFunc(knees, func(a, b Knee) int { return cmp.Compare(b.Y, a.Y) })
	for i := range knees {
		k := &knees[i]
		k.Label, k.LabelY = textfmt.Shorten(k.Name.Text, labelLength), k.Y
		k.Below = k.X < float64(labelWidth*textfmt.ColumnsOf(k.Label))/labelLength
		for _, lower := range knees[:i] {
			if lower.Below == k.Below && math.Abs(lower.X-k.X) < labelWidth {
				k.LabelY = min(k.LabelY, lower.LabelY-labelHeight)
			}
		}
		if k.LabelY < 0 {
			k.Label = ""
		}
	}
	return knees
}

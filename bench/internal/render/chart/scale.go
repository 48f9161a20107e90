package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Scale maps values onto an axis. Its range is never empty, whatever the data.
type Scale struct {
	Low, High float64
	Log       bool
	Ticks     []Tick
}

// Tick is a labelled value on a scale.
type Tick struct {
	Value float64
	Label string
}

// At returns where v lies on the axis, from 0 to 1.
func (s Scale) At(v float64) float64 {
	v = min(max(v, s.Low), s.High)
	if s.Log {
		return math.Log(v/s.Low) / math.Log(s.High/s.Low)
	}
	return (v - s.Low) / (s.High - s.Low)
}

func (s Scale) holds(v float64) bool { return s.Low <= v && v <= s.High }

// within returns those of the ticks that are above zero and on the scale.
func (s Scale) within(ticks []Tick) []Tick {
	return seq.Filter(ticks, func(t Tick) bool { return t.Value > 0 && s.holds(t.Value) })
}

// slack absorbs the error of floating point where a value lies on a tick.
const slack = 1e-9

// roundStep returns 1, 2 or 5 times a power of ten, which cuts span into six steps at most.
func roundStep(span float64) float64 {
	least := span / 6.5 // the half is for the room past the last tick
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-slack) {
			return factor * power
		}
	}
	return 10 * power
}

// FittedScale ends where the data does. It starts at zero, unless that would waste much of it.
func FittedScale(low, high float64, label func(float64) string) Scale {
	if low < high/3 || low >= high {
		low = 0
	}
	if high <= 0 {
		low, high = 0, 1
	}
	s, step := Scale{Low: low, High: high}, roundStep(high-low)
	for i := math.Ceil(low / step); i <= high/step+slack; i++ {
		value := math.Abs(i * step) // Ceil can give -0
		s.Ticks = append(s.Ticks, Tick{value, label(value)})
	}
	return s
}

// CountScale runs from zero, for counts and rates.
func CountScale(_, high float64) Scale { return FittedScale(0, high, textfmt.Compact) }

// ByteScale has ticks that are round in binary units.
func ByteScale(_, high float64) Scale {
	unit, name := textfmt.ByteUnit(high)
	s := FittedScale(0, high/unit, func(v float64) string { return textfmt.Exact(v) + textfmt.When(v > 0, " "+name) })
	s.High *= unit
	for i := range s.Ticks {
		s.Ticks[i].Value *= unit
	}
	return s
}

// LatencyScale is logarithmic, over microseconds. Its ends are 1, 2 or 5 times a power of ten.
func LatencyScale(low, high float64) Scale {
	low = max(low, 1)
	high = max(high, low*1.01)
	rung := func(i int) float64 { return []float64{1, 2, 5}[i%3] * math.Pow10(i/3) }
	first := 0
	for rung(first+1) <= low {
		first++
	}
	last := first + 1
	for rung(last) < high {
		last++
	}
	s := Scale{Low: rung(first), High: rung(last), Log: true}
	for i := first; i <= last; i++ {
		if i%3 == 0 || last-first <= 6 {
			s.Ticks = append(s.Ticks, Tick{rung(i), textfmt.RoundLatency(rung(i))})
		}
	}
	return s
}

// RatioScale runs from 1/reach to reach, so that half and double lie equally far from its middle. Its ticks give the change.
func RatioScale(reach float64) Scale {
	reach = min(max(reach, 1.005), 999)
	s := Scale{Low: 1 / reach, High: reach, Log: true}
	// Beyond about double, even steps of the change would crowd at one end.
	step, factors := roundStep(2*(1-s.Low)), []float64{2, 4, 10}
	factor := factors[slices.IndexFunc(factors, func(f float64) bool { return f*f*f > reach })]
	for i := -3.0; i <= 3; i++ {
		ratio := 1 + i*step
		if reach > 2.2 {
			ratio = math.Pow(factor, i)
		}
		if s.holds(ratio) {
			s.Ticks = append(s.Ticks, Tick{ratio, textfmt.Change(ratio - 1)})
		}
	}
	return s
}

// Nines stretches the tail of a distribution: 0.9 is 1, 0.99 is 2, and so on.
func Nines(q float64) float64 { return -math.Log10(1 - q) }

// PercentileName writes a number of nines as a percentile, such as p99.9.
func PercentileName(nines float64) string {
	decimals := int(nines) + 1
	return "p" + textfmt.TrimZeros(strconv.FormatFloat(100*(1-math.Pow(10, -nines)), 'f', decimals, 64))
}

// PercentileScale gives each further nine the same room.
func PercentileScale(_, high float64) Scale {
	s := Scale{High: max(high, 1)}
	stride := math.Ceil(s.High / 5.2) // labels grow with each nine
	if stride == 1 {
		s.Ticks = []Tick{{Nines(0.5), "p50"}}
	}
	for n := stride; n <= s.High+1e-6; n += stride {
		s.Ticks = append(s.Ticks, Tick{n, PercentileName(n)})
	}
	return s
}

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
		labelWidth  = 17  // percent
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

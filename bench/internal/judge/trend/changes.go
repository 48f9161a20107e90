package trend

import (
	"cmp"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// Shift is a change point: a lasting step in the level of a line.
type Shift struct {
	// Step is the first at the new level.
	Step int
	// Before and After are the medians of the nearby points on each side.
	Before, After float64
}

const (
	// shortestLevel is how many runs make a level. Fewer are outliers.
	shortestLevel = 3
	// fewestForShifts is how many runs it takes to know their noise at all.
	fewestForShifts = 8
	// levelReach is how many runs on each side of a shift say how large it is.
	levelReach = 30
	// leastNoise keeps a figure that never varies from dividing by zero.
	leastNoise = 0.002
)

// findShifts is seeded binary segmentation of the logarithms: overlapping
// stretches of every scale each offer their best cut, and the strongest that do
// not contradict each other stand. It takes n log n steps.
func findShifts(points []Point) []Shift {
	points = seq.Filter(points, func(p Point) bool { return p.Median > 0 })
	if len(points) < fewestForShifts {
		return nil
	}
	logs := seq.Map(points, func(p Point) float64 { return math.Log(p.Median) })
	bounds := newRunningSums(logs).bounds()
	var shifts []Shift
	for i := 1; i < len(bounds)-1; i++ {
		at := bounds[i]
		before := math.Exp(stats.Median(logs[max(bounds[i-1], at-levelReach):at]))
		after := math.Exp(stats.Median(logs[at:min(bounds[i+1], at+levelReach)]))
		if math.Abs(after/before-1) >= compare.DefaultMinEffect {
			shifts = append(shifts, Shift{points[at].Step, before, after})
		}
	}
	return shifts
}

// runningSums adds up a series, in which the neighbours of an outlier stand in for it.
type runningSums struct {
	sums, squares []float64
	// noise is the standard deviation from run to run.
	noise float64
}

func newRunningSums(values []float64) runningSums {
	// Differences between neighbours give a measure of noise that the shifts do not inflate.
	moves := make([]float64, len(values)-1)
	for i := range moves {
		moves[i] = math.Abs(values[i+1] - values[i])
	}
	const medianMove = 0.6745 * math.Sqrt2 // of normal noise, in standard deviations
	l := runningSums{[]float64{0}, []float64{0}, max(stats.Median(moves)/medianMove, leastNoise)}

	const window = 2*shortestLevel - 1
	for i, v := range values {
		from := min(max(i-window/2, 0), len(values)-window)
		nearby := values[from : from+window]
		usual := stats.Median(nearby)
		if stray := func(x float64) bool { return math.Abs(x-usual) > 4*l.noise }; stray(v) {
			v = stats.Median(slices.DeleteFunc(slices.Clone(nearby), stray))
		}
		v -= values[0] // for precision
		l.sums, l.squares = append(l.sums, l.sums[i]+v), append(l.squares, l.squares[i]+v*v)
	}
	return l
}

// levelCut parts the stretch [from, to) before the index at. Its strength is the square of Student's t.
type levelCut struct {
	from, at, to int
	strength     float64
}

func (l runningSums) bestCut(from, to int) levelCut {
	best, n, total := levelCut{from: from, to: to}, float64(to-from), l.sums[to]-l.sums[from]
	var explained float64
	for at := from + shortestLevel; at <= to-shortestLevel; at++ {
		left := float64(at - from)
		excess := l.sums[at] - l.sums[from] - total*left/n
		if gain := excess * excess * n / (left * (n - left)); gain > explained {
			best.at, explained = at, gain
		}
	}
	// A stretch that is noisier than the whole is judged by its own noise.
	residual := (l.squares[to] - l.squares[from] - total*total/n - explained) / (n - 2)
	best.strength = explained / max(residual, l.noise*l.noise)
	return best
}

// bounds returns where each level begins, and then the length of the series.
func (l runningSums) bounds() []int {
	n := len(l.sums) - 1
	// The logarithm pays for trying every place, and the last term for how little a short series says of its noise.
	threshold := 2*math.Log(float64(n)) + 10 + 60/float64(n)
	var cuts []levelCut
	for length := n; length >= 2*shortestLevel; length = length * 2 / 3 {
		for from := 0; from+length/2 < n; from += length / 3 {
			to := min(from+length, n)
			if cut := l.bestCut(to-length, to); cut.strength > threshold {
				cuts = append(cuts, cut)
			}
		}
	}
	slices.SortStableFunc(cuts, func(a, b levelCut) int { return cmp.Compare(b.strength, a.strength) })
	bounds := []int{0, n}
	for _, cut := range cuts {
		if next, _ := slices.BinarySearch(bounds, cut.from+1); bounds[next] >= cut.to {
			bounds = slices.Insert(bounds, next, cut.at)
		}
	}
	return bounds
}

// Move is the newest point of a line against those just before it.
type Move struct {
	// Delta is the newest value over the median of the others, less 1.
	Delta float64
	// Finding is Unchanged unless that is at least the default minimum effect, and more than their spread explains.
	Finding analysis.Finding
	// Bounded is set if the move would be a finding, were the lower side not only a lower bound.
	Bounded bool
}

// LastMove returns false if there is no earlier point to compare with, and for
// a figure in points, whose ratios mean nothing near 0.
func (l Line) LastMove(f *figure.Figure) (Move, bool) {
	const (
		reach, enough = 14, 5
		// A page shows dozens of moves each night, of which alpha would colour one or two.
		chance = stats.Alpha / 5
	)
	last := len(l.Points) - 1
	if last < 1 || f.InPoints() {
		return Move{}, false
	}
	points := l.Points[max(last-reach, 0):last]
	if n := len(l.Shifts); n > 0 {
		points = points[max(slices.IndexFunc(points, func(p Point) bool { return p.Step == l.Shifts[n-1].Step }), 0):]
	}
	earlier := seq.Map(points, func(p Point) float64 { return p.Median })
	if stats.Median(earlier) <= 0 {
		return Move{}, false
	}
	move, p := Move{Delta: l.Points[last].Median/stats.Median(earlier) - 1, Finding: analysis.Unchanged}, stats.DriftTest(earlier, l.Points[last].Median)
	// If the lower side is only a lower bound, it may not be lower at all.
	unknown := move.Delta < 0 && l.Points[last].AtLeast || move.Delta > 0 && slices.ContainsFunc(points, func(p Point) bool { return p.AtLeast })
	switch beyond := p != nil && *p < chance; {
	case math.Abs(move.Delta) < compare.DefaultMinEffect:
	case unknown:
		move.Bounded = beyond
	case beyond && move.Delta*float64(f.Better) > 0:
		move.Finding = analysis.Improved
	case beyond:
		move.Finding = analysis.Regressed
	case len(l.Points) <= enough:
		move.Finding = analysis.TooFew
	}
	return move, true
}

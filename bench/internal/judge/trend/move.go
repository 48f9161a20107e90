package trend

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// Move is the newest point of a line against those just before it.
type Move struct {
	// Delta is the newest value over the median of the others, less 1.
	Delta float64
	// Finding is Unchanged unless that is at least the default minimum effect, and more than their spread explains.
	Finding analysis.Finding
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
	move, p := Move{l.Points[last].Median/stats.Median(earlier) - 1, analysis.Unchanged}, stats.DriftTest(earlier, l.Points[last].Median)
	// If the lower side is only a lower bound, it may not be lower at all.
	unknown := move.Delta < 0 && l.Points[last].AtLeast || move.Delta > 0 && slices.ContainsFunc(points, func(p Point) bool { return p.AtLeast })
	switch beyond := p != nil && *p < chance; {
	case unknown || math.Abs(move.Delta) < compare.DefaultMinEffect:
	case beyond && move.Delta*float64(f.Better) > 0:
		move.Finding = analysis.Improved
	case beyond:
		move.Finding = analysis.Regressed
	case len(l.Points) <= enough:
		move.Finding = analysis.TooFew
	}
	return move, true
}

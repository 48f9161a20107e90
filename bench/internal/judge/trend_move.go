package judge

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// TrendMove is the newest point of a line against those just before it.
type TrendMove struct {
	// Delta is the newest value over the median of the others, less 1.
	Delta float64
	// Finding is Unchanged unless that is at least DefaultMinEffect, and more than their spread explains.
	Finding analysis.Finding
}

// LastMove returns false if there is no earlier point to compare with, and for
// the error rate, whose ratios mean nothing near 0.
func (l TrendLine) LastMove(metric analysis.Metric) (TrendMove, bool) {
	const (
		reach, enough = 14, 5
		// A page shows dozens of moves each night, of which alpha would colour one or two.
		chance = alpha / 5
	)
	last := len(l.Points) - 1
	if last < 1 || metric == analysis.ErrorRate {
		return TrendMove{}, false
	}
	points := l.Points[max(last-reach, 0):last]
	if n := len(l.Shifts); n > 0 {
		points = points[max(slices.IndexFunc(points, func(p TrendPoint) bool { return p.Step == l.Shifts[n-1].Step }), 0):]
	}
	earlier := collect(points, func(p TrendPoint) float64 { return p.Median })
	if median(earlier) <= 0 {
		return TrendMove{}, false
	}
	move, p := TrendMove{l.Points[last].Median/median(earlier) - 1, analysis.Unchanged}, driftTest(earlier, l.Points[last].Median)
	// If the lower side is only a lower bound, it may not be lower at all.
	unknown := move.Delta < 0 && l.Points[last].AtLeast || move.Delta > 0 && slices.ContainsFunc(points, func(p TrendPoint) bool { return p.AtLeast })
	switch beyond := p != nil && *p < chance; {
	case unknown || math.Abs(move.Delta) < DefaultMinEffect:
	case beyond && move.Delta > 0 == HigherIsBetter(metric):
		move.Finding = analysis.Improved
	case beyond:
		move.Finding = analysis.Regressed
	case len(l.Points) <= enough:
		move.Finding = analysis.TooFew
	}
	return move, true
}

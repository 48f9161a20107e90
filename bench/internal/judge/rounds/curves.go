package rounds

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// medianCurve takes the median at each point, so that a chart agrees with the
// medians in the table. It ends where half of the rounds have stopped.
func medianCurve(rounds []analysis.Result) (curve []analysis.Point) {
	for i := 0; ; i++ {
		running := seq.Filter(rounds, func(r analysis.Result) bool { return i < len(r.Curve) })
		points := seq.Map(running, func(r analysis.Result) analysis.Point { return r.Curve[i] })
		if 2*len(points) <= len(rounds) {
			return curve
		}
		rate := func(read func(analysis.Point) float64) float64 {
			return stats.Round(stats.Median(seq.Map(points, read)))
		}
		p := analysis.Point{
			Seconds: points[0].Seconds, Offered: points[0].Offered,
			Achieved: rate(func(p analysis.Point) float64 { return p.Achieved }),
			Errors:   rate(func(p analysis.Point) float64 { return p.Errors }),
			Shed:     rate(func(p analysis.Point) float64 { return p.Shed }),
			P50:      stats.MiddleCount(points, func(p analysis.Point) *int64 { return p.P50 }),
			P99:      stats.MiddleCount(points, func(p analysis.Point) *int64 { return p.P99 }),
			CPU:      stats.Middle(points, func(p analysis.Point) *float64 { return p.CPU }),
			Memory:   stats.MiddleCount(points, func(p analysis.Point) *int64 { return p.Memory }),
		}
		if p.P99 != nil {
			p.AtLeast = stats.MedianIsBound(seq.Map(points, func(p analysis.Point) float64 { return float64(*p.P99) }), func(i int) bool { return points[i].AtLeast })
		}
		curve = append(curve, p)
	}
}

// medianSpectrum goes as far as every round has samples for. All rounds take the same steps.
func medianSpectrum(rounds []analysis.Result) (spectrum []analysis.Quantile) {
	for i := range slices.Min(seq.Map(rounds, func(r analysis.Result) int { return len(r.Spectrum) })) {
		micros := seq.Map(rounds, func(r analysis.Result) float64 { return float64(r.Spectrum[i].Micros) })
		spectrum = append(spectrum, analysis.Quantile{
			Q: rounds[0].Spectrum[i].Q, Micros: *stats.MiddleCount(rounds, func(r analysis.Result) *int64 { return &r.Spectrum[i].Micros }),
			AtLeast: stats.MedianIsBound(micros, func(round int) bool { return rounds[round].Spectrum[i].AtLeast }),
		})
	}
	return spectrum
}

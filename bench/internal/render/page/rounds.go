package page

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// roundChart is one metric of a group, round by round. Positions are in percent.
type roundChart struct {
	Metric      analysis.Metric
	Title, Note string
	Ticks       []chart.Mark
	Rows        []roundRow
}

type roundRow struct {
	Name                    chart.Label
	Median, Range, Interval string
	// Tie names the targets that share this one's rank, in the chart that decides it.
	Tie      string
	MedianAt float64
	RangeAt  extent
	// IntervalAt is nil with too few rounds.
	IntervalAt *extent
	Dots       []readingDot
}

// extent is a stretch of an axis, in percent.
type extent struct{ From, To float64 }

// Width is the length of the stretch.
func (e extent) Width() float64 { return e.To - e.From }

// readingDot is one round or one run.
type readingDot struct {
	X, Y float64
	Tip  string
}

// rankedBy returns the metric that decides a result's rank.
func rankedBy(res analysis.Result) analysis.Metric {
	if res.Task != nil {
		return analysis.TaskTime
	}
	return analysis.SustainedRPS
}

// shownSpread returns the spread of a metric, if there are rounds to spread. That of an upload's rate is in bytes.
func shownSpread(res analysis.Result, metric analysis.Metric) (analysis.Spread, bool) {
	spread := res.Spread[metric]
	ok := res.Measured() && len(spread.Rounds) > 1
	if !ok || metric != analysis.SustainedRPS || !InBytes(res) || res.SustainedRPS == nil || *res.SustainedRPS <= 0 {
		return spread, ok
	}
	each := *res.SustainedMBps / *res.SustainedRPS
	scaled := analysis.Spread{Median: spread.Median * each, Min: spread.Min * each, Max: spread.Max * each}
	for _, value := range spread.Rounds {
		scaled.Rounds = append(scaled.Rounds, value*each)
	}
	if spread.Low != nil && spread.High != nil {
		scaled.Low, scaled.High = new(*spread.Low*each), new(*spread.High*each)
	}
	return scaled, true
}

// NotationOf returns how to write a metric's values, and how to fit an axis to them.
func NotationOf(metric analysis.Metric) chart.Axis {
	linear := func(label func(float64) string) func(low, high float64) chart.Scale {
		return func(low, high float64) chart.Scale {
			margin := max((high-low)*0.06, high*0.005)
			return chart.FittedScale(low-margin, high+margin, func(v float64) string { return textfmt.When(v > 0, label(v)) + textfmt.When(v == 0, "0") })
		}
	}
	switch metric {
	case analysis.SustainedRPS:
		return chart.Axis{Fit: linear(textfmt.Compact), Format: textfmt.Trimmed}
	case analysis.PeakMemory:
		return chart.Axis{Fit: func(low, high float64) chart.Scale { return chart.ByteScale(low, high*chart.Headroom) }, Format: textfmt.Size}
	case analysis.ErrorRate:
		return chart.Axis{Fit: linear(textfmt.Percent), Format: textfmt.ErrorShare}
	case analysis.TaskTime:
		return chart.Axis{Fit: linear(func(ms float64) string { return textfmt.RoundLatency(ms * 1e3) }), Format: textfmt.FromMillis}
	case analysis.LatencyP50, analysis.LatencyP99:
		return chart.Axis{Fit: func(low, high float64) chart.Scale {
			if high > 10*low {
				return chart.LatencyScale(low, high)
			}
			return linear(textfmt.RoundLatency)(low, high)
		}, Format: textfmt.Latency}
	case analysis.CPUPerRequest:
	}
	return chart.Axis{Fit: linear(textfmt.RoundLatency), Format: textfmt.Latency}
}

func (g group) roundCharts(names []chart.Label) []roundChart {
	var charts []roundChart
	metrics := judge.Metrics()
	if slices.ContainsFunc(g.Results, func(res analysis.Result) bool { return res.Task != nil }) {
		metrics = slices.Concat([]analysis.Metric{analysis.TaskTime}, slices.DeleteFunc(metrics, func(m analysis.Metric) bool { return m == analysis.TaskTime }))
	}
	for _, metric := range metrics {
		if c := g.roundChart(metric, names); len(c.Rows) > 0 {
			charts = append(charts, c)
		}
	}
	return charts
}

func (g group) roundChart(metric analysis.Metric, names []chart.Label) roundChart {
	low, high := math.Inf(1), math.Inf(-1)
	for _, res := range g.Results {
		if spread, ok := shownSpread(res, metric); ok {
			low, high = min(low, spread.Min), max(high, spread.Max)
		}
	}
	if low > high || metric == analysis.ErrorRate && high == 0 {
		return roundChart{}
	}
	notation := NotationOf(metric)
	x := notation.Fit(low, high)
	c := roundChart{Metric: metric, Title: textfmt.Capitalised(judge.Title(metric)), Note: textfmt.When(x.Log, "log scale")}
	if metric == analysis.SustainedRPS {
		c.Note = g.rateUnit()
	}
	if metric == analysis.CPUPerRequest && g.Results[0].Task != nil {
		c.Title = "CPU per run"
	}
	for _, t := range x.Ticks {
		c.Ticks = append(c.Ticks, chart.Mark{At: 100 * x.At(t.Value), Label: t.Label})
	}
	for i, res := range g.Results {
		if spread, ok := shownSpread(res, metric); ok {
			r := newRoundRow(spread, x, notation.Format)
			r.Name, r.Tie = names[i], textfmt.When(metric == rankedBy(res), tiedWith(res))
			r.Median = textfmt.Bounded(r.Median, judge.AtLeast(res, metric))
			c.Rows = append(c.Rows, r)
		}
	}
	return c
}

func newRoundRow(spread analysis.Spread, x chart.Scale, format func(float64) string) roundRow {
	at := func(v float64) float64 { return 100 * x.At(v) }
	r := roundRow{
		Median: format(spread.Median), MedianAt: at(spread.Median),
		Range: textfmt.Between(spread.Min, spread.Max, format), RangeAt: extent{at(spread.Min), at(spread.Max)},
		Dots: readingDots("round", spread.Rounds, at, format),
	}
	if spread.Low != nil && spread.High != nil {
		r.Interval, r.IntervalAt = textfmt.Between(*spread.Low, *spread.High, format), &extent{at(*spread.Low), at(*spread.High)}
	}
	return r
}

// readingDots puts the first value at the top and the last at the bottom, so that close ones all show.
func readingDots(noun string, values []float64, at func(float64) float64, format func(float64) string) []readingDot {
	dots := make([]readingDot, len(values))
	for i, value := range values {
		dots[i] = readingDot{at(value), 100 * (float64(i) + 0.5) / float64(len(values)), fmt.Sprintf("%s %d: %s", noun, i+1, format(value))}
	}
	return dots
}

// rankOf marks a shared rank as a league table does.
func rankOf(res analysis.Result) string {
	if res.Rank == nil {
		return ""
	}
	return textfmt.When(len(res.Tied) > 0, "=") + strconv.Itoa(*res.Rank)
}

func tiedWith(res analysis.Result) string {
	return textfmt.When(len(res.Tied) > 0, "not told apart from "+textfmt.Listed(res.Tied, 3))
}

func mostRounds(results []analysis.Result) int {
	most := 0
	for _, res := range results {
		most = max(most, res.Rounds)
	}
	return most
}

// roundsNote says how the figures of results were arrived at, if there were several rounds.
func roundsNote(results []analysis.Result) string {
	rounds := mostRounds(results)
	if rounds < 2 {
		return ""
	}
	for _, res := range results {
		if res.Spread[rankedBy(res)].Low != nil {
			return fmt.Sprintf("Medians of %d rounds.", rounds)
		}
	}
	return fmt.Sprintf("Medians of %d rounds, which are too few for a 95%% interval.", rounds)
}

// WithUnit returns how to write a metric's values where no heading gives the unit.
func WithUnit(metric analysis.Metric) func(float64) string {
	if metric == analysis.SustainedRPS {
		return textfmt.PerSecond
	}
	return NotationOf(metric).Format
}

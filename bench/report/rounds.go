package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
)

// roundChart is one metric of a group, round by round. Positions are in percent.
type roundChart struct {
	Metric      analysis.Metric
	Title, Note string
	Ticks       []mark
	Rows        []roundRow
}

type roundRow struct {
	Name                    name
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
	if !ok || metric != analysis.SustainedRPS || !inBytes(res) || res.SustainedRPS == nil || *res.SustainedRPS <= 0 {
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

// notationOf returns how to write a metric's values, and how to fit an axis to them.
func notationOf(metric analysis.Metric) axis {
	linear := func(label func(float64) string) func(low, high float64) scale {
		return func(low, high float64) scale {
			margin := max((high-low)*0.06, high*0.005)
			return fittedScale(low-margin, high+margin, func(v float64) string { return when(v > 0, label(v)) + when(v == 0, "0") })
		}
	}
	switch metric {
	case analysis.SustainedRPS:
		return axis{fit: linear(compact), format: trimmed}
	case analysis.PeakMemory:
		return axis{fit: func(low, high float64) scale { return byteScale(low, high*headroom) }, format: size}
	case analysis.ErrorRate:
		return axis{fit: linear(percent), format: errorShare}
	case analysis.TaskTime:
		return axis{fit: linear(func(ms float64) string { return roundLatency(ms * 1e3) }), format: fromMillis}
	case analysis.LatencyP50, analysis.LatencyP99:
		return axis{fit: func(low, high float64) scale {
			if high > 10*low {
				return latencyScale(low, high)
			}
			return linear(roundLatency)(low, high)
		}, format: latency}
	case analysis.CPUPerRequest:
	}
	return axis{fit: linear(roundLatency), format: latency}
}

func (g group) roundCharts(names []name) []roundChart {
	var charts []roundChart
	metrics := judge.Metrics()
	if slices.ContainsFunc(g.results, func(res analysis.Result) bool { return res.Task != nil }) {
		metrics = slices.Concat([]analysis.Metric{analysis.TaskTime}, slices.DeleteFunc(metrics, func(m analysis.Metric) bool { return m == analysis.TaskTime }))
	}
	for _, metric := range metrics {
		if c := g.roundChart(metric, names); len(c.Rows) > 0 {
			charts = append(charts, c)
		}
	}
	return charts
}

func (g group) roundChart(metric analysis.Metric, names []name) roundChart {
	low, high := math.Inf(1), math.Inf(-1)
	for _, res := range g.results {
		if spread, ok := shownSpread(res, metric); ok {
			low, high = min(low, spread.Min), max(high, spread.Max)
		}
	}
	if low > high || metric == analysis.ErrorRate && high == 0 {
		return roundChart{}
	}
	notation := notationOf(metric)
	x := notation.fit(low, high)
	c := roundChart{Metric: metric, Title: capitalised(judge.Title(metric)), Note: when(x.log, "log scale")}
	if metric == analysis.SustainedRPS {
		c.Note = g.rateUnit()
	}
	if metric == analysis.CPUPerRequest && g.results[0].Task != nil {
		c.Title = "CPU per run"
	}
	for _, t := range x.ticks {
		c.Ticks = append(c.Ticks, mark{100 * x.at(t.value), t.label})
	}
	for i, res := range g.results {
		if spread, ok := shownSpread(res, metric); ok {
			r := newRoundRow(spread, x, notation.format)
			r.Name, r.Tie = names[i], when(metric == rankedBy(res), tiedWith(res))
			r.Median = bounded(r.Median, judge.AtLeast(res, metric))
			c.Rows = append(c.Rows, r)
		}
	}
	return c
}

func newRoundRow(spread analysis.Spread, x scale, format func(float64) string) roundRow {
	at := func(v float64) float64 { return 100 * x.at(v) }
	r := roundRow{
		Median: format(spread.Median), MedianAt: at(spread.Median),
		Range: between(spread.Min, spread.Max, format), RangeAt: extent{at(spread.Min), at(spread.Max)},
		Dots: readingDots("round", spread.Rounds, at, format),
	}
	if spread.Low != nil && spread.High != nil {
		r.Interval, r.IntervalAt = between(*spread.Low, *spread.High, format), &extent{at(*spread.Low), at(*spread.High)}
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
	return when(len(res.Tied) > 0, "=") + strconv.Itoa(*res.Rank)
}

func tiedWith(res analysis.Result) string {
	return when(len(res.Tied) > 0, "not told apart from "+listed(res.Tied, 3))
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

// withUnit returns how to write a metric's values where no heading gives the unit.
func withUnit(metric analysis.Metric) func(float64) string {
	if metric == analysis.SustainedRPS {
		return perSecond
	}
	return notationOf(metric).format
}

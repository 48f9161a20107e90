package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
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

func (e extent) Width() float64 { return e.To - e.From }

// readingDot is one round or one run.
type readingDot struct {
	X, Y float64
	Tip  string
}

func (g group) roundCharts(names []chart.Label) []roundChart {
	var charts []roundChart
	measured := max(slices.IndexFunc(g.Results, analysis.Result.Measured), 0)
	for _, f := range Charted(figure.RankedBy(g.Results[measured])) {
		if c := g.roundChart(f, names); len(c.Rows) > 0 && (f != figure.Sustained || !g.byCost()) {
			charts = append(charts, c)
		}
	}
	return charts
}

func (g group) roundChart(f *figure.Figure, names []chart.Label) roundChart {
	low, high := math.Inf(1), math.Inf(-1)
	for _, res := range g.Results {
		if spread, ok := shownSpread(res, f); ok {
			low, high = min(low, spread.Min), max(high, spread.Max)
		}
	}
	if low > high || f.InPoints() && high == 0 {
		return roundChart{}
	}
	notation := NotationOf(f.Unit)
	x := notation.Fit(low, high)
	c := roundChart{Metric: f.Name, Title: textfmt.Capitalised(f.Title), Note: cmp.Or(UnitHeading(f.Unit), textfmt.When(x.Log, "log scale"))}
	if f == figure.Sustained {
		c.Note = g.rateUnit()
	}
	if f == figure.CPUPerRequest && g.Results[0].Task != nil {
		c.Title = "CPU per run"
	}
	c.Ticks = chart.Place(x.Ticks, chart.Frame{X: x}.Left)
	for i, res := range g.Results {
		if spread, ok := shownSpread(res, f); ok {
			r := newRoundRow(spread, x, notation.Format)
			r.Name, r.Median = names[i], textfmt.Bounded(r.Median, f.AtLeast(res))
			r.Tie = textfmt.When(f == figure.RankedBy(res) && len(res.Tied) > 0, "shares its rank with "+textfmt.Listed(res.Tied, 3))
			c.Rows = append(c.Rows, r)
		}
	}
	return c
}

func newRoundRow(spread analysis.Spread, x chart.Scale, format func(float64) string) roundRow {
	at := chart.Frame{X: x}.Left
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

// turnOrder says in which order the targets ran in each round that had several.
func (g group) turnOrder() (lines []string) {
	type turn struct {
		analysis.Place
		target string
	}
	var turns []turn
	for _, res := range g.Results {
		turns = append(turns, seq.Map(res.Order, func(p analysis.Place) turn { return turn{p, textfmt.Printable(res.Target)} })...)
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(a.Run.Compare(b.Run), a.Turn-b.Turn) })
	for _, round := range seq.GroupBy(turns, func(t turn) [2]int64 { return [2]int64{t.Run.UnixNano(), int64(t.Round)} }) {
		if len(round) > 1 {
			lines = append(lines, fmt.Sprintf("round %d: %s", round[0].Round, strings.Join(seq.Map(round, func(t turn) string { return t.target }), ", ")))
		}
	}
	return lines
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
	interval := slices.ContainsFunc(results, func(res analysis.Result) bool { return res.Spread[figure.RankedBy(res).Name].Low != nil })
	return textfmt.When(rounds > 1, fmt.Sprintf("Medians of %d rounds%s.", rounds, textfmt.When(!interval, ", which are too few for a 95% interval")))
}

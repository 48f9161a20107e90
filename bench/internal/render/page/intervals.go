package page

import (
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// intervalChart draws changes around a line at zero. Positions are in percent.
type intervalChart struct{ Rows []intervalRow }

type intervalRow struct {
	Title, Note      string
	Change, Interval string
	// Finding colours the row, and Said is its word for it.
	Finding analysis.Finding
	Said    string
	// Band is the minimum effect. ChangeAt and IntervalAt are nil where the rounds give none.
	Band       extent
	ChangeAt   *float64
	IntervalAt *extent
	Ticks      []chart.Mark
	// EndsAxis is set on the last of the rows that share these ticks.
	EndsAxis bool

	interval  analysis.Interval
	minEffect float64
}

func newIntervalRow(title, note string, r analysis.Ratio, minEffect float64) intervalRow {
	row := intervalRow{Title: title, Note: note, Change: orDash(r.Change, textfmt.Change), Interval: textfmt.Dash, Finding: r.Finding, Said: words(r.Finding), interval: r.Interval, minEffect: minEffect}
	if row.bounded() {
		row.Interval = textfmt.ChangeBetween(*r.Low, *r.High)
	} else if r.Change != nil {
		row.Interval = "too few rounds"
	}
	return row
}

func (r intervalRow) bounded() bool { return r.interval.Low != nil && r.interval.High != nil }

// reachOf returns how far from zero an axis must go for the changes, as the logarithm of a ratio.
func reachOf(minEffect float64, changes ...*float64) float64 {
	reach := math.Log1p(1.3 * minEffect)
	for _, change := range changes {
		if change != nil {
			reach = max(reach, math.Abs(math.Log1p(*change)))
		}
	}
	return reach
}

func (r intervalRow) reach() float64 {
	return reachOf(r.minEffect, r.interval.Change, r.interval.Low, r.interval.High)
}

func scaleFor(reach float64) chart.Scale { return chart.RatioScale(math.Exp(reach * chart.Headroom)) }

// newIntervalChart gives the rows one axis. A row that would shrink the others to dots gets its own.
func newIntervalChart(rows []intervalRow) intervalChart {
	const mostUnlike = 6
	if len(rows) == 0 {
		return intervalChart{}
	}
	reaches := seq.Map(rows, intervalRow.reach)
	least := slices.Min(reaches)
	shared := slices.Max(seq.Filter(reaches, func(reach float64) bool { return reach <= mostUnlike*least }))
	for i := range rows {
		rows[i].placeOn(scaleFor(max(reaches[i], shared)))
		rows[i].EndsAxis = i == len(rows)-1 || max(reaches[i], reaches[i+1]) > shared
	}
	return intervalChart{rows}
}

func (r *intervalRow) placeOn(x chart.Scale) {
	at := func(change float64) float64 { return 100 * x.At(1+change) }
	r.Band, r.Ticks = extent{at(-r.minEffect), at(r.minEffect)}, chart.Place(x.Ticks, chart.Frame{X: x}.Left)
	if r.interval.Change != nil {
		r.ChangeAt = new(at(*r.interval.Change))
	}
	if r.bounded() {
		r.IntervalAt = &extent{at(*r.interval.Low), at(*r.interval.High)}
	}
}

// table is the chart as text, under a row of titles.
func (c intervalChart) table() [][]string {
	return append([][]string{{"", "change", "95% interval", "finding"}}, seq.Map(c.Rows, func(r intervalRow) []string {
		return []string{r.Title, r.Change, r.Interval, r.Said}
	})...)
}

// narrowing draws the throughput's interval after each round. Positions are in percent, from the top left.
type narrowing struct {
	XTitle         string
	XTicks, YTicks []chart.Mark
	// Band is the minimum effect.
	Band extent
	// Estimate and Area are paths on the chart's grid. Area is empty while there are too few rounds for an interval.
	Estimate, Area string
	// Last is the final interval, which has no area if it is also the first.
	Last *extent
	Dots []readingDot
}

func newNarrowing(p analysis.Pair) *narrowing {
	if len(p.Steps) < 2 || p.RigBound() {
		return nil
	}
	// The first intervals may be many times as wide as the last, and are cut off where they would hide it.
	const widest = 2.5
	reach, needed := reachOf(p.MinEffect, p.Low, p.High), 0.0
	for _, step := range p.Steps {
		reach, needed = max(reach, reachOf(0, &step.Round)), max(needed, reachOf(0, step.Low, step.High))
	}
	f := chart.Frame{X: chart.FittedScale(0, p.Steps[len(p.Steps)-1].Seconds, textfmt.Exact), Y: scaleFor(max(reach, min(needed, widest*reach)))}
	n := &narrowing{XTitle: "seconds", XTicks: chart.Place(f.X.Ticks, f.Left), YTicks: chart.Place(f.Y.Ticks, f.Top), Band: extent{f.Top(1 + p.MinEffect), f.Top(1 - p.MinEffect)}}
	var estimates, highs, lows []chart.Sample
	for i, step := range p.Steps {
		sample := func(change *float64) chart.Sample { return chart.Sample{X: step.Seconds, Y: 1 + *change} }
		tip := fmt.Sprintf("round %d: %s", i+1, textfmt.Change(step.Round))
		if step.Change != nil {
			estimates, tip = append(estimates, sample(step.Change)), tip+"\nso far: "+textfmt.Change(*step.Change)
		}
		if step.Low != nil {
			highs, lows = append(highs, sample(step.High)), append(lows, sample(step.Low))
			tip += "\n95% interval: " + textfmt.ChangeBetween(*step.Low, *step.High)
		}
		n.Dots = append(n.Dots, readingDot{f.Left(step.Seconds), f.Top(1 + step.Round), tip})
	}
	if p.Low != nil {
		n.Last = &extent{f.Top(1 + *p.High), f.Top(1 + *p.Low)}
	}
	slices.Reverse(lows)
	n.Estimate, n.Area = f.Path(estimates), f.Path(append(highs, lows...))
	return n
}

package site

import (
	"cmp"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// mostDiamonds is how many new versions a line can bear. One that is built anew each night has them on the axis.
const mostDiamonds = 40

// trendChart is a chart with a column for each run. Its Knees are the change points.
type trendChart struct {
	chart.Chart
	// Width is that of a column, in percent, and Pauses the left edges of those that stand for missed runs.
	Width  float64
	Pauses []float64
	// Failures holds the middles of the columns in which a target failed or was invalid.
	Failures []float64
	Links    []trendLink
	Marks    []trendMarks
}

type trendLink struct {
	Column        int
	Left          float64
	Page, Started string
}

// trendMarks is what is drawn on a target's line. Range, Dots and Ticks are paths.
type trendMarks struct {
	Name               chart.Label
	Range, Dots, Ticks string
	Bounds, Versions   []trendSpot
}

type trendSpot struct{ X, Y float64 }

// trendColumns spaces the runs of a view evenly, so that two of one hour can
// both be pointed at, and leaves a column empty where runs were missed.
type trendColumns struct {
	trendView
	scale chart.Scale
	// steps has the step in each column, or -1, and xs the column of each step of the view.
	steps []int
	xs    []float64
}

func (t series) columns(view trendView) trendColumns {
	c := trendColumns{trendView: view}
	for step := view.from; step < view.to; step++ {
		if step > view.from && t.Steps[step].AfterPause {
			c.steps = append(c.steps, -1)
		}
		c.xs, c.steps = append(c.xs, float64(len(c.steps))), append(c.steps, step)
	}
	c.scale = chart.Scale{Low: -0.5, High: float64(len(c.steps)) - 0.5}
	return c
}

func (c trendColumns) x(step int) float64 { return c.xs[step-c.from] }

// sparse reports whether there is room to draw each point and its range.
func (c trendColumns) sparse() bool { return len(c.xs) <= recentRuns }

// points returns those of a line that the view holds.
func (c trendColumns) points(line trend.Line) []trend.Point {
	find := func(step int) int {
		i, _ := slices.BinarySearchFunc(line.Points, step, func(p trend.Point, step int) int { return cmp.Compare(p.Step, step) })
		return i
	}
	return line.Points[find(c.from):find(c.to)]
}

func (c trendColumns) samples(line trend.Line) []chart.Sample {
	var samples []chart.Sample
	for _, p := range c.points(line) {
		if p.AfterGap {
			samples = append(samples, chart.Sample{Y: math.NaN()})
		}
		samples = append(samples, chart.Sample{X: c.x(p.Step), Y: p.Median, AtLeast: p.AtLeast})
	}
	return samples
}

// emptyChart has only the columns, each of which is a pause or links to its run.
func (t series) emptyChart(columns trendColumns, top string) trendChart {
	c := trendChart{Width: 100 / float64(len(columns.steps))}
	for i, step := range columns.steps {
		if step < 0 {
			c.Pauses = append(c.Pauses, float64(i)*c.Width)
			continue
		}
		c.Links = append(c.Links, trendLink{i, float64(i) * c.Width, top + t.run(step).Page, t.label(step)})
		if slices.ContainsFunc(t.Targets, func(target trend.Target) bool { return broke(target.Results[step]) }) {
			c.Failures = append(c.Failures, (float64(i)+0.5)*c.Width)
		}
	}
	return c
}

// charts returns one for each metric that has figures in the view, and the targets that they draw.
func (t series) charts(view trendView, top string, metrics []*figure.Figure) (legend []chart.Label, charts []trendChart) {
	columns := t.columns(view)
	x, empty, changes := t.timeAxis(columns), t.emptyChart(columns, top), t.changes(view)
	drawn := map[int]bool{}
	for _, metric := range metrics {
		if c, ok := t.chart(columns, x, metric); ok {
			c.Width, c.Pauses, c.Failures, c.Links = empty.Width, empty.Pauses, empty.Failures, empty.Links
			c.Stops, c.StopLabels = t.stops(columns, changes, metric)
			charts = append(charts, c)
			for _, l := range c.Lines {
				drawn[l.Name.Series] = true
			}
		}
	}
	for i := range t.Targets {
		if drawn[i] {
			legend = append(legend, t.name(i))
		}
	}
	return legend, charts
}

// extent returns the lowest and the highest value that is drawn for the baseline, or for the other targets.
func (t series) extent(c trendColumns, metric *figure.Figure, baseline bool) (low, high float64) {
	low = math.Inf(1)
	for _, target := range t.Targets {
		if (target.Kind == spec.Direct) != baseline {
			continue
		}
		for _, p := range c.points(target.Lines[metric.Name]) {
			low, high = min(low, p.Median), max(high, p.Median)
			if c.sparse() && p.Max > 0 {
				low, high = min(low, p.Min), max(high, p.Max)
			}
		}
	}
	return low, high
}

func (t series) chart(c trendColumns, x chart.Axis, metric *figure.Figure) (trendChart, bool) {
	low, high := t.extent(c, metric, false)
	baseLow, baseHigh := t.extent(c, metric, true)
	// A baseline far above the targets would press their lines flat.
	cut := high > 0 && baseHigh > 0 && baseLow > high*page.BaselineLead
	if !cut {
		low, high = min(low, baseLow), max(high, baseHigh)
	}
	if high <= 0 {
		return trendChart{}, false
	}
	y := page.NotationOf(metric.Unit)
	f := chart.Frame{X: c.scale, Y: y.Fit(low/chart.Headroom, high*chart.Headroom)}
	y.Fit = func(_, _ float64) chart.Scale { return f.Y }
	p := chart.Plot{ID: string(metric.Name), Title: textfmt.Capitalised(metric.Title), X: x, Y: y, Note: textfmt.JoinNonEmpty(" ",
		reading(metric),
		textfmt.When(f.Y.Log, "Log scale."), textfmt.When(cut, "The direct load, with no proxy, lies above the chart."))}

	var out trendChart
	var shifts []chart.Series
	for i, target := range t.Targets {
		line := target.Lines[metric.Name]
		if len(c.points(line)) == 0 || cut && target.Kind == spec.Direct {
			continue
		}
		p.Series = append(p.Series, chart.Series{Label: t.name(i), Samples: c.samples(line)})
		out.Marks = append(out.Marks, c.marks(f, t.name(i), line, target.Upgrades))
		for _, shift := range line.Shifts {
			if c.holds(shift.Step) {
				label := t.name(i)
				label.Text, label.Pen = signedShare(shift.After/shift.Before-1), label.Pen+textfmt.When(shift.After < shift.Before, " fall")
				shifts = append(shifts, chart.Series{Label: label, Knee: &chart.Sample{X: c.x(shift.Step), Y: target.Results[shift.Step].Figures[metric.Name].Median}})
			}
		}
	}
	var ok bool
	out.Chart, ok = p.LayOut()
	for i, l := range out.Lines {
		out.Lines[i].Values = c.readings(t.Targets[l.Name.Series].Lines[metric.Name], metric)
	}
	out.Knees = f.Knees(shifts)
	return out, ok
}

func (c trendColumns) marks(f chart.Frame, target chart.Label, line trend.Line, upgrades []trend.Upgrade) trendMarks {
	m := trendMarks{Name: target}
	upgraded := map[int]bool{}
	for _, upgrade := range upgrades {
		upgraded[upgrade.To] = true
	}
	// Each stroke ends in a break, so that one path holds them all.
	lift := chart.Sample{Y: math.NaN()}
	var ranges, dots, ticks []chart.Sample
	points := c.points(line)
	for i, p := range points {
		x := c.x(p.Step)
		at := trendSpot{f.Left(x), f.Top(p.Median)}
		if upgraded[p.Step] {
			m.Versions, ticks = append(m.Versions, at), append(ticks, chart.Sample{X: x, Y: 0}, chart.Sample{X: x, Y: 1}, lift)
		}
		alone := (i == 0 || p.AfterGap) && (i == len(points)-1 || points[i+1].AfterGap)
		switch {
		case c.sparse() && p.AtLeast:
			m.Bounds = append(m.Bounds, at)
		case c.sparse() || alone:
			dots = append(dots, chart.Sample{X: x, Y: p.Median}, lift)
		}
		if c.sparse() && p.Max > 0 {
			ranges = append(ranges, chart.Sample{X: x, Y: p.Min}, chart.Sample{X: x, Y: p.Max}, lift)
		}
	}
	m.Range, m.Dots = f.Path(ranges), f.Path(dots)
	if len(m.Versions) > mostDiamonds {
		const ticksHigh = 40 // the chart, in ticks
		m.Versions, m.Ticks = nil, chart.Frame{X: f.X, Y: chart.Scale{High: ticksHigh}}.Path(ticks)
	}
	return m
}

// reading tells how to read a figure's chart.
func reading(f *figure.Figure) string {
	way := cmp.Or(textfmt.When(f.Better == figure.Higher, "higher"), "lower") + " is better"
	unit := cmp.Or(textfmt.When(f.Unit == figure.Requests, "requests per second"), textfmt.When(page.UnitHeading(f.Unit) != "", "in "+string(f.Unit)))
	return textfmt.Capitalised(textfmt.JoinNonEmpty("; ", unit, way)) + "."
}

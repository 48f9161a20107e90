package site

import (
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

const (
	// leastRatioReach keeps noise from filling the chart, and mostRatioReach one wide interval from pressing the rest flat.
	leastRatioReach, mostRatioReach = 0.02, 0.2
	// ratioFan is the share of a column over which its targets are spread, so that their intervals do not hide each other.
	ratioFan = 0.5
)

// ratios returns the runs in which the series' workload was paired, on any model of CPU, and those of them that go with a view.
func (t series) ratios(view trendView) (paired series, shown trendView, ok bool) {
	i := slices.IndexFunc(t.site.paired, func(p trend.Series) bool { return p.Key == t.Key })
	if i < 0 {
		return series{}, trendView{}, false
	}
	paired = series{t.site.paired[i], t.site}
	if view == t.views()[0] {
		return paired, paired.views()[0], true
	}
	find := func(run int) int {
		step, _ := slices.BinarySearchFunc(paired.Steps, run, func(s trend.Step, run int) int { return s.Run - run })
		return step
	}
	shown = trendView{from: find(t.Steps[view.from].Run), to: find(t.Steps[view.to-1].Run + 1)}
	return paired, shown, shown.from < shown.to
}

// ratioCharts returns the chart of each target's throughput against its baseline, if the view has a pair.
func (t series) ratioCharts(view trendView, top string) (legend []chart.Label, charts []trendChart) {
	paired, shown, ok := t.ratios(view)
	if !ok {
		return nil, nil
	}
	columns := paired.columns(shown)
	y := ratioScale(paired.ratioReach(shown))
	// The plot holds each ratio itself and not its change, since it draws nothing that is below 0.
	p := chart.Plot{
		ID: "ratio", Title: "Throughput against the baseline", X: paired.timeAxis(columns),
		Y: chart.Axis{Fit: func(_, _ float64) chart.Scale { return y }, Format: func(ratio float64) string { return signedShare(ratio - 1) }},
		Note: "In each run, the target and its baseline ran side by side, so the speed of the machine does not matter. Higher is better. " +
			"If the baseline is the previous build, a lasting loss shows only in the run that brought it.",
	}
	f := chart.Frame{X: columns.scale, Y: y}
	var marks []trendMarks
	for i, target := range paired.Targets {
		shift := ratioFan * ((float64(i)+0.5)/float64(len(paired.Targets)) - 0.5)
		line := chart.Series{Label: paired.name(i)}
		var intervals, dots []chart.Sample
		for step := shown.from; step < shown.to; step++ {
			if r := target.Results[step]; r != nil {
				x, lift := columns.x(step), chart.Sample{Y: math.NaN()}
				at := func(change *float64) chart.Sample {
					return chart.Sample{X: x + shift, Y: min(max(1+*change, y.Low), y.High)}
				}
				line.Samples = append(line.Samples, chart.Sample{X: x, Y: 1 + *r.Pair.Change})
				intervals, dots = append(intervals, at(r.Pair.Low), at(r.Pair.High), lift), append(dots, at(r.Pair.Change), lift)
			}
		}
		if line.Samples != nil {
			legend, p.Series = append(legend, line.Label), append(p.Series, line)
			marks = append(marks, trendMarks{Name: line.Label, Range: f.Path(intervals), Dots: f.Path(dots)})
		}
	}
	c := paired.emptyChart(columns, top)
	c.Chart, _ = p.LayOut()
	for i, l := range c.Lines {
		c.Lines[i].Values = pairReadings(paired.Targets[l.Name.Series].Results[shown.from:shown.to])
	}
	c.Stops, c.StopLabels = paired.stops(columns, paired.changes(shown), nil)
	c.Marks, c.Levels = marks, []chart.Mark{{At: f.Top(1)}}
	return legend, []trendChart{c}
}

// ratioReach returns how far the chart must reach below and above no change.
func (t series) ratioReach(view trendView) (low, high float64) {
	low, high = -leastRatioReach, leastRatioReach
	for _, target := range t.Targets {
		for _, r := range target.Results[view.from:view.to] {
			if r != nil {
				low, high = min(low, max(*r.Pair.Low, *r.Pair.Change-mostRatioReach)), max(high, min(*r.Pair.High, *r.Pair.Change+mostRatioReach))
			}
		}
	}
	return low, high
}

// ratioScale has its ticks at round changes.
func ratioScale(low, high float64) chart.Scale {
	low, high = low*chart.Headroom, high*chart.Headroom
	step := chart.FittedScale(0, high-low, signedShare).Ticks[1].Value
	s := chart.Scale{Low: 1 + low, High: 1 + high}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		s.Ticks = append(s.Ticks, chart.Tick{Value: 1 + i*step, Label: signedShare(i * step)})
	}
	return s
}

// describePair gives a pair's change with its interval.
func describePair(p *trend.DigestPair) string {
	return fmt.Sprintf("%s against %s, between %s and %s", signedShare(*p.Change), textfmt.Printable(p.Base), signedShare(*p.Low), signedShare(*p.High))
}

// wayOf puts a clear finding in a word.
func wayOf(finding analysis.Finding) string {
	return textfmt.When(finding == analysis.Improved, "better") + textfmt.When(finding == analysis.Regressed, "worse")
}

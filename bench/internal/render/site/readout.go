package site

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// timeAxis names a few runs, as finely as their span calls for. No two ticks read alike.
func (t series) timeAxis(c trendColumns) chart.Axis {
	labels, layout := 4, "2 Jan"
	switch span := t.run(c.to - 1).Started.Sub(t.run(c.from).Started); {
	case span > 0 && span < 10*time.Minute:
		labels, layout = 3, "15:04:05"
	case span > 0 && span < 23*time.Hour:
		layout = "15:04"
	case span > 300*24*time.Hour:
		layout = "Jan 2006"
	}
	x, stride := c.scale, (len(c.xs)+labels-1)/labels
	for step := c.to - 1 - (stride-1)/2; step >= c.from; step -= stride {
		x.Ticks = append(x.Ticks, chart.Tick{Value: c.x(step), Label: t.run(step).Started.UTC().Format(layout)})
	}
	x.Ticks = slices.CompactFunc(x.Ticks, func(a, b chart.Tick) bool { return a.Label == b.Label })
	// The labels of the read-out come from stops, which also has the columns without a figure.
	return chart.Axis{Title: "runs, by their start in UTC", Fit: func(_, _ float64) chart.Scale { return x }, Format: func(float64) string { return "" }}
}

// stops returns the position of every column, and what the read-out of a figure's chart says there in place of its marks.
func (t series) stops(c trendColumns, changes []trendChange, metric *figure.Figure) (positions, labels string) {
	const mostNotes = 4
	notes := map[int][]string{}
	for _, change := range changes {
		text := change.Text
		switch {
		case change.metric != nil && change.metric != metric:
			continue
		case change.Tag == versionTag:
			text = "new version, " + text
		case change.Tag != worseTag && change.Tag != betterTag:
			text = change.Tag.Word // its reason is too long to read here
		}
		notes[change.step] = append(notes[change.step], change.Name.Text+": "+text)
	}
	var xs, texts []string
	for i, step := range c.steps {
		var lines []string
		if step < 0 {
			lines = []string{fmt.Sprintf("No run between %s and %s", siteDay(t.run(c.steps[i-1]).Started), siteDay(t.run(c.steps[i+1]).Started))}
		} else {
			more := len(notes[step]) - mostNotes
			lines = slices.Concat([]string{t.label(step)}, seq.First(notes[step], mostNotes),
				textfmt.NonEmpty(textfmt.When(more > 0, fmt.Sprintf("and %d more", more)), t.withStatus(step, analysis.Degraded), t.withStatus(step, analysis.Skipped)))
		}
		xs = append(xs, strconv.Itoa(int(math.Round(chart.Frame{X: c.scale}.Left(float64(i))/100*chart.Grid))))
		texts = append(texts, strings.ReplaceAll(strings.Join(lines, "\n"), chart.Separator, "¦"))
	}
	return strings.Join(xs, chart.Separator), strings.Join(texts, chart.Separator)
}

// withStatus names the targets that have a status at a step, or is empty.
func (t series) withStatus(step int, status analysis.Status) string {
	targets := seq.Filter(t.Targets, func(target trend.Target) bool {
		return target.Results[step] != nil && target.Results[step].Status == status
	})
	return textfmt.When(targets != nil, textfmt.Listed(seq.Map(targets, func(target trend.Target) string { return target.Name }), 3)+": "+string(status))
}

// readings returns the text of each point of a line, with its range where that is drawn.
func (c trendColumns) readings(line trend.Line, metric *figure.Figure) string {
	format := page.NotationOf(metric.Unit).Format
	return strings.Join(seq.Map(c.points(line), func(p trend.Point) string {
		text := page.WithUnit(metric.Unit, p.Median, p.AtLeast)
		if c.sparse() && p.Max > 0 {
			text += " (" + format(p.Min) + " to " + format(p.Max) + ")"
		}
		return text
	}), chart.Separator)
}

// pairReadings returns the text of each pair's change, with its interval.
func pairReadings(results []*trend.DigestResult) string {
	return strings.Join(seq.Map(seq.Filter(results, (*trend.DigestResult).Paired), func(r *trend.DigestResult) string {
		return fmt.Sprintf("%s (%s to %s)", signedShare(*r.Pair.Change), signedShare(*r.Pair.Low), signedShare(*r.Pair.High))
	}), chart.Separator)
}

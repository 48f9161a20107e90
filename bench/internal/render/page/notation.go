package page

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// NotationOf returns how to write values under a heading that gives a rate's unit, and how to fit an axis to them.
func NotationOf(unit figure.Unit) chart.Axis {
	linear := func(label func(float64) string) func(low, high float64) chart.Scale {
		return func(low, high float64) chart.Scale {
			margin := max((high-low)*0.06, high*0.005)
			return chart.FittedScale(low-margin, high+margin, func(v float64) string { return textfmt.When(v > 0, label(v)) + textfmt.When(v == 0, "0") })
		}
	}
	switch unit {
	case figure.Bytes:
		return chart.Axis{Fit: func(low, high float64) chart.Scale { return chart.ByteScale(low, high*chart.Headroom) }, Format: textfmt.Size}
	case figure.Share:
		return chart.Axis{Fit: linear(textfmt.Percent), Format: textfmt.ErrorShare}
	case figure.Cores:
		return chart.Axis{Fit: linear(textfmt.Exact), Format: textfmt.InCores}
	case figure.Millis:
		return chart.Axis{Fit: linear(func(ms float64) string { return textfmt.RoundLatency(ms * 1e3) }), Format: textfmt.FromMillis}
	case figure.Micros:
		return chart.Axis{Format: textfmt.Latency, Fit: func(low, high float64) chart.Scale {
			if high > 10*low {
				return chart.LatencyScale(low, high)
			}
			return linear(textfmt.RoundLatency)(low, high)
		}}
	}
	return chart.Axis{Fit: linear(textfmt.Compact), Format: textfmt.Trimmed}
}

// UnitHeading returns the unit that NotationOf leaves for a heading to give, or "".
func UnitHeading(unit figure.Unit) string {
	return textfmt.When(!slices.Contains([]figure.Unit{figure.Bytes, figure.Share, figure.Millis, figure.Micros}, unit), string(unit))
}

// WithUnit writes a value where no heading gives the unit.
func WithUnit(unit figure.Unit, value float64, atLeast bool) string {
	return textfmt.Bounded(textfmt.JoinNonEmpty(" ", NotationOf(unit).Format(value), UnitHeading(unit)), atLeast)
}

// inBytes reports whether a result is an upload, whose rate is given in bytes. A short body, such as a gRPC call's,
// is no upload, and nor is a WebSocket message. A suite keeps to requests, so that its scenarios share a unit.
func inBytes(res analysis.Result) bool {
	return res.SustainedMBps != nil && res.Suite == "" && res.Settings.Profile.Protocol != catalog.WebSocket &&
		slices.ContainsFunc(res.Settings.Profile.Entries(), func(e spec.MixEntry) bool { return e.BodySize >= 1<<10 })
}

func (g group) rateUnit() string {
	return cmp.Or(textfmt.When(slices.ContainsFunc(g.Results, inBytes), "MB/s"), "req/s")
}

// shownAs returns the figure that stands for f in a result.
func shownAs(f *figure.Figure, res analysis.Result) *figure.Figure {
	if f == figure.Sustained && inBytes(res) {
		return figure.Upload
	}
	return f
}

// Score returns the figure that a result is ranked by, in the unit that it is shown in, and its value or nil.
func Score(res analysis.Result) (*figure.Figure, *analysis.Value) {
	f := shownAs(figure.RankedBy(res), res)
	value := f.In(res)
	if value == nil || !res.Measured() {
		return f, nil
	}
	return f, &analysis.Value{Value: value.Value, AtLeast: f.AtLeast(res)}
}

// score is Score, except that a result without a cost has none among those that are ranked by theirs.
func (g group) score(res analysis.Result) (*figure.Figure, *analysis.Value) {
	if !figure.RankedByCost(res) && g.byCost() {
		return figure.CPUPerRequest, nil
	}
	return Score(res)
}

// shownSpread returns the spread of a figure, if there are rounds to spread.
func shownSpread(res analysis.Result, f *figure.Figure) (analysis.Spread, bool) {
	spread, found := shownAs(f, res).Spread(res)
	return spread, found && len(spread.Rounds) > 1
}

// Charted lists the figures that get charts, beginning with the one that ranks.
func Charted(lead *figure.Figure) []*figure.Figure {
	return append([]*figure.Figure{lead}, seq.Filter(figure.Charted(), func(f *figure.Figure) bool { return f != lead })...)
}

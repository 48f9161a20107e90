package page

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// BaselineLead is how far the x axis follows direct past the last
// target. Any further would squeeze the targets into a corner.
const BaselineLead = 1.3

// overhang lets the x axis reach a round end that the last point falls just short of.
const overhang = 1.01

const (
	// achievedChart is the one chart in which lower is worse.
	achievedChart = "achieved"
	// spectrumChart is the one chart that is not drawn from the curve.
	spectrumChart = "spectrum"
)

// mostPoints bounds a line, and so the page, however long the load ran.
const mostPoints = 400

// plotter chooses the charts of a group.
type plotter struct {
	group
	// measured holds the results that are drawn, and names their labels.
	measured []analysis.Result
	names    []chart.Label
	// start and end bound the x axis, which all charts of the load share.
	start, end float64
	// cut is set if direct runs on past end.
	cut bool
	// stride is how many readings make one point.
	stride int
}

func (g group) charts(names []chart.Label) []chart.Chart {
	p := newPlotter(g, names)
	var charts []chart.Chart
	for _, candidate := range p.plots() {
		if p.stride > 1 && candidate.ID != spectrumChart {
			candidate.Note += fmt.Sprintf(" Each point is the worst of %d readings.", p.stride)
		}
		if mostRounds(g.Results) > 1 {
			candidate.Note = "Median of the rounds. " + candidate.Note
		}
		if c, ok := candidate.LayOut(); ok {
			charts = append(charts, c)
		}
	}
	return charts
}

func newPlotter(g group, names []chart.Label) plotter {
	p := plotter{group: g, start: math.Inf(1), stride: 1}
	for i, res := range g.Results {
		if res.Measured() {
			p.measured, p.names = append(p.measured, res), append(p.names, names[i])
		}
	}
	var targetsEnd float64
	for _, res := range p.measured {
		for _, point := range res.Curve {
			if x := p.position(point); (chart.Sample{X: x}).Present() {
				p.start, p.end = min(p.start, x), max(p.end, x)
				if res.Kind != spec.Direct {
					targetsEnd = max(targetsEnd, x)
				}
			}
		}
	}
	if targetsEnd > 0 && p.end > targetsEnd*BaselineLead {
		p.end, p.cut = targetsEnd*BaselineLead, true
	}
	for _, res := range p.measured {
		p.stride = max(p.stride, (len(p.shown(res))+mostPoints-1)/mostPoints)
	}
	return p
}

// shown returns the part of a result's curve that the x axis holds.
func (p plotter) shown(res analysis.Result) []analysis.Point {
	if past := slices.IndexFunc(res.Curve, func(point analysis.Point) bool { return p.position(point) > p.end }); past >= 0 {
		return res.Curve[:past]
	}
	return res.Curve
}

// worstOf makes one point of several readings, so that thinning a line hides no spike or dip.
func (p plotter) worstOf(points []analysis.Point, read func(analysis.Point) chart.Sample, lowest bool) chart.Sample {
	worst := read(points[0])
	for _, point := range points[1:] {
		if at := read(point); at.Present() && (!worst.Present() || at.Y < worst.Y == lowest) {
			worst = at
		}
	}
	worst.X = p.position(points[len(points)/2])
	return worst
}

func (p plotter) position(point analysis.Point) float64 {
	if p.steady() {
		return point.Seconds
	}
	return point.Offered
}

// overLoad plots one reading of every measured result against offered load, or against time.
func (p plotter) overLoad(id, title, note string, y chart.Axis, read func(analysis.Point) chart.Sample) chart.Plot {
	x := chart.Axis{
		Title:  "offered rate, req/s",
		Fit:    func(_, _ float64) chart.Scale { return chart.FittedScale(p.start, p.end*overhang, textfmt.Compact) },
		Format: func(v float64) string { return textfmt.PerSecond(v) + " offered" },
	}
	if p.steady() {
		x = chart.Axis{Title: "time", Fit: func(_, _ float64) chart.Scale { return chart.FittedScale(0, p.end*overhang, textfmt.Seconds) }, Format: textfmt.Seconds}
	}
	out := chart.Plot{ID: id, Title: title, Note: note, X: x, Y: y, Spans: p.eventSpans()}
	for i, res := range p.measured {
		s := chart.Series{Label: p.names[i]}
		for points := range slices.Chunk(p.shown(res), p.stride) {
			s.Samples = append(s.Samples, p.worstOf(points, read, id == achievedChart))
		}
		out.Series = append(out.Series, s)
	}
	return out
}

func reading[T int64 | float64](value *T) chart.Sample {
	if value == nil {
		return chart.Sample{Y: math.NaN()}
	}
	return chart.Sample{Y: float64(*value)}
}

func rateAxis() chart.Axis    { return chart.Axis{Fit: chart.CountScale, Format: textfmt.Trimmed} }
func latencyAxis() chart.Axis { return chart.Axis{Fit: chart.LatencyScale, Format: textfmt.Latency} }

// plots lists every chart that the group may have, in order.
func (p plotter) plots() []chart.Plot {
	p50 := p.latencyOverLoad("p50", "p50 latency", func(at analysis.Point) chart.Sample { return reading(at.P50) })
	errors := p.overLoad("errors", "Errors", "Requests per second that were tried and failed.", rateAxis(),
		func(at analysis.Point) chart.Sample { return chart.Sample{Y: at.Errors} })
	shed := p.overLoad("shed", "Shed load", "Requests per second that were never sent, because their deadline had passed.", rateAxis(),
		func(at analysis.Point) chart.Sample { return chart.Sample{Y: at.Shed} })
	if p.byCost() { // each target held the rate, so that says least
		return []chart.Plot{p.p99(), p50, p.cpu(), p.memory(), p.achieved(), errors, shed, p.spectrum()}
	}
	return []chart.Plot{p.achieved(), p50, p.p99(), p.cpu(), p.memory(), errors, shed, p.spectrum()}
}

func (p plotter) achieved() chart.Plot {
	out := p.overLoad(achievedChart, "Achieved rate", "Successful replies per second.", rateAxis(),
		func(at analysis.Point) chart.Sample { return chart.Sample{Y: at.Achieved} })
	if p.steady() {
		out.Levels = []chart.Tick{{Value: p.settings.Profile.Ramp.To, Label: "offered"}}
		return out
	}
	out.Diagonal = true
	out.Note += " A target that keeps up follows the pale diagonal. A ring marks its sustained rate." +
		textfmt.When(mostRounds(p.Results) > 1, " The ring's band spans the rates that the rounds sustained.") +
		textfmt.When(p.cut, " The line without a proxy goes on past the edge.")
	for i, res := range p.measured {
		if res.KneeRPS != nil && res.SustainedRPS != nil {
			// A target may sustain more than was offered when it fell behind, but no point lies above the diagonal.
			x := max(*res.KneeRPS, *res.SustainedRPS)
			out.Series[i].Knee = &chart.Sample{X: x, Y: *res.SustainedRPS}
			if spread := res.Spread[analysis.SustainedRPS]; len(spread.Rounds) > 1 {
				out.Series[i].Whiskers = []chart.Whisker{{X: x, From: spread.Min, To: spread.Max}}
			}
		}
	}
	return out
}

func (p plotter) latencyOverLoad(id, title string, read func(analysis.Point) chart.Sample) chart.Plot {
	out := p.overLoad(id, title, "Log scale.", latencyAxis(), read)
	if !p.steady() {
		out.Verticals = []chart.Tick{{Value: p.settings.Profile.Reference.Rate, Label: "reference rate"}}
	}
	return out
}

func (p plotter) p99() chart.Plot {
	out := p.latencyOverLoad("p99", "p99 latency", func(at analysis.Point) chart.Sample {
		s := reading(at.P99)
		s.AtLeast = at.AtLeast
		return s
	})
	out.Note += boundsNote(&out)
	objective := p.settings.Profile.Objective.P99
	levelIfNear(&out, chart.Tick{Value: float64(objective / time.Microsecond), Label: "objective"}, 10)
	return out
}

func (p plotter) cpu() chart.Plot {
	y := chart.Axis{Fit: chart.CountScale, Format: func(v float64) string { return textfmt.Exact(math.Round(v*1000) / 1000) }}
	out := p.overLoad("cpu", "CPU", "Cores used by the whole process tree.", y, func(at analysis.Point) chart.Sample { return reading(at.CPU) })
	out.Levels = []chart.Tick{{Value: p.settings.Limits.CPUs, Label: "limit"}}
	return out
}

func (p plotter) memory() chart.Plot {
	limit := float64(p.settings.Limits.Memory)
	note := "Without the page cache." + textfmt.When(limit > 0, " The limit is "+textfmt.Size(limit)+".")
	out := p.overLoad("memory", "Memory", note, chart.Axis{Fit: chart.ByteScale, Format: textfmt.Size}, func(at analysis.Point) chart.Sample { return reading(at.Memory) })
	levelIfNear(&out, chart.Tick{Value: limit, Label: "limit"}, 2)
	return out
}

func (p plotter) spectrum() chart.Plot {
	out := chart.Plot{ID: spectrumChart, Title: "Latency by percentile", X: chart.Axis{Title: "percentile", Fit: chart.PercentileScale, Format: chart.PercentileName}, Y: latencyAxis()}
	for i, res := range p.measured {
		s := chart.Series{Label: p.names[i]}
		for _, q := range res.Spectrum {
			s.Samples = append(s.Samples, chart.Sample{X: chart.Nines(q.Q), Y: float64(q.Micros), AtLeast: q.AtLeast})
		}
		out.Series = append(out.Series, s)
	}
	out.Note = textfmt.When(!p.steady(), "At the reference rate, "+textfmt.PerSecond(p.settings.Profile.Reference.Rate)+". ") + "Log scale." + boundsNote(&out)
	return out
}

// levelIfNear draws a level unless it is so far above the data that it would flatten it.
func levelIfNear(p *chart.Plot, level chart.Tick, factor float64) {
	if _, high, ok := p.Bounds(); ok && level.Value <= high.Y*factor {
		p.Levels = append(p.Levels, level)
	}
}

func boundsNote(p *chart.Plot) string {
	for _, s := range p.Series {
		if slices.ContainsFunc(s.Samples, func(at chart.Sample) bool { return at.AtLeast }) {
			return " Timeouts make some values lower bounds."
		}
	}
	return ""
}

// scaling has a small chart for each scenario, of its figure under each set of limits.
func (s *sweep) scaling(variants []variant, names map[string]chart.Label) []chart.Chart {
	if len(variants) < 2 {
		return nil
	}
	var charts []chart.Chart
	for _, scenario := range s.scenarios {
		p := chart.Plot{ID: "scaling", Title: textfmt.Printable(scenario), Note: "req/s", X: variantAxis(variants), Y: rateAxis(), Dotted: true}
		p.Series = seq.Map(s.targets, func(target string) chart.Series { return chart.Series{Label: names[target]} })
		whole := s.whole(scenario)
		if whole.byCost() {
			p.Note, p.Y = "CPU per request; less is better", chart.Axis{Fit: microsScale, Format: textfmt.Latency}
		}
		for x, v := range variants {
			for i := range p.Series {
				p.Series[i].Samples = append(p.Series[i].Samples, chart.Sample{X: float64(x), Y: math.NaN()})
			}
			for _, res := range s.groups[slot{scenario, v.key}].Results {
				whole.place(&p.Series[names[res.Target].Series], x, res)
				if res.Task != nil {
					p.Note, p.Y = "time; less is better", chart.Axis{Fit: millisScale, Format: textfmt.FromMillis}
				}
			}
		}
		if c, ok := p.LayOut(); ok {
			charts = append(charts, c)
		}
	}
	return charts
}

// place sets the sample at x to a result's figure, if it has one.
func (g group) place(s *chart.Series, x int, res analysis.Result) {
	f, score := g.score(res)
	if score == nil {
		return
	}
	s.Samples[x].Y, s.Samples[x].AtLeast = score.Value, score.AtLeast
	if spread, ok := shownSpread(res, f); ok {
		s.Whiskers = append(s.Whiskers, chart.Whisker{X: float64(x), From: spread.Min, To: spread.Max})
	}
}

// variantAxis spaces variants evenly. It calls them by their CPUs, or else by their memory, if that tells them apart.
func variantAxis(variants []variant) chart.Axis {
	const (
		margin    = 0.3
		mostTicks = 4
		columns   = 18
	)
	cpus := seq.Distinct(variants, func(v variant) float64 { return v.group.settings.Limits.CPUs })
	memory := seq.Distinct(variants, func(v variant) int64 { return v.group.settings.Limits.Memory })
	stride := (len(variants) + mostTicks - 1) / mostTicks
	s := chart.Scale{Low: -margin, High: float64(len(variants)-1) + margin}
	for i := 0; i < len(variants); i += stride {
		label := textfmt.Shorten(variants[i].Name, columns/min(len(variants), mostTicks))
		if len(cpus) == len(variants) && !slices.Contains(cpus, 0) {
			label = textfmt.Plural(cpus[i], "CPU")
		} else if len(memory) == len(variants) && !slices.Contains(memory, 0) {
			label = textfmt.Size(float64(memory[i]))
		}
		s.Ticks = append(s.Ticks, chart.Tick{Value: float64(i), Label: label})
	}
	return chart.Axis{
		Fit: func(_, _ float64) chart.Scale { return s },
		Format: func(x float64) string {
			return textfmt.JoinNonEmpty(": ", variants[int(x)].Name, variants[int(x)].Size)
		},
	}
}

func millisScale(_, high float64) chart.Scale { return timeScale(high, 1e3) }
func microsScale(_, high float64) chart.Scale { return timeScale(high, 1) }

// timeScale runs from 0, in a unit of so many microseconds.
func timeScale(high, unit float64) chart.Scale {
	return chart.FittedScale(0, high, func(t float64) string {
		return textfmt.When(t > 0, textfmt.RoundLatency(t*unit)) + textfmt.When(t == 0, "0")
	})
}

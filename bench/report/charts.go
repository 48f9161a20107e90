package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// baselineLead is how far the x axis follows the baseline past the last
// target. Any further would squeeze the targets into a corner.
const baselineLead = 1.3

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
	names []name
	// start and end bound the x axis, which all charts of the load share.
	start, end float64
	// cut is set if the baseline runs on past end.
	cut bool
	// stride is how many readings make one point.
	stride int
}

func (g group) charts(names []name) []chart {
	p := newPlotter(g, names)
	var charts []chart
	for _, candidate := range []plot{p.achieved(), p.p50(), p.p99(), p.cpu(), p.memory(), p.errors(), p.shed(), p.spectrum()} {
		if p.stride > 1 && candidate.id != spectrumChart {
			candidate.note += fmt.Sprintf(" Each point is the worst of %d readings.", p.stride)
		}
		if mostRounds(g.results) > 1 {
			candidate.note = "Median of the rounds. " + candidate.note
		}
		if c, ok := candidate.layOut(); ok {
			charts = append(charts, c)
		}
	}
	return charts
}

func newPlotter(g group, names []name) plotter {
	p := plotter{group: g, names: names, start: math.Inf(1)}
	var targetsEnd float64
	for _, res := range g.results {
		for _, point := range res.Curve {
			if x := p.position(point); res.Measured() && (sample{x: x}).present() {
				p.start, p.end = min(p.start, x), max(p.end, x)
				if res.Kind != spec.Direct {
					targetsEnd = max(targetsEnd, x)
				}
			}
		}
	}
	if targetsEnd > 0 && p.end > targetsEnd*baselineLead {
		p.end, p.cut = targetsEnd*baselineLead, true
	}
	for _, res := range g.results {
		p.stride = max(p.stride, (len(p.shown(res))+mostPoints-1)/mostPoints, 1)
	}
	return p
}

// shown returns the part of a result's curve that the x axis holds.
func (p plotter) shown(res analysis.Result) []analysis.Point {
	if !res.Measured() {
		return nil
	}
	if past := slices.IndexFunc(res.Curve, func(point analysis.Point) bool { return p.position(point) > p.end }); past >= 0 {
		return res.Curve[:past]
	}
	return res.Curve
}

// worstOf makes one point of several readings, so that thinning a line hides no spike or dip.
func (p plotter) worstOf(points []analysis.Point, read func(analysis.Point) sample, lowest bool) sample {
	worst := read(points[0])
	for _, point := range points[1:] {
		if at := read(point); at.present() && (!worst.present() || at.y < worst.y == lowest) {
			worst = at
		}
	}
	worst.x = p.position(points[len(points)/2])
	return worst
}

func (p plotter) position(point analysis.Point) float64 {
	if p.steady() {
		return point.Seconds
	}
	return point.Offered
}

// overLoad plots one reading of every measured result against offered load, or against time.
func (p plotter) overLoad(id, title string, y axis, read func(analysis.Point) sample) plot {
	x := axis{
		title:  "offered load, req/s",
		fit:    func(_, _ float64) scale { return fittedScale(p.start, p.end*overhang, compact) },
		format: func(v float64) string { return perSecond(v) + " offered" },
	}
	if p.steady() {
		x = axis{"time", func(_, _ float64) scale { return fittedScale(0, p.end*overhang, seconds) }, seconds}
	}
	out := plot{id: id, title: title, x: x, y: y}
	for i, res := range p.results {
		if !res.Measured() {
			continue
		}
		s := series{name: p.names[i]}
		for points := range slices.Chunk(p.shown(res), p.stride) {
			s.samples = append(s.samples, p.worstOf(points, read, id == achievedChart))
		}
		out.series = append(out.series, s)
	}
	return out
}

func reading[T int64 | float64](value *T) sample {
	if value == nil {
		return sample{y: math.NaN()}
	}
	return sample{y: float64(*value)}
}

func rateAxis() axis    { return axis{fit: countScale, format: trimmed} }
func latencyAxis() axis { return axis{fit: latencyScale, format: latency} }

func (p plotter) achieved() plot {
	out := p.overLoad(achievedChart, "Achieved rate", rateAxis(), func(at analysis.Point) sample { return sample{y: at.Achieved} })
	out.note = "Good responses per second."
	if p.steady() {
		out.levels = []guide{{p.settings.Profile.Ramp.To, "offered"}}
		return out
	}
	out.diagonal = true
	out.note += " The pale diagonal is the ideal; a ring marks the sustained rate, where a target fell behind for good." +
		when(mostRounds(p.results) > 1, " Its band spans the rates that the rounds sustained.") +
		when(p.cut, " The baseline goes on past the edge.")
	// There is a series for each measured result.
	for i, res := range slices.DeleteFunc(slices.Clone(p.results), func(res analysis.Result) bool { return !res.Measured() }) {
		if res.KneeRPS != nil && res.SustainedRPS != nil {
			// A target may sustain more than was offered when it fell behind, but no point lies above the diagonal.
			x := max(*res.KneeRPS, *res.SustainedRPS)
			out.series[i].knee = &sample{x: x, y: *res.SustainedRPS}
			if spread := res.Spread[analysis.SustainedRPS]; len(spread.Rounds) > 1 {
				out.series[i].whiskers = []whisker{{x, spread.Min, spread.Max}}
			}
		}
	}
	return out
}

func (p plotter) latencyOverLoad(id, title string, read func(analysis.Point) sample) plot {
	out := p.overLoad(id, title, latencyAxis(), read)
	out.note = "Log scale."
	if !p.steady() {
		out.verticals = []guide{{p.settings.Profile.Reference.Rate, "reference rate"}}
	}
	return out
}

func (p plotter) p50() plot {
	return p.latencyOverLoad("p50", "Median latency", func(at analysis.Point) sample { return reading(at.P50) })
}

func (p plotter) p99() plot {
	out := p.latencyOverLoad("p99", "p99 latency", func(at analysis.Point) sample {
		s := reading(at.P99)
		s.atLeast = at.AtLeast
		return s
	})
	out.note += out.boundsNote()
	objective := p.settings.Profile.Objective.P99
	out.levelIfNear(guide{float64(objective / time.Microsecond), "objective"}, 10)
	return out
}

func (p plotter) cpu() plot {
	y := axis{fit: countScale, format: func(v float64) string { return exact(math.Round(v*1000) / 1000) }}
	out := p.overLoad("cpu", "CPU", y, func(at analysis.Point) sample { return reading(at.CPU) })
	out.note = "Cores used by the whole process tree."
	out.levels = []guide{{p.settings.Limits.CPUs, "limit"}}
	return out
}

func (p plotter) memory() plot {
	out := p.overLoad("memory", "Memory", axis{fit: byteScale, format: size}, func(at analysis.Point) sample { return reading(at.Memory) })
	limit := float64(p.settings.Limits.Memory)
	out.note = "Without the page cache." + when(limit > 0, " The limit is "+size(limit)+".")
	out.levelIfNear(guide{limit, "limit"}, 2)
	return out
}

func (p plotter) errors() plot {
	out := p.overLoad("errors", "Errors", rateAxis(), func(at analysis.Point) sample { return sample{y: at.Errors} })
	out.note = "Requests per second that were tried and failed."
	return out
}

func (p plotter) shed() plot {
	out := p.overLoad("shed", "Shed load", rateAxis(), func(at analysis.Point) sample { return sample{y: at.Shed} })
	out.note = "Requests per second that were too late to send."
	return out
}

func (p plotter) spectrum() plot {
	out := plot{id: spectrumChart, title: "Latency by percentile", x: axis{"percentile", percentileScale, percentileName}, y: latencyAxis()}
	for i, res := range p.results {
		if !res.Measured() {
			continue
		}
		s := series{name: p.names[i]}
		for _, q := range res.Spectrum {
			s.samples = append(s.samples, sample{nines(q.Q), float64(q.Micros), q.AtLeast})
		}
		out.series = append(out.series, s)
	}
	out.note = when(!p.steady(), "At the reference rate, "+perSecond(p.settings.Profile.Reference.Rate)+". ") + "Log scale." + out.boundsNote()
	return out
}

// levelIfNear draws a level unless it is so far above the data that it would flatten it.
func (p *plot) levelIfNear(level guide, factor float64) {
	if _, high, ok := p.bounds(); ok && level.value <= high.y*factor {
		p.levels = append(p.levels, level)
	}
}

func (p *plot) boundsNote() string {
	for _, s := range p.series {
		for _, at := range s.samples {
			if at.atLeast {
				return " Timeouts make some values lower bounds."
			}
		}
	}
	return ""
}

package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func latencyOf(windows []result.Window) result.Histogram {
	histograms := make([]result.Histogram, len(windows))
	for i, w := range windows {
		histograms[i] = w.Latency
	}
	return result.MergeHistograms(histograms...)
}

// round keeps figures to a precision that a reader can use.
func round(x float64) float64 { return math.Round(x*100) / 100 }

func roundCores(cpu float64) float64 { return math.Round(cpu*1e4) / 1e4 }

func (m measured) figures() analysis.Figures {
	f := m.rates()
	if f.NoReference = m.noReference(); f.NoReference != "" {
		return f
	}
	from, to := m.referenceSpan()
	setLatency(&f, latencyOf(m.windows[from:to]))
	ok := sum(m.windows[from:to]).OK
	if used, found := m.usage[theTarget].over(m.at(from), m.at(to)); found && ok > 0 && f.Latency != nil {
		f.CPUPerRequest = new(round(used.cpu * m.seconds(to-from) * 1e6 / float64(ok)))
	}
	return f
}

// rates returns the figures that do not depend on a reference rate.
func (m measured) rates() analysis.Figures {
	sustained := m.sustained()
	f := analysis.Figures{
		SustainedRPS: new(round(sustained)), BestWindowRPS: m.bestWindow(), SLORPS: m.withinObjective(sustained), ErrorRate: m.errorRate(),
		PeakMemory: m.usage[theTarget].peakMemory(m.at(0), m.at(m.lastUnderLimit())),
		Steal:      m.stealAroundKnee(), Hold: m.lastHold(), Curve: m.curve(),
	}
	if body := m.Profile.Request.BodySize + int64(len(m.Profile.Request.Body)); body > 0 {
		f.SustainedMBps = new(round(sustained * float64(body) / 1e6))
	}
	if m.capacity.Behind && !m.steady() {
		f.KneeRPS = new(round(m.offered(float64(m.capacity.knee))))
	}
	if after := m.capacity.afterCollapse; after != nil {
		f.CollapsedToRPS = new(round(*after))
	}
	bottleneck, evidence := m.bottleneck()
	f.Bottleneck, f.BottleneckEvidence = &bottleneck, evidence
	return f
}

// lastUnderLimit is the knee or, for a target that was behind throughout, the end of what measured it.
func (m measured) lastUnderLimit() int {
	if m.capacity.knee == 0 {
		return m.capacity.settled
	}
	return m.capacity.knee
}

// bestWindow applies the rule behind published proxy figures.
func (m measured) bestWindow() (best *float64) {
	for at := 3 * m.second(); at+m.second() <= len(m.windows); at += m.second() {
		second := sum(m.windows[at : at+m.second()])
		ok, scheduled := float64(second.OK), float64(second.Scheduled)
		if rate := round(ok / m.seconds(m.second())); ok > 0 && ok >= 0.9*scheduled && ok <= scheduled/0.9 && (best == nil || rate > *best) {
			best = &rate
		}
	}
	return best
}

// withinObjective returns the offered rate of the last second below the knee that met the objective.
func (m measured) withinObjective(sustained float64) *float64 {
	objective, length := m.Profile.Objective, min(m.second(), m.capacity.knee)
	if m.steady() {
		length = m.capacity.knee // one rate is met throughout or not at all
	}
	for end := m.capacity.knee; length > 0 && end >= length; end -= max(length/5, 1) {
		span := m.windows[end-length : end]
		counts := sum(span)
		if counts.OK == 0 || float64(counts.Errors()+counts.Failed[result.Shed]) > objective.Errors*float64(counts.Scheduled) {
			continue
		}
		if p99, atLeast := latencyOf(span).Quantile(0.99); p99 <= objective.P99 && !atLeast {
			return new(round(min(m.offered(float64(end)-float64(length)/2), sustained)))
		}
	}
	return nil
}

// referenceSpan returns the windows whose offered rate counts as the reference rate.
func (m measured) referenceSpan() (from, to int) {
	ramp, reference := m.main.Offered, m.Profile.Reference
	if ramp.From == ramp.To {
		return 0, len(m.windows)
	}
	if m.Scenario != nil && reference.Rate == 0 {
		return 0, len(m.belowKnee())
	}
	windowAt := func(rate float64) int {
		return min(max(int(math.Round((rate-ramp.From)/(ramp.To-ramp.From)*float64(m.windowsIn(ramp.Duration)))), 0), m.windowsIn(ramp.Duration))
	}
	to = max(windowAt(reference.Rate*(1+reference.Band)), 1)
	return min(windowAt(reference.Rate*(1-reference.Band)), to-1), to
}

// noReference says why there is no latency or cost to give, or returns "".
func (m measured) noReference() string {
	ramp := m.main.Offered
	from, to := m.referenceSpan()
	s := newSeries(m.main.Load)
	judged := min(to, s.length())
	refuted := m.refutedRates()
	switch {
	case ramp.Closed:
		return ""
	case len(refuted) > 0 && slices.Min(refuted) <= m.offered(float64(from+to)/2):
		return fmt.Sprintf("did not hold %s req/s, and the reference rate is no lower", number(slices.Min(refuted)))
	case to == 0:
		return "was behind from the start of the ramp"
	case to <= len(m.windows) && (!m.capacity.Behind || m.capacity.knee >= (from+to)/2) && s.keptUp(min(from, judged), judged, heldShare):
		return ""
	}
	why := fmt.Sprintf("did not hold the reference rate of %s req/s", number(cmp.Or(m.Profile.Reference.Rate, m.offered(float64(to)))))
	if ramp.From < ramp.To {
		why += fmt.Sprintf(", which is measured from %s to %s", number(m.offered(float64(from))), number(m.offered(float64(to))))
	}
	return why
}

func setLatency(f *analysis.Figures, latency result.Histogram) {
	if f.Latency, f.Spectrum = Summarize(latency), spectrum(latency); f.Latency == nil {
		f.NoReference = "no reply was timed at the reference rate"
	}
}

// levels lists the fields of Percentiles.
var levels = []struct {
	name string
	q    float64
	in   func(*analysis.Percentiles) *int64
}{
	{"p50", 0.5, func(p *analysis.Percentiles) *int64 { return &p.P50 }},
	{"p90", 0.9, func(p *analysis.Percentiles) *int64 { return &p.P90 }},
	{"p95", 0.95, func(p *analysis.Percentiles) *int64 { return &p.P95 }},
	{"p99", 0.99, func(p *analysis.Percentiles) *int64 { return &p.P99 }},
	{"p999", 0.999, func(p *analysis.Percentiles) *int64 { return &p.P999 }},
	{"max", 1, func(p *analysis.Percentiles) *int64 { return &p.Max }},
}

// Summarize returns the usual percentiles, or nil for an empty histogram.
func Summarize(h result.Histogram) *analysis.Percentiles {
	if h.IsZero() {
		return nil
	}
	p := &analysis.Percentiles{Clamped: h.Clamped()}
	for _, level := range levels {
		value, atLeast := h.Quantile(level.q)
		if *level.in(p) = value.Microseconds(); atLeast {
			p.AtLeast = append(p.AtLeast, level.name)
		}
	}
	return p
}

// spectrum takes ten steps for each further nine, as far as there are samples to tell.
func spectrum(h result.Histogram) []analysis.Quantile {
	var points []analysis.Quantile
	for step := 0.0; math.Pow(10, step/10) <= float64(h.Count()); step++ {
		q := 1 - math.Pow(10, -step/10)
		value, atLeast := h.Quantile(q)
		points = append(points, analysis.Quantile{Q: q, Micros: value.Microseconds(), AtLeast: atLeast})
	}
	return points
}

func (m measured) curve() []analysis.Point {
	length := m.second()
	if m.main.Offered.Duration <= time.Minute {
		length = min(max(m.second()/2, 1), len(m.windows))
	}
	var points []analysis.Point
	for from, to := 0, length; length > 0 && to <= len(m.windows); from, to = to, to+length {
		counts := sum(m.windows[from:to])
		rate := func(n int64) float64 { return round(float64(n) / m.seconds(length)) }
		p := analysis.Point{
			Seconds: round(m.seconds(from+to) / 2), Offered: round(m.offered(float64(from+to) / 2)),
			Achieved: rate(counts.OK), Errors: rate(counts.Errors()), Shed: rate(counts.Failed[result.Shed]),
			Memory: m.usage[theTarget].peakMemory(m.at(from), m.at(to)),
		}
		if latency := latencyOf(m.windows[from:to]); !latency.IsZero() {
			p50, _ := latency.Quantile(0.5)
			p99, atLeast := latency.Quantile(0.99)
			p.P50, p.P99, p.AtLeast = new(p50.Microseconds()), new(p99.Microseconds()), atLeast
		}
		if used, found := m.usage[theTarget].over(m.at(from), m.at(to)); found {
			p.CPU = new(roundCores(used.cpu))
		}
		points = append(points, p)
	}
	return points
}

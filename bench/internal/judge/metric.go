package judge

import (
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// errorRateFloor is the difference in error rate up to which a change means nothing.
const errorRateFloor = 0.001

// Metrics lists every metric, in the order of a table's columns.
func Metrics() []analysis.Metric {
	return []analysis.Metric{analysis.SustainedRPS, analysis.LatencyP50, analysis.LatencyP99, analysis.CPUPerRequest, analysis.PeakMemory, analysis.TaskTime, analysis.ErrorRate}
}

// HigherIsBetter reports whether a rise is an improvement.
func HigherIsBetter(m analysis.Metric) bool { return m == analysis.SustainedRPS }

// Title names the metric in a sentence or a heading.
func Title(m analysis.Metric) string {
	return map[analysis.Metric]string{
		analysis.SustainedRPS: "sustained rate", analysis.LatencyP50: "p50 latency", analysis.LatencyP99: "p99 latency",
		analysis.CPUPerRequest: "CPU per request", analysis.PeakMemory: "memory", analysis.TaskTime: "task time", analysis.ErrorRate: "error rate",
	}[m]
}

// formatValue writes a value in the metric's own unit, which is that of thresholds. The error rate is in percent.
func formatValue(m analysis.Metric, value float64) string {
	text := humanize.Commaf(round(value))
	switch m {
	case analysis.SustainedRPS:
		return text + " req/s"
	case analysis.PeakMemory:
		return withNote(number(value)+" bytes", humanize.IBytes(uint64(value)))
	case analysis.TaskTime:
		return text + " ms"
	case analysis.ErrorRate:
		return hundredths(value) + "%"
	}
	return text + " µs"
}

func bounded(m analysis.Metric, value float64, atLeast bool) string {
	if atLeast {
		return "at least " + formatValue(m, value)
	}
	return formatValue(m, value)
}

// hundredths writes a share in percent, to four significant digits, so that a small one is never 0.
func hundredths(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'e', 3, 64), 64) // it was just formatted
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// valueOf returns a result's figure, or nil.
func valueOf(m analysis.Metric, r analysis.Result) *float64 {
	switch {
	case m == analysis.SustainedRPS:
		return r.SustainedRPS
	case m == analysis.LatencyP50 && r.Latency != nil:
		return asFloat(&r.Latency.P50)
	case m == analysis.LatencyP99 && r.Latency != nil:
		return asFloat(&r.Latency.P99)
	case m == analysis.CPUPerRequest:
		return r.CPUPerRequest
	case m == analysis.PeakMemory:
		return asFloat(r.PeakMemory)
	case m == analysis.TaskTime && r.Task != nil:
		return &r.Task.MedianMillis
	case m == analysis.ErrorRate:
		return r.ErrorRate
	}
	return nil
}

// spreadOf also serves a report.json from before rounds were kept in it.
func spreadOf(r analysis.Result, m analysis.Metric) (s analysis.Spread, found bool) {
	if s = r.Spread[m]; len(s.Rounds) > 0 {
		return s, r.Measured()
	}
	if value := valueOf(m, r); value != nil {
		return NewSpread([]float64{*value}), r.Measured()
	}
	return s, false
}

func hasMetric(r analysis.Result, m analysis.Metric) bool {
	_, found := spreadOf(r, m)
	return found
}

// flawless reports whether a figure is as good as the load allows, and so is no loss whatever came before.
func flawless(r analysis.Result, m analysis.Metric) bool {
	spread, found := spreadOf(r, m)
	return found && (m == analysis.ErrorRate && spread.Median <= errorRateFloor || m == analysis.SustainedRPS && keptUp(r))
}

func asFloat(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

// AtLeast reports whether a result's figure is only a lower bound.
func AtLeast(r analysis.Result, m analysis.Metric) bool {
	switch m {
	case analysis.SustainedRPS:
		return r.Bottleneck != nil && *r.Bottleneck != analysis.AtTarget
	case analysis.LatencyP50:
		return r.Latency != nil && slices.Contains(r.Latency.AtLeast, "p50")
	case analysis.LatencyP99:
		return r.Latency != nil && slices.Contains(r.Latency.AtLeast, "p99")
	}
	return false
}

// setItsOwnPace reports whether a rate, though a lower bound on the target's capacity, is exactly how
// fast the target answered its connections. Under the same load, a fall of it is then the target's doing.
func setItsOwnPace(r analysis.Result, m analysis.Metric) bool {
	if m != analysis.SustainedRPS || r.Bottleneck == nil {
		return false
	}
	return *r.Bottleneck == analysis.AtConnections || *r.Bottleneck == analysis.AtUnknown && (r.Status == analysis.OK || r.Settings.ClosedLoop)
}

// comparesAsBound is AtLeast for two runs of one workload. That pace is all that a closed loop asks about.
func comparesAsBound(r analysis.Result, m analysis.Metric) bool {
	return AtLeast(r, m) && (!setItsOwnPace(r, m) || !r.Settings.ClosedLoop)
}

func reader(m analysis.Metric) func(analysis.Result) *float64 {
	return func(r analysis.Result) *float64 { return valueOf(m, r) }
}

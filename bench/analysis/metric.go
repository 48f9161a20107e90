package analysis

import (
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Metric is a figure that rounds, comparisons, gates and trends deal in.
type Metric string

// The metrics. Each name ends in its unit, except that ErrorRate is a share from 0 to 1.
const (
	SustainedRPS  Metric = "sustained_rps"
	LatencyP50    Metric = "p50_us"
	LatencyP99    Metric = "p99_us"
	CPUPerRequest Metric = "cpu_per_request_us"
	PeakMemory    Metric = "peak_memory_bytes"
	TaskTime      Metric = "task_ms"
	ErrorRate     Metric = "error_rate"
)

// errorRateFloor is the difference in error rate up to which a change means nothing.
const errorRateFloor = 0.001

// Metrics lists every metric, in the order of a table's columns.
func Metrics() []Metric {
	return []Metric{SustainedRPS, LatencyP50, LatencyP99, CPUPerRequest, PeakMemory, TaskTime, ErrorRate}
}

// HigherIsBetter reports whether a rise is an improvement.
func (m Metric) HigherIsBetter() bool { return m == SustainedRPS }

// Title names the metric in a sentence or a heading.
func (m Metric) Title() string {
	return map[Metric]string{
		SustainedRPS: "sustained rate", LatencyP50: "p50 latency", LatencyP99: "p99 latency",
		CPUPerRequest: "CPU per request", PeakMemory: "memory", TaskTime: "task time", ErrorRate: "error rate",
	}[m]
}

// format writes a value in the metric's own unit, which is that of thresholds. The error rate is in percent.
func (m Metric) format(value float64) string {
	text := humanize.Commaf(round(value))
	switch m {
	case SustainedRPS:
		return text + " req/s"
	case PeakMemory:
		return withNote(number(value)+" bytes", humanize.IBytes(uint64(value)))
	case TaskTime:
		return text + " ms"
	case ErrorRate:
		return hundredths(value) + "%"
	}
	return text + " µs"
}

func (m Metric) bounded(value float64, atLeast bool) string {
	if atLeast {
		return "at least " + m.format(value)
	}
	return m.format(value)
}

// hundredths writes a share in percent, to four significant digits, so that a small one is never 0.
func hundredths(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'e', 3, 64), 64) // it was just formatted
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// of returns a result's figure, or nil.
func (m Metric) of(r Result) *float64 {
	switch {
	case m == SustainedRPS:
		return r.SustainedRPS
	case m == LatencyP50 && r.Latency != nil:
		return asFloat(&r.Latency.P50)
	case m == LatencyP99 && r.Latency != nil:
		return asFloat(&r.Latency.P99)
	case m == CPUPerRequest:
		return r.CPUPerRequest
	case m == PeakMemory:
		return asFloat(r.PeakMemory)
	case m == TaskTime && r.Task != nil:
		return &r.Task.MedianMillis
	case m == ErrorRate:
		return r.ErrorRate
	}
	return nil
}

// spreadOf also serves a report.json from before rounds were kept in it.
func (r Result) spreadOf(m Metric) (s Spread, found bool) {
	if s = r.Spread[m]; len(s.Rounds) > 0 {
		return s, r.Measured()
	}
	if value := m.of(r); value != nil {
		return NewSpread([]float64{*value}), r.Measured()
	}
	return s, false
}

func (r Result) has(m Metric) bool {
	_, found := r.spreadOf(m)
	return found
}

// flawless reports whether a figure is as good as the load allows, and so is no loss whatever came before.
func (r Result) flawless(m Metric) bool {
	spread, found := r.spreadOf(m)
	return found && (m == ErrorRate && spread.Median <= errorRateFloor || m == SustainedRPS && r.keptUp())
}

func asFloat(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

// AtLeast reports whether a result's figure is only a lower bound.
func (r Result) AtLeast(m Metric) bool {
	switch m {
	case SustainedRPS:
		return r.Bottleneck != nil && *r.Bottleneck != AtTarget
	case LatencyP50:
		return r.Latency != nil && slices.Contains(r.Latency.AtLeast, "p50")
	case LatencyP99:
		return r.Latency != nil && slices.Contains(r.Latency.AtLeast, "p99")
	}
	return false
}

// setItsOwnPace reports whether a rate, though a lower bound on the target's capacity, is exactly how
// fast the target answered its connections. Under the same load, a fall of it is then the target's doing.
func (r Result) setItsOwnPace(m Metric) bool {
	if m != SustainedRPS || r.Bottleneck == nil {
		return false
	}
	return *r.Bottleneck == AtConnections || *r.Bottleneck == AtUnknown && (r.Status == OK || r.Settings.Profile.Ramp.To == 0)
}

// comparesAsBound is AtLeast for two runs of one workload. That pace is all that a closed loop asks about.
func (r Result) comparesAsBound(m Metric) bool {
	return r.AtLeast(m) && (!r.setItsOwnPace(m) || r.Settings.Profile.Ramp.To > 0)
}

// Spread is one metric over a result's rounds.
type Spread struct {
	// Rounds holds the values in the order that they were measured.
	Rounds []float64 `json:"rounds"`
	Median float64   `json:"median"`
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
	// Low and High bound the median with 95% confidence. Under six rounds they are nil.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

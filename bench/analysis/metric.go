package analysis

// Metric names a numeric figure. bench.Metrics lists them all.
type Metric string

// The metrics that are judged when none is named. Each name ends in its unit, except that ErrorRate is a share from 0 to 1.
const (
	SustainedRPS  Metric = "sustained_rps"
	LatencyP50    Metric = "p50_us"
	LatencyP99    Metric = "p99_us"
	CPUPerRequest Metric = "cpu_per_request_us"
	PeakMemory    Metric = "peak_memory_bytes"
	TaskTime      Metric = "task_ms"
	ErrorRate     Metric = "error_rate"
)

// Value is a figure's number, and whether that is only a lower bound.
type Value struct {
	Value   float64 `json:"value"`
	AtLeast bool    `json:"at_least,omitzero"`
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

package analysis

// Metric names a numeric figure. bench.Metrics lists them all. With a dot and the name of a mix's entry or of an event, as in "p99_us.api", it is that one's alone.
type Metric string

// The metrics that are judged when none is named. Each name ends in its unit, except that ErrorRate is a share from 0 to 1, and EventFailed counts requests.
const (
	SustainedRPS  Metric = "sustained_rps"
	LatencyP50    Metric = "p50_us"
	LatencyP99    Metric = "p99_us"
	CPUPerRequest Metric = "cpu_per_request_us"
	PeakMemory    Metric = "peak_memory_bytes"
	TaskTime      Metric = "task_ms"
	ErrorRate     Metric = "error_rate"
	EventFailed   Metric = "event_failed"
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

// Figures is what was measured. With several rounds each number is its own
// median, and absent if a round lacks it. ErrorRate, Steal, Hold and a collapse
// are the worst round's, and a rate is a lower bound if it is one in any round.
type Figures struct {
	SustainedRPS *float64 `json:"sustained_rps"`
	// SustainedMBps is the verified request body at that rate, in 10^6 bytes a
	// second. Only a profile with a request body has it.
	SustainedMBps *float64 `json:"sustained_mb_per_s"`
	BestWindowRPS *float64 `json:"best_window_rps"`
	SLORPS        *float64 `json:"slo_rps"`
	// ErrorRate is the share of requests, in [0, 1], that failed at rates which the target was asked to hold.
	ErrorRate *float64 `json:"error_rate"`
	// KneeRPS is the offered rate at which the target fell behind for good.
	KneeRPS *float64 `json:"knee_rps"`
	// CollapsedToRPS is what the target still delivered past the knee, if that was clearly less than before it.
	CollapsedToRPS *float64 `json:"collapsed_to_rps,omitzero"`
	// Unless Bottleneck is AtTarget, the sustained rate reads "at least".
	Bottleneck *Bottleneck `json:"bottleneck"`
	// BottleneckEvidence is the readings behind Bottleneck, in a sentence.
	BottleneckEvidence string `json:"bottleneck_evidence,omitzero"`
	// Latency and CPUPerRequest are taken at the reference rate. If the target
	// did not hold that rate, NoReference says so.
	Latency       *Percentiles `json:"latency_us"`
	CPUPerRequest *float64     `json:"cpu_per_request_us"`
	NoReference   string       `json:"no_reference,omitzero"`
	// PeakMemory is the most that the target used up to the knee.
	PeakMemory *int64 `json:"peak_memory_bytes"`
	// Steal is the share of the cores' time, in [0, 1], that the hypervisor took around the knee.
	Steal *float64 `json:"steal"`
	Hold  *Hold    `json:"hold"`
	// Task is set for a task scenario, which has no rate.
	Task *Task `json:"task,omitzero"`
	// Services is what the target and its side services used during a scenario.
	Services *Services `json:"services,omitzero"`
	// ReplyBytes is the mean length of a scenario's reply body.
	ReplyBytes *int64 `json:"reply_bytes,omitzero"`
	// Mix holds the entries of a profile's mix, and Events its events, each in the profile's order.
	Mix    []Entry `json:"mix,omitempty"`
	Events []Event `json:"events,omitempty"`
	// Other holds, by name, each figure that has no field of its own.
	Other map[Metric]Value `json:"other_figures,omitempty"`
	// Curve has a point for each second of the ramp, or for each half second of a short one.
	Curve []Point `json:"curve,omitempty"`
	// Spectrum is the latency at the reference rate, by percentile.
	Spectrum []Quantile `json:"spectrum,omitempty"`
}

// Percentiles summarises a histogram, in microseconds.
type Percentiles struct {
	P50  int64 `json:"p50"`
	P90  int64 `json:"p90"`
	P95  int64 `json:"p95"`
	P99  int64 `json:"p99"`
	P999 int64 `json:"p999"`
	Max  int64 `json:"max"`
	// AtLeast names those of the above ("p99", "max") that timeouts or clamping make lower bounds.
	AtLeast []string `json:"at_least,omitempty"`
	Clamped int64    `json:"clamped,omitzero"`
}

// Quantile is one point of a latency distribution.
type Quantile struct {
	// Q is in [0, 1).
	Q       float64 `json:"q"`
	Micros  int64   `json:"us"`
	AtLeast bool    `json:"at_least,omitzero"`
}

// Hold is the outcome of the last constant load that was to confirm the sustained rate.
type Hold struct {
	OfferedRPS  float64 `json:"offered_rps"`
	AchievedRPS float64 `json:"achieved_rps"`
	Held        bool    `json:"held"`
	// RefutedRPS is the lowest rate that did not hold, if one did not.
	RefutedRPS float64 `json:"refuted_rps,omitzero"`
}

// Point is one stretch of a ramp. Rates are per second.
type Point struct {
	// Seconds is the middle of the stretch, from the start of the ramp.
	Seconds  float64 `json:"t"`
	Offered  float64 `json:"offered"`
	Achieved float64 `json:"achieved"`
	Errors   float64 `json:"errors"`
	Shed     float64 `json:"shed"`
	P50      *int64  `json:"p50_us"`
	P99      *int64  `json:"p99_us"`
	// AtLeast is set where timeouts make P99 a lower bound.
	AtLeast bool `json:"at_least,omitzero"`
	// CPU is in cores.
	CPU    *float64 `json:"cpu"`
	Memory *int64   `json:"memory_bytes"`
}

// Instance is a target under one set of limits, once it is ready and before any scenario.
type Instance struct {
	StartupMillis *float64 `json:"startup_ms"`
	Idle          Services `json:"idle"`
	// ImageSize is that of the target's own image; a process has none.
	ImageSize *int64 `json:"image_size_bytes"`
}

// Services is what a target and its side services used over some span of time.
type Services struct {
	Target Use            `json:"target"`
	Sides  map[string]Use `json:"sides,omitempty"`
	Total  Use            `json:"total"`
}

// Use is what one service used.
type Use struct {
	// CPU is in cores.
	CPU *float64 `json:"cpu"`
	// Heap is the most anonymous and shared memory, without the page cache.
	Heap *int64 `json:"heap_bytes"`
	// CPUPerRequest is for each ok request or each run of a task, less what the service uses when idle.
	CPUPerRequest *float64 `json:"cpu_per_request_us,omitzero"`
}

// Task is the figures of a task scenario, without its discarded first run.
type Task struct {
	// RunsMillis, MinMillis and MaxMillis cover the runs of all rounds. MedianMillis is the median of the rounds' medians.
	RunsMillis   []float64 `json:"runs_ms"`
	MedianMillis float64   `json:"median_ms"`
	MinMillis    float64   `json:"min_ms"`
	MaxMillis    float64   `json:"max_ms"`
	// MBps is the credited bytes over the median time, in 10^6 bytes a second.
	MBps *float64 `json:"mb_per_s"`
	// CPUMillis is the target's median CPU time for a run, less what it uses when idle.
	CPUMillis *float64 `json:"cpu_per_run_ms"`
	// OutputSize is the median length of the files that a run left.
	OutputSize *int64 `json:"output_bytes"`
}

// Package analysis holds the data of a report and of a gate's ruling. It judges
// nothing, and imports only result, spec and the code that takes fingerprints.
package analysis

import (
	"encoding/json"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Report is everything that a page or report.json shows. An absent figure is nil, never 0.
type Report struct {
	Schema  int       `json:"schema"`
	Started time.Time `json:"started"`
	// Incomplete says which turns are missing from a run that was stopped, or is still under way.
	Incomplete string `json:"incomplete,omitzero"`
	// Results that rank with each other stand together, by rank and then by name.
	Results []Result `json:"results"`
}

// Status is the verdict on a result.
type Status string

// The verdicts.
const (
	OK       Status = "ok"
	Degraded Status = "degraded" // a figure, with a caveat that is not the target's fault
	Invalid  Status = "invalid"  // a fairness rule was broken: no figure
	Failed   Status = "failed"   // did not finish: no figure
	Skipped  Status = "skipped"  // cannot run here: no figure
)

// Bottleneck is what ended the sustained range.
type Bottleneck string

// The bottlenecks.
const (
	AtTarget      Bottleneck = "target"
	AtGenerator   Bottleneck = "generator"
	AtOrigin      Bottleneck = "origin"
	AtNetwork     Bottleneck = "network"
	AtConnections Bottleneck = "connections" // too few to carry a higher rate
	AtUnknown     Bottleneck = "unknown"     // nothing that was read explains the limit
	AtNone        Bottleneck = "none"        // the ramp ran out first
)

// Reason explains a status, or the absence of a figure.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Result is one target under one profile and one set of limits, over all rounds.
type Result struct {
	Target  string         `json:"target"`
	Kind    spec.Kind      `json:"kind"`
	Version string         `json:"version,omitzero"`
	Runtime spec.Runtime   `json:"runtime,omitzero"`
	Images  []result.Image `json:"images,omitempty"`
	Source  result.Source  `json:"source,omitzero"`
	// A result has a Profile, or else a Suite and a Scenario.
	Profile  string `json:"profile,omitzero"`
	Suite    string `json:"suite,omitzero"`
	Scenario string `json:"scenario,omitzero"`
	Limits   string `json:"limits"`
	// Fingerprint is equal for results that can be compared.
	Fingerprint string   `json:"fingerprint"`
	Status      Status   `json:"status"`
	Reasons     []Reason `json:"reasons"`
	// Rank counts from 1 among the results with the same settings, names and machines. A result
	// without figures has none, nor has the direct baseline or an unlike scenario.
	Rank *int `json:"rank"`
	// Tied names the targets that share this one's rank, since the rounds cannot tell them apart.
	Tied   []string `json:"tied,omitempty"`
	Rounds int      `json:"rounds"`
	Figures
	// Spread holds each round's value of each metric that every round has, even if there is one round.
	Spread map[Metric]Spread `json:"spread,omitempty"`
	// Instance is the target as a suite found it, before any scenario.
	Instance *Instance     `json:"instance,omitzero"`
	Checks   []CheckResult `json:"checks"`
	// Counts is the sum over the ramps of all rounds.
	Counts result.Counts `json:"counts"`
	// Output is the end of what a failed target printed.
	Output   string   `json:"output,omitzero"`
	Settings Settings `json:"settings"`
}

// Measured reports whether the result has figures.
func (r Result) Measured() bool { return r.Status == OK || r.Status == Degraded }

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

// Outcome is how a fairness check came out.
type Outcome string

// The outcomes of a check.
const (
	Passed     Outcome = "passed"
	Broken     Outcome = "failed"
	Relaxed    Outcome = "relaxed" // broken, but the profile allows it
	NotChecked Outcome = "not_checked"
)

// CheckResult is one cell of the fairness table.
type CheckResult struct {
	Check   spec.Check `json:"check"`
	Outcome Outcome    `json:"outcome"`
	// Evidence is what was read, or why nothing could be.
	Evidence string `json:"evidence"`
}

// Settings is every effective value that a result was measured with.
type Settings struct {
	// Profile is the load's settings. Reports get published, so its request has no header values, and of a body only the size.
	Profile spec.Profile `json:"profile"`
	// Scenario is the suite's own definition, with its request cut down likewise.
	// Profile then has that request too, and not the target's own.
	Scenario *spec.Scenario `json:"scenario,omitzero"`
	// Fixtures defines the data that the scenario needs.
	Fixtures []spec.Fixture `json:"fixtures,omitempty"`
	// ClosedLoop marks a load without a rate, in which each connection sends again as soon as it is answered.
	ClosedLoop bool `json:"closed_loop,omitzero"`
	// External marks a server that bench did not start, and that therefore has no Limits.
	External bool               `json:"external,omitzero"`
	Limits   spec.Limits        `json:"limits,omitzero"`
	Rig      result.Rig         `json:"rig"`
	Engine   string             `json:"engine,omitzero"`
	Threads  int                `json:"threads,omitzero"`
	TLS      []result.Handshake `json:"tls,omitempty"`
	// BenchVersion is the release that measured.
	BenchVersion string `json:"bench_version,omitzero"`
	// Environment is the variables that a process got, without the values of the spec's env. No fingerprint covers it.
	Environment map[string]string `json:"environment,omitempty"`
}

// Schema is the version of Report's JSON.
const Schema = 1

// UnmarshalJSON implements json.Unmarshaler. The first release said ClosedLoop and External only by leaving out the rates and the limits.
func (s *Settings) UnmarshalJSON(text []byte) error {
	type fields Settings
	err := json.Unmarshal(text, (*fields)(s))
	if s.Scenario != nil {
		s.ClosedLoop = s.Scenario.Load != nil && s.Scenario.Load.Closed()
	} else if s.Profile.Connections > 0 {
		s.ClosedLoop, s.External = s.Profile.Ramp.To == 0, s.Limits == spec.Limits{}
	}
	return err
}

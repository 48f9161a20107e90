// Package stage holds the one form in which every workload is run and stored: a profile's
// ramp, a hold, a scenario, a paired round, a CPU profile and bench load all compile to it. It imports only result, spec and catalog.
package stage

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Kind says what a stage is for.
type Kind string

// The kinds of stage.
const (
	Main    Kind = "main"    // the load that the figures come from
	Hold    Kind = "hold"    // a constant rate that confirms the sustained one
	Light   Kind = "light"   // a short load at a low rate, which shows whether a target still serves
	Steady  Kind = "steady"  // the rate that both sides of a paired round get
	Sampled Kind = "sampled" // a constant rate just under the knee, for a CPU profile
	Task    Kind = "task"    // one timed request, repeated
)

// Stage is a stretch of a turn in which requests are sent in one way.
type Stage struct {
	Kind Kind `json:"kind"`
	// Phase is what progress and messages call the stage.
	Phase result.Phase `json:"phase"`
	// Pause comes first, and then Warmup, which is not measured.
	Pause    time.Duration   `json:"pause_ns,omitzero"`
	Warmup   result.Schedule `json:"warmup,omitzero"`
	Schedule result.Schedule `json:"schedule,omitzero"`
	// Task takes the place of the schedule in a stage of that kind.
	Task *TaskPlan `json:"task,omitzero"`

	Protocol string `json:"protocol"`
	// TLS is the version to speak; empty is plain text.
	TLS           string `json:"tls,omitzero"`
	TLSResumption bool   `json:"tls_resumption,omitzero"`
	Connections   int    `json:"connections,omitzero"`
	// Streams and RequestsPerConnection are for each connection, and 0 is one stream and no limit.
	Streams               int `json:"streams,omitzero"`
	RequestsPerConnection int `json:"requests_per_connection,omitzero"`
	// Threads is for each generator; 0 leaves it to the generator's cores.
	Threads  int           `json:"threads,omitzero"`
	Timeout  time.Duration `json:"timeout_ns"`
	Deadline time.Duration `json:"deadline_ns,omitzero"`
	// Requests holds one, or the entries of a mix.
	Requests []Request    `json:"requests"`
	Events   []spec.Event `json:"events,omitempty"`

	// StopEarly ends the stage once the target has clearly collapsed.
	StopEarly bool `json:"stop_early,omitzero"`
	// FollowUp adds the light loads and the holds that a verdict on the stage needs. Each hold lasts for HoldFor.
	FollowUp bool          `json:"follow_up,omitzero"`
	HoldFor  time.Duration `json:"hold_for_ns,omitzero"`
	Capture  Capture       `json:"capture,omitzero"`
}

// Capture is what is stored of a stage beside its windows.
type Capture struct {
	// Samples are the readings of every host.
	Samples bool `json:"samples,omitzero"`
	// Histograms are the files for HdrHistogram's tools.
	Histograms bool `json:"histograms,omitzero"`
	// CPUProfile is where the target's CPU time goes.
	CPUProfile bool `json:"cpu_profile,omitzero"`
}

// Request is one kind of request that a stage sends.
type Request struct {
	// Label is the name of its profile, its scenario or its entry of a mix. A target's routes go by it.
	Label string `json:"label"`
	// Weight is set for an entry of a mix, whose Paths may take the place of the request's own.
	Weight float64  `json:"weight,omitzero"`
	Paths  []string `json:"paths,omitzero"`
	spec.Request
	Expect spec.Expect `json:"expect,omitzero"`
	Reply  Reply       `json:"reply,omitzero"`
	// Masked is set for a request that a target's route has rendered. It is that request without what set-up steps captured.
	Masked *spec.Request `json:"-"`
}

// Reply is what the body of a success must be.
type Reply struct {
	spec.Reply
	// Length and CRC32 are those of the fixture that the body must equal, if there is one.
	Length int64  `json:"length,omitzero"`
	CRC32  uint32 `json:"crc32,omitzero"`
}

// TaskPlan is a task, and the size of the fixture that it credits to each run, if it names one.
type TaskPlan struct {
	spec.Task
	CreditBytes int64 `json:"credit_bytes,omitzero"`
	// Footprint is the disk space of the fixtures that a run works on. It only serves to guess the time that is left.
	Footprint int64 `json:"-"`
}

// GuessedRun returns about how long a run of a task takes, with its reset and its check, before any has been timed.
func (s Stage) GuessedRun() time.Duration {
	const least, bytesPerMillisecond = 500 * time.Millisecond, 50_000
	return least + time.Duration((s.Task.Footprint+s.Requests[0].BodySize)/bytesPerMillisecond)*time.Millisecond
}

// Length returns about how long the stage and one hold take.
func (s Stage) Length() time.Duration {
	if s.Kind == Task {
		return time.Duration(s.Task.Runs+1) * s.GuessedRun()
	}
	return s.Pause + s.Warmup.Duration + s.Schedule.Duration + s.HoldFor
}

// Masked returns the stage without what a target's set-up steps captured, which its requests and replies may quote.
func (s Stage) Masked() Stage {
	s.Requests = slices.Clone(s.Requests)
	for i, r := range s.Requests {
		if r.Masked != nil {
			s.Requests[i] = Request{Label: r.Label, Weight: r.Weight, Request: *r.Masked, Expect: r.Expect}
		}
	}
	return s
}

// Mixed reports whether the stage's requests are those of a mix, which may have a single entry.
func (s Stage) Mixed() bool { return s.Requests[0].Weight > 0 }

package analysis

import (
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Entry is the figures of one entry of a mix. Each is a metric too, as in "p99_us.api".
type Entry struct {
	Name string `json:"name"`
	// Counts is the sum over the ramps of all rounds.
	Counts    result.Counts `json:"counts"`
	ErrorRate *float64      `json:"error_rate"`
	Latency   *Percentiles  `json:"latency_us"`
	// AddedP50 and AddedP99 are set only if the origins have a delay.
	AddedP50 *int64 `json:"added_p50_us,omitzero"`
	AddedP99 *int64 `json:"added_p99_us,omitzero"`
	// AtLeast names those of these two that are only lower bounds.
	AtLeast []string `json:"at_least,omitempty"`
}

// Event is what one of a profile's events cost, over all its firings. Each figure is a metric too, as in "event_failed.deploy".
// With several rounds, the requests that were lost are those of the worst round, and each other figure is its median.
type Event struct {
	Name   string      `json:"name"`
	Action spec.Action `json:"action"`
	// Fired is how often it happened in a round.
	Fired int `json:"fired"`
	// Failed counts the requests that were lost to it, and IdleRaces the others, which crossed the close of an idle connection.
	Failed    int64 `json:"failed"`
	IdleRaces int64 `json:"idle_races"`
	// MaybeRaces is the part of Failed that may have been such races too: the target had read them, and no origin saw them.
	MaybeRaces int64 `json:"maybe_races,omitzero"`
	// FailedBy divides Failed by class, and Statuses its class "status" by code.
	FailedBy map[result.Class]int64 `json:"failed_by_class,omitempty"`
	Statuses map[int]int64          `json:"statuses,omitempty"`
	// Closed counts the clients' connections that the target closed.
	Closed int64 `json:"connections_closed"`
	// Peak is the latency of the slowest reply until the target had recovered, and CalmP99 the 99th percentile between events.
	Peak    *int64 `json:"peak_us"`
	CalmP99 *int64 `json:"calm_p99_us"`
	// Recovery runs from a firing until the last failure or slow reply, and Reload until the new config first answered. Both are of the worst firing.
	Recovery *float64 `json:"recovery_ms"`
	Reload   *float64 `json:"reload_ms"`
	// MemoryLeft is how much more memory the target used after the reloads than before the first.
	MemoryLeft *int64 `json:"memory_left_bytes"`
	// AtLeast names those of the above ("recovery_ms") that are only lower bounds.
	AtLeast []string `json:"at_least,omitempty"`
	// Overlaps names the events that were under way at the same time, so that a loss may be the other's.
	Overlaps []string `json:"overlaps,omitempty"`
	Firings  []Firing `json:"firings"`
}

// Firing is one occurrence of an event.
type Firing struct {
	// Seconds is when it fired, from the start of the ramp, and Until when an origin was back.
	Seconds float64 `json:"t"`
	Until   float64 `json:"until,omitzero"`
	Failed  int64   `json:"failed"`
}

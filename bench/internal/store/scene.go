package store

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Scene makes a Turn the record of one scenario. The scenarios that share an
// instance are stored as one Turn each, in the suite's order, also those that
// were skipped or never reached.
//
// A load scenario fills the Turn's Ramp, and its Profile says what the engine
// was given: it has no name, and a ramp of 0 to 0 is a closed loop. A task has a zero Profile.
type Scene struct {
	Suite string `json:"suite"`
	// Scenario is the suite's definition, the same for every target.
	Scenario spec.Scenario `json:"scenario"`
	// Fixtures is the definition of what the scenario needs.
	Fixtures []spec.Fixture `json:"fixtures,omitempty"`
	// Startup runs from the start of the stack to the first probe that passed.
	Startup time.Duration `json:"startup_ns,omitzero"`
	// Idle holds readings of the target, without requests, before the set-up steps.
	Idle []Sample `json:"idle,omitempty"`
	// Runs holds a task's runs. The first is the one that is discarded.
	Runs []TaskRun `json:"runs,omitempty"`
}

// TaskRun is one timed request.
type TaskRun struct {
	Start time.Time `json:"start"`
	// Elapsed runs from the first byte sent to the last byte read.
	Elapsed time.Duration `json:"elapsed_ns"`
	// Status is 0 if no reply came.
	Status int `json:"status,omitzero"`
	// Failure says why there was no expected reply.
	Failure string `json:"failure,omitzero"`
	// Unmet says how a reply that claimed success failed its check.
	Unmet string `json:"unmet,omitzero"`
	// Credited is the bytes that the run stands for, Reply the length of the
	// reply's body, and Output that of the files that the check matched.
	Credited int64 `json:"credited_bytes,omitzero"`
	Reply    int64 `json:"reply_bytes,omitzero"`
	Output   int64 `json:"output_bytes,omitzero"`
	// Before and After are the target's readings just outside the request.
	Before Sample `json:"before"`
	After  Sample `json:"after"`
}

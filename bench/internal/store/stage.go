package store

import (
	"fmt"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Stage is a stage as it was planned, and what it measured.
type Stage struct {
	Plan stage.Stage `json:"plan"`
	// Load is zero for a task, and its Start until the schedule has begun.
	result.Load `json:"load,omitzero"`
	// Runs holds a task's runs. The first is the one that is discarded.
	Runs   []TaskRun `json:"runs,omitempty"`
	Events []Event   `json:"events,omitempty"`
	// Artifacts names the files for other tools that the stage left in the turn's folder.
	Artifacts []string `json:"artifacts,omitempty"`
}

// Event is something that bench did during a stage.
type Event struct {
	Name string `json:"name"`
	// At is on the schedule's clock.
	At time.Duration `json:"at_ns"`
	// Action is set for a firing of one of the profile's events.
	Action spec.Action `json:"action,omitzero"`
	// Took runs until the origin was back, or until the files were written and the signal or the command was through.
	Took time.Duration `json:"took_ns,omitzero"`
	// Failure says why a reload could not be given.
	Failure string `json:"failure,omitzero"`
}

// StoppedEarly is the event of ending a stage because the target has collapsed.
const StoppedEarly = "stopped_early"

// Main returns the turn's main load or its task, which is empty if that was never begun.
func (t Turn) Main() Stage {
	if len(t.Stages) == 0 {
		return Stage{}
	}
	return t.Stages[0]
}

// windowsFileOf names the file of a stage's windows, as in windows.ndjson, hold.ndjson and hold-2.ndjson.
func windowsFileOf(stages []Stage, i int) string {
	if i == 0 {
		return windowsFile
	}
	kind, earlier := stages[i].Plan.Kind, 0
	for _, s := range stages[1:i] {
		if s.Plan.Kind == kind {
			earlier++
		}
	}
	name := unsafeInName.ReplaceAllString(string(kind), "_")
	if earlier > 0 {
		name += fmt.Sprint("-", earlier+1)
	}
	return name + ".ndjson"
}

// Scenario makes a Turn the record of one scenario. The scenarios that share an instance
// are stored as one Turn each, in the suite's order, also those that were skipped or never reached.
type Scenario struct {
	Suite string `json:"suite"`
	// Definition is the suite's, the same for every target.
	Definition spec.Scenario `json:"definition"`
	// Fixtures is the definition of what the scenario needs.
	Fixtures []spec.Fixture `json:"fixtures,omitempty"`
	// Startup runs from the start of the stack to the first probe that passed.
	Startup time.Duration `json:"startup_ns,omitzero"`
	// Idle holds readings of the target, without requests, before the set-up steps.
	Idle []Sample `json:"idle,omitempty"`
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

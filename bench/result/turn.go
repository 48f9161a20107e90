// Package result is the stored format: raw counters and histograms, and the
// files that hold them. No other code knows those files' names. It imports
// only spec and tree.
package result

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Turn is one fresh instance of one target under one profile and one set of limits.
type Turn struct {
	Target  string       `json:"target"`
	Kind    spec.Kind    `json:"kind"`
	Round   int          `json:"round"`
	Profile spec.Profile `json:"profile"`
	// Scene is set for a scenario of a suite.
	Scene *Scene `json:"scene,omitzero"`
	// Limits is zero for a server that bench did not start.
	Limits  spec.Limits `json:"limits,omitzero"`
	Rig     Rig         `json:"rig"`
	Started time.Time   `json:"started"`
	// Place is zero for a turn that is a run by itself.
	Place Place `json:"place,omitzero"`
	// BenchVersion is the release that measured.
	BenchVersion string `json:"bench_version,omitzero"`
	// Fingerprint is taken as the turn is stored, before its request loses its values. Read it with FingerprintOf.
	Fingerprint string `json:"fingerprint,omitzero"`
	// Version is what the target's program says of itself.
	Version string `json:"version,omitzero"`
	// Runtime is how the target was run, and Images what a container ran from.
	Runtime spec.Runtime `json:"runtime,omitzero"`
	Images  []Image      `json:"images,omitempty"`
	// Source is what a process was fetched and built from, if anything.
	Source Source `json:"source,omitzero"`
	// Ending is empty while the turn runs, and so in one that was cut off.
	Ending Ending `json:"ending,omitzero"`
	// Cause says why a turn did not end as Completed or Collapsed.
	Cause string `json:"cause,omitzero"`
	// Output is the end of what the target printed.
	Output string `json:"output,omitzero"`
	// Warnings says what could not be cleaned up after the turn, whose result stands.
	Warnings []string `json:"warnings,omitempty"`
	// Environment is the variables that a process started with. The values of the spec's env are hidden.
	Environment map[string]string `json:"environment,omitempty"`

	Ramp Load `json:"ramp,omitzero"`
	// Hold is the constant load after the ramp, if the profile asks for one.
	Hold Load `json:"hold,omitzero"`
	// LowerHolds are those that followed a hold that failed, each at a lower rate.
	LowerHolds []Load `json:"lower_holds,omitempty"`
	// Recovery is the light loads that followed the ramp and each hold.
	Recovery []LightLoad `json:"recovery,omitempty"`
	Evidence Evidence    `json:"evidence,omitzero"`
	Samples  []Sample    `json:"-"`
}

// Place is where a turn stands in its run, so that a run which stopped between two turns is known to be incomplete.
type Place struct {
	// Run is when the run began, and tells it from others that are gathered with it.
	Run time.Time `json:"run"`
	// Turn counts from 1 to Turns. The scenarios of a suite share theirs.
	Turn  int `json:"turn"`
	Turns int `json:"turns"`
	// Later names the targets that have a turn after this one.
	Later []string `json:"later,omitempty"`
}

// Ending is how a turn ended.
type Ending string

// The ways in which a turn ends.
const (
	Completed   Ending = "completed"    // the ramp ran to its end
	Collapsed   Ending = "collapsed"    // stopped early, the target being far behind
	Skipped     Ending = "skipped"      // the target cannot run here
	StartFailed Ending = "start_failed" // the target never answered
	Crashed     Ending = "crashed"      // the target exited under load
	NoRecovery  Ending = "no_recovery"  // after its load, the target did not serve a light one
	DiskFilled  Ending = "disk_filled"  // the target filled the disk of its own workdir
	WrongReply  Ending = "wrong_reply"  // a scenario could not go on after a reply that was wrong, or never came
	Interrupted Ending = "interrupted"  // the user stopped the run
	LinkLost    Ending = "link_lost"    // a host went silent; the turn is repeated once
	RigFailed   Ending = "rig_failed"   // a fault of the generator, an origin or a host
)

// Load is one run of the engine.
type Load struct {
	// Start is the instant at which the schedule began.
	Start time.Time `json:"start"`
	// Offered is the schedule. From and To are 0 for a closed loop.
	Offered spec.Ramp `json:"offered"`
	// Elapsed runs from Start to the end of the drain.
	Elapsed time.Duration `json:"elapsed_ns"`
	// Engine names the network path used, such as "epoll" or "portable".
	Engine  string `json:"engine"`
	Threads int    `json:"threads"`
	// Connected is how many connections were open at Start.
	Connected int `json:"connected"`
	// Warmup counts what was sent before Start.
	Warmup Counts `json:"warmup,omitzero"`
	// Messages keeps one sample for each class of failure and each breach.
	Messages map[string]string `json:"messages,omitempty"`
	// TLS lists each distinct outcome of the handshakes.
	TLS     []Handshake `json:"tls,omitempty"`
	Windows []Window    `json:"-"`
	// Merged is how many stored windows each of Windows holds, if a Condenser merged them.
	Merged int `json:"-"`
}

// WindowSpan returns the time that each complete window covers.
func (l Load) WindowSpan() time.Duration { return time.Duration(max(l.Merged, 1)) * WindowLength }

// LightLoad is a short load at a low rate, which shows whether a target still serves.
type LightLoad struct {
	// Holds counts the holds before it.
	Holds int `json:"holds_before"`
	Load
	// Total is its windows added up, which are not kept.
	Total Window `json:"total"`
}

// Handshake is what a TLS connection negotiated.
type Handshake struct {
	Version string `json:"version"`
	Cipher  string `json:"cipher"`
	ALPN    string `json:"alpn,omitzero"`
	Resumed bool   `json:"resumed,omitzero"`
}

// Rig is the machines that a turn ran on. It holds no address.
type Rig struct {
	// Shared is set when the generator ran on the target's machine.
	Shared bool   `json:"shared"`
	Hosts  []Host `json:"hosts,omitempty"`
}

// Host is one role's machine, and the cores that the role had on it.
type Host struct {
	Role    spec.Role `json:"role"`
	Machine Machine   `json:"machine"`
	CPUs    []int     `json:"cpus,omitempty"`
	// Runtimes names the versions of Go and, where containers ran, of Docker and Compose.
	Runtimes string `json:"runtimes,omitzero"`
	// PhysicalCores counts the cores behind CPUs, which are fewer if two are threads of one.
	PhysicalCores int `json:"physical_cores,omitzero"`
	// Siblings is the other hardware threads of the physical cores behind CPUs.
	Siblings []int `json:"siblings,omitempty"`
}

// Machine describes hardware and kernel.
type Machine struct {
	CPUModel string `json:"cpu_model,omitzero"`
	Cores    int    `json:"cores"`
	Memory   int64  `json:"memory_bytes,omitzero"`
	OS       string `json:"os"`
	Arch     string `json:"arch"`
	Kernel   string `json:"kernel,omitzero"`
}

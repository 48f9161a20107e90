// Package store is the stored format of a run: raw counters and histograms, and the
// files that hold them. No other code knows those files' names. It imports no judging and no agent.
package store

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Turn is what one instance of a target did under one profile or scenario, and one set of limits.
type Turn struct {
	// Format is that of the turn's own files, since a folder may gather the runs of several releases.
	Format int       `json:"format"`
	Target string    `json:"target"`
	Kind   spec.Kind `json:"kind"`
	Round  int       `json:"round"`
	// Instance identifies one start of the target. The scenarios of a suite share it.
	Instance string `json:"instance"`
	// Repeats names the instance that this one replaces, after a link was lost.
	Repeats string `json:"repeats,omitzero"`
	// A turn has a Profile or a Scenario, from which its stages were compiled.
	Profile  *spec.Profile `json:"profile,omitzero"`
	Scenario *Scenario     `json:"scenario,omitzero"`
	// Pairing is set for one side of a paired round. Its Round counts from 0, which is the trial.
	Pairing *Pairing `json:"pairing,omitzero"`
	// Sampling and Bisection each mark a turn that is no result.
	Sampling  *Sampling  `json:"sampling,omitzero"`
	Bisection *Bisection `json:"bisection,omitzero"`
	// External marks a server that bench did not start, and that therefore has no Limits.
	External bool        `json:"external,omitzero"`
	Limits   spec.Limits `json:"limits,omitzero"`
	Rig      result.Rig  `json:"rig"`
	Started  time.Time   `json:"started"`
	// Place is zero for a turn that is a run by itself.
	Place Place `json:"place,omitzero"`
	// BenchVersion is the release that measured.
	BenchVersion string `json:"bench_version,omitzero"`
	// Fingerprint is taken as the turn is stored, before its request loses its values. Read it with Fingerprinted.
	Fingerprint string `json:"fingerprint,omitzero"`
	// Version is what the target's program says of itself.
	Version string `json:"version,omitzero"`
	// Runtime is how the target was run, and Images what a container ran from.
	Runtime spec.Runtime   `json:"runtime,omitzero"`
	Images  []result.Image `json:"images,omitempty"`
	// Source is what a process was fetched and built from, if anything.
	Source result.Source `json:"source,omitzero"`
	// Definition changes with the spec's build command, process block and templates. Only a target with a commit or a release has one.
	Definition string `json:"definition,omitzero"`
	// Config changes with any target's blocks and templates, but not with its vars.
	Config string `json:"config,omitzero"`
	// VariantOf, Vars and Listed are as in a result.
	VariantOf string            `json:"variant_of,omitzero"`
	Vars      map[string]string `json:"vars,omitempty"`
	Listed    int               `json:"listed,omitzero"`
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

	// Stages lists those that were begun, in order. The first is the main load or the task.
	Stages   []Stage  `json:"stages,omitempty"`
	Evidence Evidence `json:"evidence,omitzero"`
	Samples  []Sample `json:"-"`
}

// ByURL is the runtime of a target that is only a URL. The server of bench load is External too, and has no runtime.
const ByURL spec.Runtime = "url"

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
	Completed   Ending = "completed"    // every stage ran to its end
	Collapsed   Ending = "collapsed"    // stopped early, the target being far behind
	Skipped     Ending = "skipped"      // the target cannot run here
	Unpaired    Ending = "unpaired"     // the other side of a paired round did not start
	StartFailed Ending = "start_failed" // the target never answered
	Crashed     Ending = "crashed"      // the target exited under load
	NoRecovery  Ending = "no_recovery"  // after its load, the target did not serve a light one
	DiskFilled  Ending = "disk_filled"  // the target filled the disk of its own workdir
	WrongReply  Ending = "wrong_reply"  // a scenario could not go on after a reply that was wrong, or never came
	Interrupted Ending = "interrupted"  // the user stopped the run
	LinkLost    Ending = "link_lost"    // a host went silent; the turn is repeated once
	RigFailed   Ending = "rig_failed"   // a fault of the generator, an origin or a host
)

// Fingerprinted returns the fingerprint that was stored with the turn. One that
// has none yet still has the values of its request, so it is taken from those.
func (t Turn) Fingerprinted() string {
	if t.Fingerprint != "" {
		return t.Fingerprint
	}
	c := fingerprint.Conditions{External: t.External && t.Runtime != ByURL, Limits: t.Limits, Rig: t.Rig}
	if t.Scenario != nil {
		c.Scenario, c.Fixtures = &t.Scenario.Definition, t.Scenario.Fixtures
	} else if t.Profile != nil {
		c.Profile = *t.Profile
	}
	return fingerprint.Of(c)
}

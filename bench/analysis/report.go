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
	// Pairs holds the paired measurements, in the order in which they began. The report of bench versus has one, and no results.
	Pairs []Pair `json:"pairs,omitempty"`
	// CPUProfiles holds one for each result that was sampled.
	CPUProfiles []CPUProfile `json:"cpu_profiles,omitempty"`
	// Bisections holds the searches for a commit. The report of bench bisect has one, and nothing else.
	Bisections []Bisection `json:"bisections,omitempty"`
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
	// Definition changes with the spec's build command, process block and templates. Only a target with a commit or a release has one.
	Definition string `json:"definition,omitzero"`
	// VariantOf names the block whose for_each has made the target.
	VariantOf string `json:"variant_of,omitzero"`
	// PlainTarget is set where a gathered report has added to Target what tells its runs apart. It is the name without that.
	PlainTarget string `json:"plain_target,omitzero"`
	// Vars holds the target's vars as text. One that may be a secret is hidden, or is a digest.
	Vars map[string]string `json:"vars,omitempty"`
	// Listed counts from 1 in the order in which its run was given the profiles, the limits and the targets.
	Listed int `json:"listed,omitzero"`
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
	// without figures has none, nor has the target direct or an unlike scenario.
	Rank *int `json:"rank"`
	// Tied names the targets that share this one's rank, since the rounds cannot tell them apart.
	Tied   []string `json:"tied,omitempty"`
	Rounds int      `json:"rounds"`
	// Order says when each of several rounds ran.
	Order []Place `json:"order,omitempty"`
	// Runs is set in a report that gathers several runs. It names those that this result has rounds of, by their Started, oldest first.
	Runs []time.Time `json:"runs,omitempty"`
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

// Place is where a round of a result stands in its run.
type Place struct {
	// Run is when the run began.
	Run time.Time `json:"run"`
	// Round counts from 1, and so does Turn, through all rounds of the run.
	Round int `json:"round"`
	Turn  int `json:"turn"`
}

// Measured reports whether the result has figures.
func (r Result) Measured() bool { return r.Status == OK || r.Status == Degraded }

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

// Route is what a target's application block did to a scenario's method and path. The path itself may hold a secret.
type Route string

// The ways in which a target changes a scenario's request.
const (
	PrefixedRoute Route = "prefixed" // the scenario's path follows a prefix of the target's
	OwnRoute      Route = "own"      // the target has another method or path
)

// Settings is every effective value that a result was measured with.
type Settings struct {
	// Profile is the load's settings. Reports get published, so its request has no header values, and of a body only the size.
	Profile spec.Profile `json:"profile"`
	// Scenario is the suite's own definition, with its request cut down likewise.
	// Profile then has that request too, and not the target's own.
	Scenario *spec.Scenario `json:"scenario,omitzero"`
	// Route says how the target's own method and path differ from the scenario's. It is empty if they do not.
	Route Route `json:"route,omitzero"`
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
	// Sessions is what the connections agreed on beside TLS, such as their streams and windows.
	Sessions []result.Session `json:"sessions,omitempty"`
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

package analysis

import (
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Pair is one target against another, from paired rounds. In each round a fresh instance
// of both met the same machine, so their ratio holds where neither's own rate does.
type Pair struct {
	Base    string `json:"base"`
	Target  string `json:"target"`
	Profile string `json:"profile"`
	Limits  string `json:"limits"`
	// Ranking marks a pair that settles the order of two results. No gate judges it.
	Ranking bool `json:"ranking,omitzero"`
	// ByCost marks such a pair under a constant rate. Its CPU per request in Costs decides, and Description and Reasons speak of that.
	ByCost bool `json:"by_cost,omitzero"`
	// Ratio is that of the throughput at saturation.
	Ratio
	// Description gives that ratio in a sentence, as in "nginx is 4% faster than haproxy, between 2% and 6%".
	Description string `json:"description"`
	// Costs holds CPUPerRequest and PeakMemory, which are taken while both sides get the same rate.
	Costs map[Metric]Ratio `json:"costs,omitempty"`
	// MinEffect is the smallest change, as a share, that counts as one.
	MinEffect float64 `json:"min_effect"`
	// Rounds counts those that the ratio is from, and Seconds is how long the pair was measured.
	Rounds  int     `json:"rounds"`
	Seconds float64 `json:"seconds"`
	// SecondsNeeded is about how long an inconclusive pair would take in all. It is nil where more time is no cure.
	SecondsNeeded *float64 `json:"seconds_needed"`
	// Reasons says why a pair is inconclusive, and what else a reader must know. The codes are below.
	Reasons []Reason `json:"reasons"`
	// Noise is how far, as a share, a rate that is measured once may lie from the usual one on this machine, 19 times in 20.
	Noise *float64 `json:"noise"`
	// Steps shows how the interval narrowed, with an entry for each round.
	Steps      []Step `json:"steps,omitempty"`
	BaseSide   Side   `json:"base_side"`
	TargetSide Side   `json:"target_side"`
	// CPU is set if the sides were sampled after the rounds.
	CPU *CPUDiff `json:"cpu,omitzero"`
	// Fingerprint is that of a result under the same profile and limits.
	Fingerprint string   `json:"fingerprint"`
	Settings    Settings `json:"settings"`
}

// The codes of a pair's reasons.
const (
	Alternated  = "alternated"  // the sides could not run at once, and took turns
	HeldBack    = "held_back"   // the sides were not shown to be at their own limits, so equal rates prove nothing
	OutOfTime   = "out_of_time" // the rounds so far decide nothing
	SideFailed  = "side_failed" // a side has no figures, and its own reasons say why
	SomeErrors  = "some_errors" // a side failed requests, though no more than its budget allows
	Interrupted = "interrupted" // the run was stopped during the pair
)

// Measured reports whether both sides ran fairly.
func (p Pair) Measured() bool { return p.BaseSide.Measured() && p.TargetSide.Measured() }

// Deciding returns the ratio that the pair was measured for: that of throughput or, if ByCost, of CPU per request.
func (p Pair) Deciding() Ratio {
	if !p.ByCost {
		return p.Ratio
	} else if cost, found := p.Costs[CPUPerRequest]; found {
		return cost
	}
	return Ratio{Finding: Inconclusive}
}

// RigBound reports whether the rig may have set both rates, so that their ratio shows nothing.
func (p Pair) RigBound() bool { return p.Finding == Inconclusive && p.Reason(HeldBack) != "" }

// Reason returns the message of the pair's reason with a code, or "".
func (p Pair) Reason(code string) string {
	for _, reason := range p.Reasons {
		if reason.Code == code {
			return reason.Message
		}
	}
	return ""
}

// Interval is a target's figure over the base's, less 1: -0.03 is 3% less.
type Interval struct {
	// Change is nil without a round.
	Change *float64 `json:"change"`
	// Low and High bound the change with 95% confidence, however many rounds were looked at. Under five rounds they are nil.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

// Ratio is an interval, and what it shows.
type Ratio struct {
	Interval
	// Finding is Regressed, Improved, Unchanged or Inconclusive.
	Finding Finding `json:"finding"`
}

// Step is the throughput's interval after a round.
type Step struct {
	// Seconds counts from the start of the pair.
	Seconds float64 `json:"t"`
	// Round is the change in this round alone.
	Round float64 `json:"round"`
	Interval
}

// Side is how one side of a pair ran, over all rounds. The worst round decides its status.
type Side struct {
	Kind    spec.Kind      `json:"kind"`
	Version string         `json:"version,omitzero"`
	Runtime spec.Runtime   `json:"runtime,omitzero"`
	Images  []result.Image `json:"images,omitempty"`
	Source  result.Source  `json:"source,omitzero"`
	// Definition is as in a Result.
	Definition string        `json:"definition,omitzero"`
	Status     Status        `json:"status"`
	Reasons    []Reason      `json:"reasons"`
	Checks     []CheckResult `json:"checks"`
	// Output is the end of what a side that failed printed.
	Output string `json:"output,omitzero"`
}

// Measured reports whether the side ran fairly.
func (s Side) Measured() bool { return s.Status == OK || s.Status == Degraded }

package analysis

import (
	"slices"
	"strings"
)

// Finding is what a comparison says of one metric.
type Finding string

// The findings.
const (
	Improved  Finding = "improved"
	Regressed Finding = "regressed"
	Unchanged Finding = "unchanged" // shown to have moved by less than the minimum effect
	// Inconclusive is a figure that is shown neither to have changed nor to have stayed.
	Inconclusive Finding = "inconclusive"
	TooFew       Finding = "too_few" // too few rounds or nights for any test
	// LowerBound proves nothing, since a figure could in truth be larger than it was measured.
	LowerBound Finding = "lower_bound"
)

// Subject names a result.
type Subject struct {
	Target   string `json:"target"`
	Profile  string `json:"profile,omitzero"`
	Suite    string `json:"suite,omitzero"`
	Scenario string `json:"scenario,omitzero"`
	Limits   string `json:"limits"`
}

// Subject returns the names that set the result apart in its report.
func (r Result) Subject() Subject {
	return Subject{r.Target, r.Profile, r.Suite, r.Scenario, r.Limits}
}

// String names the result in a sentence, as in "mine (c1k, one_cpu)".
func (s Subject) String() string {
	under := slices.DeleteFunc([]string{s.Profile, s.Suite, s.Scenario, s.Limits}, func(name string) bool { return name == "" })
	if len(under) == 0 {
		return s.Target
	}
	return s.Target + " (" + strings.Join(under, ", ") + ")"
}

// Change is one metric of one result, against what it is compared with.
type Change struct {
	Subject
	// Against names the old side's target, where two targets are compared.
	Against string `json:"against,omitzero"`
	Metric  Metric `json:"metric"`
	// Old and New are absent from the change of a Pair, which has an Interval in their place.
	Old      Spread    `json:"old,omitzero"`
	New      Spread    `json:"new,omitzero"`
	Interval *Interval `json:"interval,omitzero"`
	// OldAtLeast and NewAtLeast mark a median that is only a lower bound.
	OldAtLeast bool `json:"old_at_least,omitzero"`
	NewAtLeast bool `json:"new_at_least,omitzero"`
	// OwnPace is set where the new rate is how fast the target answered its connections, so that a fall counts even as a lower bound.
	OwnPace bool `json:"own_pace,omitzero"`
	// History is set where Old holds the medians of earlier runs, and not the rounds of one.
	History bool `json:"history,omitzero"`
	// Controls names the targets by which both sides were scaled to the new run's machine.
	Controls []string `json:"controls,omitempty"`
	// UnlikeMachines is set where the sides ran on different models of CPU, which makes the change inconclusive.
	UnlikeMachines bool `json:"unlike_machines,omitzero"`
	// Paired is set where both sides ran in the same rounds of one run, and are compared round by round.
	Paired bool `json:"paired,omitzero"`
	// Delta is the new median over the old, or if Paired the geometric mean of the rounds' ratios, less 1.
	// For a share, such as ErrorRate, it is the new median less the old.
	Delta float64 `json:"delta"`
	// P is the chance of so large a difference if nothing had changed; nil with TooFew or UnlikeMachines,
	// and for a figure that only one side reached at all.
	P       *float64 `json:"p"`
	Finding Finding  `json:"finding"`
	// RoundsNeeded is about how many rounds a side would settle an inconclusive change. It is 0 where
	// more rounds are no cure, as against a history, or where it would be over 100.
	RoundsNeeded int `json:"rounds_needed,omitzero"`
	// Description gives the change in a sentence, without its finding.
	Description string `json:"description"`
}

// String returns the Description.
func (c Change) String() string { return c.Description }

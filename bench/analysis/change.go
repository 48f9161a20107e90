package analysis

import (
	"fmt"
	"math"
)

// DefaultMinEffect is the share by which a figure must move to count as changed.
const DefaultMinEffect = 0.05

// MostRoundsAdvised is the largest RoundsNeeded that a change gives.
const MostRoundsAdvised = 100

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
	return withNote(s.Target, joinSet(s.Profile, s.Suite, s.Scenario, s.Limits))
}

// Change is one metric of one result, against what it is compared with.
type Change struct {
	Subject
	// Against names the old side's target, where two targets are compared.
	Against string `json:"against,omitzero"`
	Metric  Metric `json:"metric"`
	Old     Spread `json:"old"`
	New     Spread `json:"new"`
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
	// Delta is the new median over the old, less 1. For ErrorRate it is the new median less the old.
	Delta float64 `json:"delta"`
	// P is the chance of so large a difference if nothing had changed; nil with TooFew or UnlikeMachines.
	P       *float64 `json:"p"`
	Finding Finding  `json:"finding"`
	// RoundsNeeded is about how many rounds a side would settle an inconclusive change. It is 0 where
	// more rounds are no cure, as against a history, or where it would be over MostRoundsAdvised.
	RoundsNeeded int `json:"rounds_needed,omitzero"`
}

// String gives the change in a sentence, without its finding.
func (c Change) String() string {
	where := ""
	if c.History {
		where = " over " + count(len(c.Old.Rounds), "earlier run")
	}
	text := fmt.Sprintf("%s: %s %s from %s%s to %s", c.Subject, c.Metric.Title(), c.movement(),
		c.Metric.bounded(c.Old.Median, c.OldAtLeast), where, c.Metric.bounded(c.New.Median, c.NewAtLeast))
	if len(c.Controls) > 0 {
		text += ", scaled by " + list(c.Controls)
	}
	if c.P == nil {
		return text
	}
	return withNote(text, fmt.Sprintf("p = %.2g", *c.P))
}

// movement says how far the figure moved, as far as lower bounds let that be known.
func (c Change) movement() string {
	verb, size := "rose ", percent(math.Abs(c.Delta))
	if c.Delta < 0 {
		verb = "fell "
	}
	switch {
	case c.Delta == 0 || c.smallerIsBound():
		return "went"
	case c.OldAtLeast && c.NewAtLeast && c.OwnPace: // what was delivered fell by just this much
	case c.OldAtLeast || c.NewAtLeast:
		size = "at least " + size
	case c.Metric == ErrorRate:
		size = hundredths(math.Abs(c.Delta)) + " points"
	}
	return verb + size + ","
}

func (c Change) smallerIsBound() bool {
	return c.Delta < 0 && c.NewAtLeast && !c.OwnPace || c.Delta > 0 && c.OldAtLeast
}

// loss is how much worse the new figure is, in the terms of Delta. A gain is negative.
func (c Change) loss() float64 {
	if c.Metric.HigherIsBetter() {
		return -c.Delta
	}
	return c.Delta
}

// margin is the minimum effect in the terms of Delta.
func (c Change) margin(minEffect float64) float64 {
	if c.Metric == ErrorRate {
		return max(minEffect*c.Old.Median, errorRateFloor)
	}
	return minEffect
}

// setDelta returns false for a rise from zero, of which no share can be taken.
func (c *Change) setDelta() bool {
	switch {
	case c.Metric == ErrorRate:
		c.Delta = tidy(c.New.Median - c.Old.Median)
	case c.Old.Median > 0:
		c.Delta = tidy(c.New.Median/c.Old.Median - 1)
	case c.New.Median > 0:
		return false
	}
	return true
}

// test returns the chance of a difference as large as the one measured, if the true Delta were delta.
// It is nil with too few rounds or earlier runs.
func (c Change) test(delta float64) *float64 {
	expected := collect(c.Old.Rounds, func(old float64) float64 {
		if c.Metric == ErrorRate {
			return old + delta
		}
		return old * (1 + delta)
	})
	switch {
	case !c.History:
		return rankTest(expected, c.New.Rounds)
	case c.Metric == ErrorRate:
		// A history of zeros shows no deviation. With this one, five runs can show a rise past the floor.
		return predictionTest(expected, c.New.Median, errorRateFloor/5)
	}
	return driftTest(expected, c.New.Median)
}

// conclude draws the finding from Delta and from p, which is significant up to level.
func (c *Change) conclude(p *float64, level, minEffect float64) {
	margin := c.margin(minEffect)
	moved := math.Abs(c.Delta) > margin
	switch c.P = p; {
	case p == nil:
		c.Finding = TooFew
	case c.smallerIsBound() || !moved && (c.OldAtLeast || c.NewAtLeast):
		c.Finding = LowerBound
	case moved && *p <= level && c.loss() > 0:
		c.Finding = Regressed
	case moved && *p <= level:
		c.Finding = Improved
	case !moved && c.staysWithin(margin):
		c.Finding = Unchanged
	default:
		c.Finding, c.RoundsNeeded = Inconclusive, c.roundsNeeded(margin)
	}
}

// staysWithin takes two one-sided tests, which must rule out a move by the margin in
// either direction. Delta lies within the margin, so each is half of the two-sided test.
func (c Change) staysWithin(margin float64) bool {
	if c.Old.Min == c.New.Max && c.Old.Max == c.New.Min {
		return true // every value is the same
	}
	return *c.test(-margin)/2 <= alpha && *c.test(margin)/2 <= alpha
}

// roundsNeeded takes the medians and the scatter to stay as they were measured.
func (c Change) roundsNeeded(margin float64) int {
	if c.History {
		return 0
	}
	gap, chance := math.Abs(c.Delta), alpha/2
	if gap <= margin {
		gap, chance = margin-gap, alpha
	}
	if c.Metric != ErrorRate {
		gap *= c.Old.Median
	}
	if gap == 0 {
		return 0
	}
	rounds := max(roundsToResolve(c.Old.Rounds, c.New.Rounds, gap, chance), float64(min(len(c.Old.Rounds), len(c.New.Rounds))+1))
	if rounds > MostRoundsAdvised {
		return 0
	}
	return int(rounds)
}

// checkShare refuses a percentage, which as a share would let everything pass.
func checkShare(name string, share float64) error {
	if share >= 0 && share <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %g, and must be a share from 0 to 1, such as 0.05 for 5%%", name, share)
}

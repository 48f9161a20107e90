package judge

import (
	"fmt"
	"math"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// DefaultMinEffect is the share by which a figure must move to count as changed.
const DefaultMinEffect = 0.05

// MostRoundsAdvised is the largest RoundsNeeded that a change gives.
const MostRoundsAdvised = 100

// DescribeChange gives the change in a sentence, without its finding.
func DescribeChange(c analysis.Change) string {
	where := ""
	if c.History {
		where = " over " + count(len(c.Old.Rounds), "earlier run")
	}
	text := fmt.Sprintf("%s: %s %s from %s%s to %s", c.Subject, Title(c.Metric), movement(c),
		bounded(c.Metric, c.Old.Median, c.OldAtLeast), where, bounded(c.Metric, c.New.Median, c.NewAtLeast))
	if len(c.Controls) > 0 {
		text += ", scaled by " + list(c.Controls)
	}
	if c.P == nil {
		return text
	}
	return withNote(text, fmt.Sprintf("p = %.2g", *c.P))
}

// movement says how far the figure moved, as far as lower bounds let that be known.
func movement(c analysis.Change) string {
	verb, size := "rose ", percent(math.Abs(c.Delta))
	if c.Delta < 0 {
		verb = "fell "
	}
	switch {
	case c.Delta == 0 || smallerIsBound(c):
		return "went"
	case c.OldAtLeast && c.NewAtLeast && c.OwnPace: // what was delivered fell by just this much
	case c.OldAtLeast || c.NewAtLeast:
		size = "at least " + size
	case c.Metric == analysis.ErrorRate:
		size = hundredths(math.Abs(c.Delta)) + " points"
	}
	return verb + size + ","
}

func smallerIsBound(c analysis.Change) bool {
	return c.Delta < 0 && c.NewAtLeast && !c.OwnPace || c.Delta > 0 && c.OldAtLeast
}

// lossOf is how much worse the new figure is, in the terms of Delta. A gain is negative.
func lossOf(c analysis.Change) float64 {
	if HigherIsBetter(c.Metric) {
		return -c.Delta
	}
	return c.Delta
}

// marginOf is the minimum effect in the terms of Delta.
func marginOf(c analysis.Change, minEffect float64) float64 {
	if c.Metric == analysis.ErrorRate {
		return max(minEffect*c.Old.Median, errorRateFloor)
	}
	return minEffect
}

// setDelta returns false for a rise from zero, of which no share can be taken.
func setDelta(c *analysis.Change) bool {
	switch {
	case c.Metric == analysis.ErrorRate:
		c.Delta = tidy(c.New.Median - c.Old.Median)
	case c.Old.Median > 0:
		c.Delta = tidy(c.New.Median/c.Old.Median - 1)
	case c.New.Median > 0:
		return false
	}
	return true
}

// testDelta returns the chance of a difference as large as the one measured, if the true Delta were delta.
// It is nil with too few rounds or earlier runs.
func testDelta(c analysis.Change, delta float64) *float64 {
	expected := collect(c.Old.Rounds, func(old float64) float64 {
		if c.Metric == analysis.ErrorRate {
			return old + delta
		}
		return old * (1 + delta)
	})
	switch {
	case !c.History:
		return rankTest(expected, c.New.Rounds)
	case c.Metric == analysis.ErrorRate:
		// A history of zeros shows no deviation. With this one, five runs can show a rise past the floor.
		return predictionTest(expected, c.New.Median, errorRateFloor/5)
	}
	return driftTest(expected, c.New.Median)
}

// conclude draws the finding from Delta and from p, which is significant up to level.
func conclude(c *analysis.Change, p *float64, level, minEffect float64) {
	margin := marginOf(*c, minEffect)
	moved := math.Abs(c.Delta) > margin
	switch c.P = p; {
	case p == nil:
		c.Finding = analysis.TooFew
	case smallerIsBound(*c) || !moved && (c.OldAtLeast || c.NewAtLeast):
		c.Finding = analysis.LowerBound
	case moved && *p <= level && lossOf(*c) > 0:
		c.Finding = analysis.Regressed
	case moved && *p <= level:
		c.Finding = analysis.Improved
	case !moved && staysWithin(*c, margin):
		c.Finding = analysis.Unchanged
	default:
		c.Finding, c.RoundsNeeded = analysis.Inconclusive, roundsNeeded(*c, margin)
	}
}

// staysWithin takes two one-sided tests, which must rule out a move by the margin in
// either direction. Delta lies within the margin, so each is half of the two-sided test.
func staysWithin(c analysis.Change, margin float64) bool {
	if c.Old.Min == c.New.Max && c.Old.Max == c.New.Min {
		return true // every value is the same
	}
	return *testDelta(c, -margin)/2 <= alpha && *testDelta(c, margin)/2 <= alpha
}

// roundsNeeded takes the medians and the scatter to stay as they were measured.
func roundsNeeded(c analysis.Change, margin float64) int {
	if c.History {
		return 0
	}
	gap, chance := math.Abs(c.Delta), alpha/2
	if gap <= margin {
		gap, chance = margin-gap, alpha
	}
	if c.Metric != analysis.ErrorRate {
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

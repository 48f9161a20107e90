package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// DefaultMinEffect is the share by which a figure must move to count as changed.
const DefaultMinEffect = 0.05

// MostRoundsAdvised is the largest RoundsNeeded that a change gives.
const MostRoundsAdvised = 100

func figureOf(c analysis.Change) *figure.Figure { return figure.Named(c.Metric) }

// described returns the change with its sentence.
func described(c analysis.Change) analysis.Change {
	c.Description = describe(c)
	return c
}

// describe gives the change in a sentence, without its finding.
func describe(c analysis.Change) string {
	if c.Interval != nil {
		return describePaired(c)
	}
	f, where := figureOf(c), ""
	if c.History {
		where = " over " + phrase.Count(len(c.Old.Rounds), "earlier run")
	}
	text := fmt.Sprintf("%s: %s %s from %s%s to %s", c.Subject, f.Title, movement(c),
		f.Unit.Format(c.Old.Median, c.OldAtLeast), where, f.Unit.Format(c.New.Median, c.NewAtLeast))
	if len(c.Controls) > 0 {
		text += ", scaled by " + phrase.List(c.Controls)
	}
	if c.Paired {
		text += ", round by round"
	}
	if c.P == nil {
		return text
	}
	return phrase.WithNote(text, fmt.Sprintf("p = %.2g", *c.P))
}

// movement says how far the figure moved, as far as lower bounds let that be known.
func movement(c analysis.Change) string {
	verb, size := "rose ", phrase.Percent(math.Abs(c.Delta))
	if c.Delta < 0 {
		verb = "fell "
	}
	switch {
	case c.Delta == 0 || smallerIsBound(c):
		return "went"
	case figureOf(c).InPoints() && (c.OldAtLeast || c.NewAtLeast):
		size = "at least " + figureOf(c).Difference(math.Abs(c.Delta))
	case c.Delta == -1 && !figureOf(c).InPoints(), c.OldAtLeast && c.NewAtLeast && c.OwnPace: // what was delivered fell by just this much
	case c.OldAtLeast || c.NewAtLeast:
		size = "at least " + size
	case figureOf(c).InPoints():
		size = figureOf(c).Difference(math.Abs(c.Delta))
	}
	return verb + size + ","
}

// changeOf sets two results' rounds side by side, and says which of them have the figure.
func changeOf(old, now analysis.Result, f *figure.Figure) (c analysis.Change, had, has bool) {
	c = analysis.Change{Subject: now.Subject(), Metric: f.Name, OldAtLeast: comparesAsBound(old, f), NewAtLeast: comparesAsBound(now, f), OwnPace: f.OwnPace(now)}
	c.Old, had = f.Spread(old)
	c.New, has = f.Spread(now)
	// A ratio needs figures above 0.
	c.Paired = had && has && SameRounds(old, now) && len(c.Old.Rounds) == len(old.Order) && len(c.New.Rounds) == len(now.Order) && !f.InPoints() && min(c.Old.Min, c.New.Min) > 0
	return c, had, has
}

// SameRounds reports whether two targets were measured in the same several rounds, so that each round of one has its like in the other.
func SameRounds(a, b analysis.Result) bool {
	sameRound := func(x, y analysis.Place) bool { return x.Run.Equal(y.Run) && x.Round == y.Round }
	return a.Target != b.Target && a.Rounds > 1 && len(a.Order) == a.Rounds && len(b.Order) == b.Rounds && slices.EqualFunc(a.Order, b.Order, sameRound)
}

// comparesAsBound is AtLeast for two runs of one workload. Its own pace is all that a closed loop asks about.
func comparesAsBound(r analysis.Result, f *figure.Figure) bool {
	return f.AtLeast(r) && (!f.OwnPace(r) || !r.Settings.ClosedLoop)
}

func smallerIsBound(c analysis.Change) bool {
	return c.Delta < 0 && c.NewAtLeast && !c.OwnPace || c.Delta > 0 && c.OldAtLeast
}

// lossOf is how much worse the new figure is, in the terms of Delta. A gain is negative.
func lossOf(c analysis.Change) float64 {
	return -float64(figureOf(c).Better) * c.Delta
}

// marginOf is the minimum effect in the terms of Delta.
func marginOf(c analysis.Change, minEffect float64) float64 {
	if figureOf(c).InPoints() {
		return max(minEffect*c.Old.Median, figureOf(c).Floor)
	}
	return minEffect
}

// setDelta returns false for a rise from zero, of which no share can be taken.
func setDelta(c *analysis.Change) bool {
	switch {
	case figureOf(*c).InPoints():
		c.Delta = stats.Tidy(c.New.Median - c.Old.Median)
	case c.Paired:
		shift, _ := stats.PairedTest(c.Old.Rounds, c.New.Rounds)
		c.Delta = stats.Tidy(math.Expm1(shift))
	case c.Old.Median > 0:
		c.Delta = stats.Tidy(c.New.Median/c.Old.Median - 1)
	case c.New.Median > 0:
		return false
	}
	return true
}

// testDelta returns the chance of a difference as large as the one measured, if the true Delta were delta.
// It is nil with too few rounds or earlier runs.
func testDelta(c analysis.Change, delta float64) *float64 {
	expected := seq.Map(c.Old.Rounds, func(old float64) float64 {
		if figureOf(c).InPoints() {
			return old + delta
		}
		return old * (1 + delta)
	})
	switch {
	case c.Paired:
		_, p := stats.PairedTest(expected, c.New.Rounds)
		return p
	case !c.History:
		return stats.RankTest(expected, c.New.Rounds)
	case figureOf(c).InPoints():
		// A history of zeros shows no deviation. With this one, five runs can show a rise past the floor.
		return stats.PredictionTest(expected, c.New.Median, figureOf(c).Floor/5)
	}
	return stats.DriftTest(expected, c.New.Median)
}

// conclude draws the finding from Delta and from p, which is significant up to level.
func conclude(c *analysis.Change, p *float64, level, minEffect float64) {
	margin := marginOf(*c, minEffect)
	moved := math.Abs(c.Delta) > margin
	c.P = p
	switch {
	case figureOf(*c).AbsentIsZero && c.Old.Min > 0 && c.New.Max == 0: // no matter of degree, so it takes no test
		c.Finding = analysis.Regressed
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
	return *testDelta(c, -margin)/2 <= stats.Alpha && *testDelta(c, margin)/2 <= stats.Alpha
}

// roundsNeeded takes the medians and the scatter to stay as they were measured.
func roundsNeeded(c analysis.Change, margin float64) int {
	if c.History {
		return 0
	}
	gap, chance := math.Abs(c.Delta), stats.Alpha/2
	if gap <= margin {
		gap, chance = margin-gap, stats.Alpha
	}
	if !figureOf(c).InPoints() {
		gap *= c.Old.Median
	}
	if gap == 0 {
		return 0
	}
	old, now := c.Old.Rounds, c.New.Rounds
	if c.Paired { // only the scatter of the ratios counts
		old, now = nil, floats.DivTo(make([]float64, len(now)), now, old)
		floats.Scale(c.Old.Median, now)
	}
	rounds := max(stats.RoundsToResolve(old, now, gap, chance), float64(min(len(c.Old.Rounds), len(c.New.Rounds))+1))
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

// outcomeOf says why a result has no figures, or doubtful ones, as in "failed (it crashed)".
func outcomeOf(r analysis.Result) string {
	verb := "is " + string(r.Status)
	if r.Status == analysis.Failed {
		verb = "failed"
	}
	return phrase.WithNote(verb, strings.Join(seq.Map(r.Reasons, func(reason analysis.Reason) string { return reason.Message }), "; "))
}

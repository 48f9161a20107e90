package bisect

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// leastGap is the share of the ends' loss by which that of the suspects must differ, for other commits to be asked about.
const leastGap = 0.1

// rest is what the commits before and after the suspects do to the speed.
//
// That the suspects' loss differs from the ends' does not show it. The two were measured at different times, and what a
// change costs depends on what else the machine does. So each side gets a pair of its own.
type rest struct {
	// gap is the loss of the ends less that of the suspects, or zero if they agree.
	gap float64
	// least is the smallest part of the gap that counts.
	least float64
	sides []judged
}

func (s *solver) measureRest(ends, suspects judged, minLoss float64) rest {
	gap := ends.mean - suspects.mean
	if !suspects.differsFrom(ends.estimate) || math.Abs(gap) < max(leastGap*ends.mean, minLoss) {
		return rest{}
	}
	r := rest{gap: gap, least: max(precision*math.Abs(gap), minLoss)}
	for _, side := range [][2]string{{ends.Base, suspects.Base}, {suspects.Commit, ends.Commit}} {
		if side[0] != side[1] {
			r.sides = append(r.sides, s.weigh(side[0], side[1], fills(r.gap, r.least)))
		}
	}
	return r
}

// open returns the sides that need more rounds.
func (r rest) open() []judged {
	return seq.Filter(r.sides, func(j judged) bool { return j.verdict == analysis.StepOpen })
}

// isSettled reports whether both sides have an answer.
func (r rest) isSettled() bool {
	return !slices.ContainsFunc(r.sides, func(j judged) bool {
		return j.verdict != analysis.StepGood && j.verdict != analysis.StepBetween
	})
}

// causes returns the sides that are shown to account for the gap. Around a branch, one side may only make up for the other.
func (r rest) causes() []judged {
	sum := 0.0
	for _, side := range r.sides {
		sum += side.mean
	}
	if len(r.open()) > 0 || sum*math.Copysign(1, r.gap) < r.least {
		return nil
	}
	return seq.Filter(r.sides, func(j judged) bool { return j.verdict == analysis.StepBetween })
}

func (r rest) isLoss() bool { return r.gap > 0 && len(r.causes()) > 0 }
func (r rest) isGain() bool { return r.gap < 0 && len(r.causes()) > 0 }

package cpu

import (
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const fewRounds = "few_rounds"

// WasSearched reports whether a diff had the rounds in which to find a change, so that an empty list of moves means something.
func WasSearched(d *analysis.CPUDiff) bool {
	return d != nil && d.Base.Total != nil && d.Target.Total != nil && !slices.ContainsFunc(d.Reasons, func(r analysis.Reason) bool { return r.Code == fewRounds })
}

// Rounds gathers the sampled turns of one pair. The zero value is ready.
type Rounds struct {
	// sides holds the base's turn and the target's, by round.
	sides map[int][2]Samples
	names [2]string
	// diff is kept, since a report is made many times.
	diff *analysis.CPUDiff
}

// Add takes a turn that has Sampling and Pairing. One that repeats a round takes its place.
func (r *Rounds) Add(turn store.Turn) {
	if r.sides == nil {
		r.sides = map[int][2]Samples{}
	}
	round, side := r.sides[turn.Round], 1
	if turn.Pairing.IsBase {
		side = 0
	}
	round[side] = Read(turn)
	r.sides[turn.Round], r.names, r.diff = round, [2]string{turn.Pairing.Base, turn.Pairing.Target}, nil
}

// Diff compares the rounds in which both sides were sampled. It is nil without a turn.
func (r *Rounds) Diff() *analysis.CPUDiff {
	if r.sides == nil || r.diff != nil {
		return r.diff
	}
	all := seq.Map(slices.Sorted(maps.Keys(r.sides)), func(number int) [2]Samples { return r.sides[number] })
	whole := seq.Filter(all, func(round [2]Samples) bool { return round[0].stacks != nil && round[1].stacks != nil })
	side := func(i int) []Samples { return seq.Map(whole, func(round [2]Samples) Samples { return round[i] }) }
	costs := newLedger(samplesOf(whole), len(whole))
	renames := renamesIn(costs)
	r.diff = &analysis.CPUDiff{
		Base: useOf(side(0)...), Target: useOf(side(1)...), Moved: movesIn(costs.undo(renames)), Flame: flameOf(meanOf(side(0)), meanOf(side(1))), Reasons: r.reasonsIn(all),
	}
	r.diff.Reasons = append(r.diff.Reasons, slices.Concat(tooFew(r.diff.Target), reasonFor(renames))...)
	if len(whole) > 0 && len(whole) < leastRounds {
		r.diff.Reasons = append(r.diff.Reasons, analysis.Reason{Code: fewRounds, Message: "too few rounds were sampled to tell a function's change from noise, so no function is named"})
	}
	return r.diff
}

// reasonsIn gives each code once for each side, and names the side unless both have the same reason.
func (r *Rounds) reasonsIn(rounds [][2]Samples) []analysis.Reason {
	var sides [2][]analysis.Reason
	for i := range sides {
		all := slices.Concat(seq.Map(rounds, func(round [2]Samples) []analysis.Reason { return round[i].reasons })...)
		sides[i] = seq.Map(seq.GroupBy(all, func(r analysis.Reason) string { return r.Code }), func(same []analysis.Reason) analysis.Reason { return same[0] })
	}
	reasons := []analysis.Reason{}
	for i, own := range sides {
		for _, reason := range own {
			switch {
			case !slices.Contains(sides[1-i], reason):
				reasons = append(reasons, analysis.Reason{Code: reason.Code, Message: "for " + r.names[i] + ", " + reason.Message})
			case i == 0:
				reasons = append(reasons, reason)
			}
		}
	}
	return reasons
}

// meanOf returns the stacks of all rounds, each with its part of the mean cost.
func meanOf(rounds []Samples) (stacks []stack) {
	for _, round := range rounds {
		for _, s := range round.stacks {
			s.cost /= float64(len(rounds))
			stacks = append(stacks, s)
		}
	}
	return stacks
}

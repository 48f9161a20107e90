package cpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// rename says that the own code of one function of the base takes as long in the target, under the name of another.
// Where the compiler began or ceased to inline it, one of the two is its caller.
type rename struct{ from, to function }

// place is where a function's own code runs: in which file, and under which function that both sides have.
type place struct {
	file   string
	caller function
}

// renamesIn leaves out a function that has several matches, since any choice might blame the wrong one.
func renamesIn(l ledger) []rename {
	if l.rounds < leastRounds {
		return nil
	}
	var fallen, risen []function
	for s, c := range l.of {
		switch {
		case !s.self || s.Value().Layer == analysis.InKernel || !c.isClear():
		case c.change() < 0:
			fallen = append(fallen, s.function)
		default:
			risen = append(risen, s.function)
		}
	}
	places := l.placesOf(slices.Concat(fallen, risen))
	var matches []rename
	counts := map[function]int{}
	for _, from := range fallen {
		for _, to := range risen {
			isGone, isNew := !l.isOnBothSides(from), !l.isOnBothSides(to)
			isRelated := isGone && isNew && places[from] == places[to] || isGone && places[from].caller == to || isNew && places[to].caller == from
			if isRelated && places[from].file == places[to].file && !l.of[subject{from, true}].plus(l.of[subject{to, true}]).isClear() {
				matches = append(matches, rename{from, to})
				counts[from]++
				counts[to]++
			}
		}
	}
	matches = seq.Filter(matches, func(r rename) bool { return counts[r.from] == 1 && counts[r.to] == 1 })
	slices.SortFunc(matches, func(a, b rename) int { return byName(a.from.Value(), b.from.Value()) })
	return matches
}

// placesOf gives each function the place of its most costly stack.
func (l ledger) placesOf(functions []function) map[function]place {
	places, largest := map[function]place{}, map[function]float64{}
	for _, f := range functions {
		largest[f] = 0
	}
	for _, s := range l.samples {
		if most, wanted := largest[s.leaf()]; !wanted || s.cost <= most {
			continue
		}
		at := place{file: s.file}
		for _, f := range s.frames[:len(s.frames)-1] {
			if l.isOnBothSides(f) {
				at.caller = f
			}
		}
		places[s.leaf()], largest[s.leaf()] = at, s.cost
	}
	return places
}

func (c *costs) plus(other *costs) *costs {
	sum := &costs{c.base + other.base, c.target + other.target, c.sampling + other.sampling, slices.Clone(c.byRound)}
	for i, change := range other.byRound {
		sum.byRound[i] += change
	}
	return sum
}

// undo returns the ledger in which renamed code has one name on both sides.
func (l ledger) undo(renames []rename) ledger {
	if len(renames) == 0 {
		return l
	}
	names := map[function]function{}
	for _, r := range renames {
		if l.isOnBothSides(r.from) {
			names[r.to] = r.from
		} else {
			names[r.from] = r.to
		}
	}
	return newLedger(seq.Map(l.samples, func(s sample) sample {
		s.frames = slices.Compact(seq.Map(s.frames, func(f function) function { return cmp.Or(names[f], f) }))
		return s
	}), l.rounds)
}

// reasonFor says what was taken for a rename, since equal times do not prove one.
func reasonFor(renames []rename) []analysis.Reason {
	const named = 3
	if len(renames) == 0 {
		return nil
	}
	pairs := seq.Map(seq.First(renames, named), func(r rename) string { return r.from.Value().Name + " to " + r.to.Value().Name })
	if more := len(renames) - named; more > 0 {
		pairs = append(pairs, fmt.Sprint(more, " more"))
	}
	return []analysis.Reason{{Code: "renamed", Message: "the same amount of time moved from " + phrase.List(pairs) + ". That looks like a new name or a change in inlining, so it is not listed as a change"}}
}

package cpu

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

const (
	mostMoves   = 10
	leastRounds = 3
	// clearly is how many standard errors a change must reach, as one among thousands of functions.
	clearly = 4
	// luck is the share by which the cost of the same code differs between instances, in the mean of the rounds.
	luck = 0.03
	// newWork is the share of a change that must be new work, and not the same work under another caller.
	newWork = 0.8
	// A function that takes more than trunk of the time on both sides, with its callees, would say nothing of where to look.
	trunk = 0.5
)

// sample is a stack of one side in one round. Its cost is its part of the mean over the rounds.
type sample struct {
	stack
	round    int
	isTarget bool
}

// change is what a sample adds to the difference between the sides.
func (s sample) change() float64 {
	if s.isTarget {
		return s.cost
	}
	return -s.cost
}

// subject is a function with all that it calls, or only its own code.
type subject struct {
	function
	self bool
}

// everything stands for the sum of all samples.
var everything subject

func (s subject) covers(st stack) bool {
	return st.leaf() == s.function || !s.self && slices.Contains(st.frames, s.function)
}

// costs is what a subject takes on each side.
type costs struct {
	base, target float64
	// sampling is the variance of their difference that comes from counting samples.
	sampling float64
	byRound  []float64
}

func (c *costs) change() float64 { return c.target - c.base }

// noise is the standard error that the change has even on a quiet machine.
func (c *costs) noise() float64 { return math.Hypot(math.Sqrt(c.sampling), luck*(c.base+c.target)/2) }

// score is highest for the function in which a change is least diluted: above its callers, which have other work, and above its callees, which have only a part.
func (c *costs) score() float64 { return math.Abs(c.change()) / c.noise() }

func (c *costs) isClear() bool {
	seen := stat.StdDev(c.byRound, nil) * math.Sqrt(float64(len(c.byRound)))
	return math.Abs(c.change()) >= clearly*max(c.noise(), seen)
}

// ledger holds the samples that no move has claimed yet, and what each subject takes of them.
type ledger struct {
	samples []sample
	rounds  int
	of      map[subject]*costs
}

func newLedger(samples []sample, rounds int) ledger {
	l := ledger{samples, rounds, map[subject]*costs{}}
	for _, s := range samples {
		l.add(everything, s)
		l.add(subject{s.leaf(), true}, s)
		for f := range s.distinct {
			l.add(subject{f, false}, s)
		}
	}
	return l
}

func (l ledger) add(to subject, s sample) {
	c := l.of[to]
	if c == nil {
		c = &costs{byRound: make([]float64, l.rounds)}
		l.of[to] = c
	}
	if s.isTarget {
		c.target += s.cost
	} else {
		c.base += s.cost
	}
	c.sampling += s.cost * s.cost / float64(s.samples)
	c.byRound[s.round] += s.change()
}

// samplesOf gives every round the same weight, so that a machine whose speed changed between them adds no noise.
func samplesOf(rounds [][2]Samples) (samples []sample) {
	totals := seq.Map(rounds, func(round [2]Samples) (total float64) {
		for _, s := range slices.Concat(round[0].stacks, round[1].stacks) {
			total += s.cost
		}
		return total
	})
	for i, round := range rounds {
		for side := range round {
			for _, s := range round[side].stacks {
				s.cost *= stat.Mean(totals, nil) / totals[i] / float64(len(rounds))
				samples = append(samples, sample{s, i, side == 1})
			}
		}
	}
	return samples
}

// movesIn takes the clearest change, sets its samples aside, and looks again. So neither the callers nor the callees of a function that moved are listed with it.
func movesIn(whole ledger) []analysis.Move {
	moves := []analysis.Move{}
	for l := whole; l.rounds >= leastRounds && len(moves) < mostMoves; {
		best, found := l.clearest()
		if !found {
			break
		}
		move, claimed := l.describe(best, whole)
		moves = append(moves, move)
		l = newLedger(slices.DeleteFunc(slices.Clone(l.samples), func(s sample) bool { return claimed.covers(s.stack) }), l.rounds)
	}
	slices.SortStableFunc(moves, func(a, b analysis.Move) int { return cmp.Compare(math.Abs(b.Change()), math.Abs(a.Change())) })
	return moves
}

func (l ledger) clearest() (subject, bool) {
	candidates := slices.DeleteFunc(slices.Collect(maps.Keys(l.of)), func(s subject) bool {
		c := l.of[s]
		return !c.isClear() || !s.self && c.base > trunk*l.of[everything].base && c.target > trunk*l.of[everything].target || s == everything
	})
	slices.SortFunc(candidates, func(a, b subject) int {
		order := cmp.Or(cmp.Compare(l.of[b].score(), l.of[a].score()), byName(a.Value(), b.Value()))
		if order == 0 && a.self {
			return 1
		} else if order == 0 {
			return -1
		}
		return order
	})
	for _, s := range candidates {
		if s.self || l.isReal(s.function) {
			return s, true
		}
	}
	return subject{}, false
}

// isReal tells a change in work from a wrapper or a new name, under which the functions that both sides have do what they did before.
func (l ledger) isReal(f function) bool {
	through := map[subject]float64{}
	for _, s := range l.samples {
		at := slices.Index(s.frames, f)
		if at < 0 {
			continue
		}
		next := subject{s.leaf(), true}
		if i := slices.IndexFunc(s.frames[at+1:], l.isOnBothSides); i >= 0 {
			next = subject{s.frames[at+1+i], false}
		}
		through[next] += s.change()
	}
	change := l.of[subject{f, false}].change()
	sign, shown := math.Copysign(1, change), 0.0
	for next, part := range through {
		shown += min(sign*part, max(sign*l.of[next].change()+2*l.of[next].noise(), 0))
	}
	return shown >= newWork*math.Abs(change)
}

func (l ledger) isOnBothSides(f function) bool {
	c := l.of[subject{f, false}]
	return c.base > 0 && c.target > 0
}

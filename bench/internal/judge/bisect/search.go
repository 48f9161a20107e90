// Package bisect finds the commit that made a target slower: which pair of commits is due, and what the pairs so far show.
// The same code decides during a search and judges a stored one, so a search can be resumed from its turns.
// It imports the data types, cpu, paired and judge's helpers.
package bisect

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Search gathers the turns of one bisection, and keeps none of their raw data. The zero value is ready.
type Search struct {
	// start is the first turn, and halt the last if that says why the search did not go on.
	start, halt store.Turn
	history     history
	pairs       []*pair
}

// pair is a tally, and what it showed when it was last asked.
type pair struct {
	paired.Tally
	store.Pair
	shown *analysis.Pair
}

func (p *pair) show() analysis.Pair {
	if p.shown == nil {
		p.shown = new(p.Tally.Pair())
	}
	return *p.shown
}

// Add takes a turn with a Bisection, or of a pair with a Step.
func (s *Search) Add(turn store.Turn) {
	s.halt = store.Turn{}
	if turn.Bisection == nil {
		if n := len(s.pairs); n == 0 || !s.pairs[n-1].Began.Equal(turn.Pairing.Began) {
			s.pairs = append(s.pairs, &pair{Pair: turn.Pairing.Pair})
		}
		last := s.pairs[len(s.pairs)-1]
		last.Add(turn)
		last.shown = nil
		return
	}
	if s.start.Bisection == nil {
		s.start, s.history = turn, newHistory(turn.Bisection.Commits)
	}
	if turn.Ending != "" {
		s.halt = turn
	}
}

// Question returns what is searched. It is zero if the turn that says so is missing.
func (s *Search) Question() store.Bisection {
	if s.start.Bisection == nil {
		return store.Bisection{}
	}
	return *s.start.Bisection
}

// Due is what a search needs next.
type Due struct {
	store.Step
	// Sample asks for the CPU profiles of both commits, and not for rounds.
	Sample bool
	// Done counts the steps so far, and Left is a guess at the others, with this one.
	Done, Left int
}

// Next returns what is due, unless the search has ended.
func (s *Search) Next() (Due, bool) {
	c, steps := s.solve()
	switch c.outcome {
	case analysis.Unfinished:
		return Due{Step: c.step.Step, Done: len(steps) - 1, Left: c.stepsLeft}, true
	case analysis.Found, analysis.Hidden, analysis.Gradual:
		open := c.rest.open()
		if s.Question().CPUProfile && !s.isSampled(c.step.Step) {
			return Due{Step: c.step.Step, Sample: true, Done: len(steps) - 1, Left: 1 + len(open)}, true
		}
		if len(open) > 0 {
			return Due{Step: open[0].Step, Done: len(steps) + len(c.rest.sides) - len(open), Left: len(open)}, true
		}
	}
	return Due{}, false
}

func (s *Search) solve() (conclusion, []judged) {
	q := s.Question()
	if len(q.Commits) == 0 {
		return conclusion{outcome: analysis.Unmeasurable}, nil
	}
	solver := solver{history: s.history, search: q.Began.UnixNano(), evidence: s.evidenceOf}
	c := solver.solve(q.Good, q.Bad, q.MinEffect)
	return c, solver.steps
}

func (s *Search) pairsOf(step store.Step) []*pair {
	return slices.DeleteFunc(slices.Clone(s.pairs), func(p *pair) bool { return p.Step != step })
}

// evidenceOf blames no commit for a failure of the rig.
func (s *Search) evidenceOf(step store.Step) (e evidence) {
	for _, p := range s.pairsOf(step) {
		for _, log := range p.LogRatios() {
			e.losses = append(e.losses, -log)
		}
		switch shown := p.show(); {
		case shown.Reason(analysis.SideFailed) == "" || p.RigFailed():
		case p.BaseFailed():
			e.baseFailures = append(e.baseFailures, shown.BaseSide)
		default:
			e.failure = &shown.TargetSide
		}
	}
	return e
}

// isSampled is also true once sampling was denied, or a side failed at it. Only a run that was stopped leaves it for later.
func (s *Search) isSampled(step store.Step) bool {
	return slices.ContainsFunc(s.pairsOf(step), func(p *pair) bool { return p.SamplingEnded() })
}

// Fault says why the latest pair could not go on, if that was no commit's doing.
func (s *Search) Fault() string {
	if n := len(s.pairs); n > 0 && s.pairs[n-1].RigFailed() {
		return s.pairs[n-1].show().Reason(analysis.SideFailed)
	}
	return ""
}

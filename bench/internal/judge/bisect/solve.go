package bisect

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const (
	attempts = 2
	// A base has been measured before, so one failure may be bad luck.
	baseTries = 2
)

// baseFailed is the verdict on a step whose base cannot be measured. A report calls it open.
const baseFailed analysis.StepVerdict = "base_failed"

// evidence is what all pairs of one step show.
type evidence struct {
	// losses has an entry for each round.
	losses []float64
	// failure is set if the commit did not build, start or pass the checks.
	failure      *analysis.Side
	baseFailures []analysis.Side
}

// judged is a step, and the verdict of the first rounds that gave one. So later rounds never change the path of a search.
type judged struct {
	store.Step
	estimate
	verdict analysis.StepVerdict
}

// conclusion is where a search has got to. The loss lies after the Base of its step, up to its Commit.
type conclusion struct {
	outcome analysis.BisectOutcome
	step    judged
	// suspects is nil if no loss is shown.
	suspects []string
	// merge is the commit on the first line that brought in the suspects, if they are from a branch.
	merge string
	// stepsLeft is a guess for an unfinished search, with the step that is due.
	stepsLeft int
	// rest is asked about once the suspects are confirmed, and changes no outcome.
	rest rest
}

// solver goes through a search from its start, as far as the evidence reaches.
type solver struct {
	history
	search   int64
	evidence func(store.Step) evidence
	attempt  int
	// steps lists those that were looked at. The first is that of the ends.
	steps []judged
}

// judge takes a step of the search.
func (s *solver) judge(base, commit string, decide rule) judged {
	j := s.weigh(base, commit, decide)
	s.steps = append(s.steps, j)
	return j
}

func (s *solver) weigh(base, commit string, decide rule) judged {
	j := judged{Step: store.Step{Search: s.search, Base: base, Commit: commit, Attempt: s.attempt}, verdict: analysis.StepOpen}
	known := s.evidence(j.Step)
	var sofar stats.Running
	for i := 0; i < len(known.losses) && j.verdict == analysis.StepOpen; i++ {
		sofar.Add(known.losses[i])
		j.estimate = estimate{sofar.Mean, sofar.Deviation(), sofar.Count}
		j.verdict = decide(j.estimate)
	}
	switch {
	case j.verdict != analysis.StepOpen:
	case known.failure != nil:
		j.verdict = analysis.StepSkipped
	case len(known.baseFailures) >= baseTries || len(known.baseFailures) > 0 && len(known.losses)+len(s.steps) == 0:
		j.verdict = baseFailed
	}
	return j
}

// halted is the conclusion at a step that cannot be judged. So many commits may still be the first bad one.
func halted(at judged, suspects []string, candidates int) conclusion {
	if at.verdict != analysis.StepOpen {
		return conclusion{outcome: analysis.Unmeasurable, step: at, suspects: suspects}
	}
	return conclusion{outcome: analysis.Unfinished, step: at, suspects: suspects, stepsLeft: bits.Len(uint(candidates-1)) + 1}
}

func (s *solver) solve(good, bad string, minEffect float64) (c conclusion) {
	line, minLoss := s.line(good, bad), -math.Log1p(-minEffect)
	switch ends := s.judge(good, bad, endsDiffer(minLoss)); ends.verdict {
	case analysis.StepBad:
		for s.attempt = range attempts {
			c = s.narrow(line, ends)
			if c.outcome == analysis.Found || c.outcome == analysis.Hidden {
				c.rest = s.measureRest(ends, c.step, minLoss)
			}
			if c.outcome != analysis.Unconfirmed {
				return c
			}
		}
		c.suspects, c.merge = s.between(good, bad), ""
		return c
	case analysis.StepGood, unclear:
		return conclusion{outcome: analysis.NoLoss, step: ends}
	default:
		return halted(ends, nil, 2*(len(line)-1))
	}
}

// settle takes the last good commit and the first bad one that could be measured. It looks into a merge, and confirms the loss.
func (s *solver) settle(good, bad string, adjacent bool, size float64) conclusion {
	suspects := s.between(good, bad)
	if adjacent {
		var inBranch *conclusion
		if inBranch, suspects = s.descend(good, bad, size); inBranch != nil {
			// Otherwise the good commit is on the branch, and the loss was on the first line all along.
			if s.commits[bad].Parents[0] == good {
				inBranch.merge = bad
			}
			return *inBranch
		}
	}
	c := conclusion{outcome: analysis.Found, step: s.judge(good, bad, confirms(size)), suspects: suspects}
	switch {
	case c.step.verdict == analysis.StepGood:
		c.outcome = analysis.Unconfirmed
	case c.step.verdict != analysis.StepBad:
		return halted(c.step, suspects, 1)
	case len(suspects) > 1:
		c.outcome = analysis.Hidden
	}
	return c
}

// descend searches each branch of a merge from where it began, since the line that it was merged into may have changed speed meanwhile.
// If none has the loss, it returns the merge, and before that the commits that could not be cleared.
func (s *solver) descend(parent, merge string, size float64) (_ *conclusion, suspects []string) {
	merged, cleared := s.between(parent, merge), map[string]bool{}
	for _, tip := range s.commits[merge].Parents {
		fork := s.fork(parent, tip)
		if fork == "" || fork == tip {
			continue
		}
		for line := s.line(fork, tip); len(line) > 1; line = line[:len(line)-1] {
			ends := s.judge(fork, line[len(line)-1], endsDiffer(leastPart*size))
			switch ends.verdict {
			case analysis.StepSkipped:
				continue
			case analysis.StepBad:
				return new(s.narrow(line, ends)), nil
			case analysis.StepOpen:
				return new(halted(ends, merged, 2*(len(line)-1))), nil
			case analysis.StepGood:
				for _, id := range s.between(fork, ends.Commit) {
					cleared[id] = true
				}
			}
			break
		}
	}
	return nil, slices.DeleteFunc(merged, func(id string) bool { return cleared[id] })
}

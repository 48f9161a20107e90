package bisect

import (
	"maps"
	"slices"
	"sort"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// leastPart is the share of a loss under which no one cause of it is searched for.
const leastPart = 0.3

// stretch is the commits of a line after low, up to high.
type stretch struct{ low, high int }

// survey is what is known along a line of commits. Each is measured against the first, so that all their losses are on one scale.
type survey struct {
	*solver
	line    []string
	losses  map[int]float64
	skipped map[int]bool
	// undone lists the stretches whose loss a revert has taken back.
	undone []stretch
}

// narrow halves a line of commits whose ends differ.
func (s *solver) narrow(line []string, ends judged) conclusion {
	v := survey{solver: s, line: line, losses: map[int]float64{0: 0, len(line) - 1: ends.mean}, skipped: map[int]bool{}}
	for {
		within, size := v.largest()
		if size < leastPart*ends.mean {
			return conclusion{outcome: analysis.Gradual, step: ends, suspects: s.between(ends.Base, ends.Commit)}
		}
		if c := v.search(within, size); c != nil {
			return *c
		}
	}
}

// largest returns the stretch between two measured commits that has the most of the loss.
func (v *survey) largest() (most stretch, size float64) {
	measured := slices.Sorted(maps.Keys(v.losses))
	for i, high := range measured[1:] {
		s := stretch{measured[i], high}
		if loss := v.losses[s.high] - v.losses[s.low]; loss > size && !slices.Contains(v.undone, s) {
			most, size = s, loss
		}
	}
	return most, size
}

// search looks for one cause of a stretch's loss. It returns nil if there are several, or the one that it finds is undone later.
func (v *survey) search(s stretch, size float64) *conclusion {
	threshold := v.losses[s.low] + size/2
	halt := func(at judged) *conclusion {
		return new(halted(at, v.between(v.line[s.low], v.line[s.high]), s.high-s.low))
	}
	for next, found := v.middleOf(s); found; next, found = v.middleOf(s) {
		switch step := v.measure(next, crosses(threshold, size)); step.verdict {
		case analysis.StepSkipped:
		case analysis.StepGood:
			s.low = next
		case analysis.StepBad:
			s.high = next
		case analysis.StepBetween:
			return nil
		default:
			return halt(step)
		}
	}
	own := max(size, v.losses[s.high]-v.losses[s.low])
	for _, revert := range v.revertsOf(s) {
		for _, at := range []int{revert - 1, revert} {
			if at == len(v.line)-1 {
				continue
			}
			if step := v.measure(at, exactly(threshold, own)); step.verdict == analysis.StepOpen || step.verdict == baseFailed {
				return halt(step)
			}
		}
		if !v.skipped[revert-1] && !v.skipped[revert] && v.losses[revert-1]-v.losses[revert] > own/2 {
			v.undone = append(v.undone, s)
			return nil
		}
	}
	return new(v.settle(v.line[s.low], v.line[s.high], s.high-s.low == 1, size))
}

func (v *survey) measure(at int, decide rule) judged {
	step := v.judge(v.line[0], v.line[at], decide)
	if step.verdict == analysis.StepSkipped {
		v.skipped[at] = true
	} else {
		v.losses[at] = step.mean
	}
	return step
}

// middleOf picks the middle of the longest part that has not been tried, since broken commits come in runs.
func (v *survey) middleOf(s stretch) (middle int, found bool) {
	longest, from := 1, s.low
	for to := s.low + 1; to <= s.high; to++ {
		if to < s.high && !v.skipped[to] {
			continue
		}
		if to-from > longest {
			longest, middle = to-from, (from+to)/2
		}
		from = to
	}
	return middle, longest > 1
}

// revertsOf returns the later places at which the line takes in a commit that says it reverts one of a stretch.
func (v *survey) revertsOf(s stretch) (places []int) {
	for _, id := range v.reverting(v.between(v.line[s.low], v.line[s.high])) {
		at := sort.Search(len(v.line), func(i int) bool { return v.ancestors(v.line[i])[id] })
		if at > s.high && at < len(v.line) && !slices.Contains(places, at) {
			places = append(places, at)
		}
	}
	return places
}

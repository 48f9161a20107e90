package bisect

import (
	"math"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

const (
	// precision is how exactly a loss is measured before others are judged by it, as a share of itself.
	precision = 0.25
	// patience is the number of rounds after which a loss is taken as exactly as it is then known.
	patience = 100
)

// estimate is a loss, as the logarithm of the base's throughput over a commit's.
type estimate struct {
	mean, deviation float64
	rounds          int
}

// radius holds however often the rounds are looked at.
func (e estimate) radius() float64 { return stats.SequenceRadius(e.deviation, e.rounds) }

func (e estimate) isAbove(loss float64) bool { return e.mean-e.radius() > loss }
func (e estimate) isBelow(loss float64) bool { return e.mean+e.radius() < loss }

// differsFrom compares two losses whose rounds were counted for their precision, and not for their difference.
func (e estimate) differsFrom(other estimate) bool {
	return math.Abs(other.mean-e.mean) > math.Hypot(stats.LastRadius(e.deviation, e.rounds), stats.LastRadius(other.deviation, other.rounds))
}

// A rule says what the rounds of a step show so far.
type rule func(estimate) analysis.StepVerdict

// unclear is the verdict on two ends that more rounds are not spent on. A report calls it open.
const unclear analysis.StepVerdict = "unclear"

// endsDiffer asks whether there is a loss of least or more, and how large it is.
func endsDiffer(least float64) rule {
	return func(e estimate) analysis.StepVerdict {
		switch {
		case e.isAbove(0) && e.mean >= least && (e.radius() <= precision*e.mean || e.rounds >= patience):
			return analysis.StepBad
		case e.isBelow(least):
			return analysis.StepGood
		case e.rounds >= patience:
			return unclear
		}
		return analysis.StepOpen
	}
}

// crosses asks on which side of a threshold a commit lies, which is the middle of a loss of that size. So the larger the loss, the fewer the rounds.
func crosses(threshold, size float64) rule {
	return func(e estimate) analysis.StepVerdict {
		switch {
		case e.isAbove(threshold):
			return analysis.StepBad
		case e.isBelow(threshold):
			return analysis.StepGood
		case e.radius() <= precision*size:
			return analysis.StepBetween
		}
		return analysis.StepOpen
	}
}

// exactly is like crosses, but goes on until the commit's loss can be set against another's.
func exactly(threshold, size float64) rule {
	return func(e estimate) analysis.StepVerdict {
		if !(e.radius() <= precision*size) {
			return analysis.StepOpen
		}
		return crosses(threshold, size)(e)
	}
}

// confirms asks whether a suspect is slower than its parent, where the search expects a loss of that size.
func confirms(size float64) rule {
	return func(e estimate) analysis.StepVerdict {
		switch isExact := e.radius() <= precision*max(e.mean, size) || e.rounds >= patience; {
		case isExact && e.isAbove(0) && e.mean >= precision*size:
			return analysis.StepBad
		case isExact && e.isBelow(size/2):
			return analysis.StepGood
		}
		return analysis.StepOpen
	}
}

// fills asks whether a stretch has at least a part of a gap, which is a gain if it is negative. One of two must have half of it.
func fills(gap, least float64) rule {
	return func(e estimate) analysis.StepVerdict {
		e.mean *= math.Copysign(1, gap)
		switch {
		case e.isAbove(0) && e.mean >= least:
			return analysis.StepBetween
		case e.isBelow(max(math.Abs(gap)/2, least)):
			return analysis.StepGood
		case e.rounds >= patience:
			return unclear
		}
		return analysis.StepOpen
	}
}

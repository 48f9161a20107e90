package paired

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// mostRoundsAdvised is about eight hours.
const mostRoundsAdvised = 10_000

// IntervalOf takes the logarithm of each round's ratio. The interval holds however often they were looked at.
func IntervalOf(logs []float64) analysis.Interval { return intervalOf(logs, stats.SequenceRadius) }

// intervalOf takes the logarithm of each round's ratio.
func intervalOf(logs []float64, radius stats.Radius) analysis.Interval {
	if len(logs) == 0 {
		return analysis.Interval{}
	}
	mean, deviation := stat.PopMeanStdDev(logs, nil)
	return around(mean, radius(deviation, len(logs)))
}

func around(mean, radius float64) analysis.Interval {
	interval := analysis.Interval{Change: new(changeOf(mean))}
	// An interval so wide says nothing, and its end may be more than a number can hold.
	if radius < 100 {
		interval.Low, interval.High = new(changeOf(mean-radius)), new(changeOf(mean+radius))
	}
	return interval
}

func changeOf(log float64) float64 { return stats.Tidy(math.Expm1(log)) }

// Find says what an interval shows of a figure. A change counts once it is shown not
// to be 0, and its estimate is minEffect or more. It knows nothing of why a pair may prove nothing.
func Find(i analysis.Interval, better figure.Direction, minEffect float64) analysis.Finding {
	switch {
	case i.Low == nil:
		return analysis.Inconclusive
	case *i.Low > -minEffect && *i.High < minEffect:
		return analysis.Unchanged
	case *i.Low <= 0 && *i.High >= 0, math.Abs(*i.Change) < minEffect:
		return analysis.Inconclusive
	case *i.Change*float64(better) > 0:
		return analysis.Improved
	}
	return analysis.Regressed
}

// roundsNeeded returns how many rounds in all would decide, if their mean and scatter stay as they are, or 0 if too many.
// It does not count on the narrower last look, which is the margin for a mean that moves.
func roundsNeeded(logs []float64, minEffect float64) int {
	if len(logs) < 2 {
		return stats.LeastForSequence
	}
	mean, deviation := stat.MeanStdDev(logs, nil)
	for n := len(logs) + 1; n <= mostRoundsAdvised; n++ {
		if Find(around(mean, stats.SequenceRadius(deviation, n)), figure.Higher, minEffect) != analysis.Inconclusive {
			return n
		}
	}
	return 0
}

// Describe gives a ratio of throughput in a sentence.
func Describe(base, target string, i analysis.Interval) string {
	return describe(i, target+" is", "faster", "slower", "than "+base)
}

// DescribeCost gives a ratio of CPU per request in a sentence.
func DescribeCost(base, target string, i analysis.Interval) string {
	return describe(i, target+" uses", "more", "less", "CPU per request than "+base)
}

// describe puts the size and the direction of a change between the start of a sentence and the rest of it.
func describe(i analysis.Interval, start, up, down, rest string) string {
	size := func(change *float64) string { return phrase.Percent(math.Abs(*change)) }
	switch {
	case i.Low == nil:
		return fmt.Sprintf("it is not known whether %s %s or %s %s", start, up, down, rest)
	case *i.Low > 0:
		return fmt.Sprintf("%s %s %s %s, between %s and %s", start, size(i.Change), up, rest, size(i.Low), size(i.High))
	case *i.High < 0:
		return fmt.Sprintf("%s %s %s %s, between %s and %s", start, size(i.Change), down, rest, size(i.High), size(i.Low))
	}
	return fmt.Sprintf("%s between %s %s and %s %s %s", start, size(i.Low), down, size(i.High), up, rest)
}

// Invert returns the base's figure over the target's.
func Invert(i analysis.Interval) analysis.Interval {
	invert := func(change *float64) *float64 {
		if change == nil {
			return nil
		}
		return new(stats.Tidy(1/max(1+*change, 1e-6) - 1))
	}
	return analysis.Interval{Change: invert(i.Change), Low: invert(i.High), High: invert(i.Low)}
}

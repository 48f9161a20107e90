package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// LeastForSequence is the fewest values that give an interval.
const LeastForSequence = 5

const (
	// A sequence is looked at after each value, and once more if the time runs out. Each of the two rules gets half of Alpha.
	halfAlpha = Alpha / 2
	// mixtureVariance lets five values decide a large effect. With 1, it would take six.
	mixtureVariance = 2
)

// Running is the mean and the deviation of the values so far, by Welford's sums. The zero value is ready.
type Running struct {
	Count   int
	Mean    float64
	squares float64
}

// Add takes one more value.
func (r *Running) Add(value float64) {
	off := value - r.Mean
	r.Count++
	r.Mean += off / float64(r.Count)
	r.squares += off * (value - r.Mean)
}

// Deviation is that of the values as a whole population.
func (r *Running) Deviation() float64 { return math.Sqrt(Ratio(r.squares, float64(r.Count))) }

// Radius returns how far the truth may lie from the mean of n values with a population deviation. It is infinite for too few.
type Radius func(deviation float64, n int) float64

// SequenceRadius holds at every n at once, so one may look after each value and stop at will. It inverts Student's test with a
// normal mixture over the effect size (Lai 1976; Wang and Ramdas, arXiv 2310.03722), so no variance need be known.
func SequenceRadius(deviation float64, n int) float64 {
	if n < LeastForSequence {
		return math.Inf(1)
	}
	weight := float64(mixtureVariance*n + 1)
	level := math.Pow(halfAlpha*halfAlpha/weight, 1/float64(n))
	return deviation * math.Sqrt(weight*(1-level)/(level*weight-1))
}

// LastRadius is that of Student's interval. It is narrower, and holds only at one n that the values had no part in choosing.
func LastRadius(deviation float64, n int) float64 {
	if n < LeastForSequence {
		return math.Inf(1)
	}
	freedom := float64(n - 1)
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-halfAlpha/2) * deviation / math.Sqrt(freedom)
}

// PredictionRadius returns how far one more value may lie from the mean of two or more, 19 times in 20.
func PredictionRadius(values []float64) float64 {
	n := float64(len(values))
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-Alpha/2) * stat.StdDev(values, nil) * math.Sqrt(1+1/n)
}

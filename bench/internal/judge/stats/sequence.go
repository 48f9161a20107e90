package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// LeastForSequence is the fewest values from which Sequence gives an interval.
const LeastForSequence = 5

// Sequence returns the mean of values, and the radius of a 95% confidence sequence around it: the chance that the
// true mean ever lies outside, at any number of values, is Alpha. So one may look after each value, and stop at will.
func Sequence(values []float64) (mean, radius float64) {
	mean, deviation := stat.PopMeanStdDev(values, nil)
	return mean, SequenceRadius(deviation, len(values))
}

// SequenceRadius is the radius after n values of a given deviation, or infinite. It inverts Student's test with a
// standard normal mixture over the effect size (Lai 1976; Wang and Ramdas, arXiv 2310.03722), so no variance need be known.
func SequenceRadius(deviation float64, n int) float64 {
	if n < LeastForSequence {
		return math.Inf(1)
	}
	weight := float64(n + 1)
	level := math.Pow(Alpha*Alpha/weight, 1/float64(n))
	return deviation * math.Sqrt(weight*(1-level)/(level*weight-1))
}

// PredictionRadius returns how far one more value may lie from the mean of two or more, 19 times in 20.
func PredictionRadius(values []float64) float64 {
	n := float64(len(values))
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-Alpha/2) * stat.StdDev(values, nil) * math.Sqrt(1+1/n)
}

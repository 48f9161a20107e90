// Package delay says how long an embedded origin waits before it answers. The generator draws a step of the
// distribution for each request and puts it in the nonce, so both ends know the wait without a further header.
// It imports nothing of bench.
package delay

import (
	"math"
	"time"
)

const (
	stepBits = 12
	// z99 is the 99th percentile of the standard normal distribution.
	z99 = 2.326348
)

// Distribution is a fixed delay of Median or, with a P99, a log-normal one that ends at twice that.
type Distribution struct{ Median, P99 time.Duration }

// Longest returns the longest wait.
func (d Distribution) Longest() time.Duration { return max(d.Median, 2*d.P99) }

// Mean returns the mean wait.
func (d Distribution) Mean() time.Duration {
	var mean float64
	table := d.Table()
	for _, wait := range table {
		mean += float64(wait) / float64(len(table))
	}
	return time.Duration(math.Round(mean))
}

// Table holds the wait at each of a distribution's equally likely steps. It is nil if there is no delay.
type Table []time.Duration

// Table returns the distribution's steps.
func (d Distribution) Table() Table {
	if d.Median <= 0 {
		return nil
	}
	sigma := math.Log(float64(max(d.P99, d.Median))/float64(d.Median)) / z99
	table := make(Table, 1<<stepBits)
	for step := range table {
		z := math.Sqrt2 * math.Erfinv(2*(float64(step)+0.5)/float64(len(table))-1)
		// Whole microseconds are the same on every kind of machine.
		table[step] = min(time.Duration(float64(d.Median)*math.Exp(sigma*z)).Round(time.Microsecond), d.Longest())
	}
	return table
}

// Of returns the wait of the request with a nonce.
func (t Table) Of(nonce uint64) time.Duration {
	if t == nil {
		return 0
	}
	return t[nonce>>(64-stepBits)]
}

// Nonce returns a nonce whose step comes from drawn, and whose other bits are random.
func Nonce(drawn, random uint64) uint64 { return drawn<<(64-stepBits) | random>>stepBits }

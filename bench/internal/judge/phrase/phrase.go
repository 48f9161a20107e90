// Package phrase writes numbers and lists for the sentences of a verdict. Of this module it imports only seq.
package phrase

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// Number writes a whole number, as in 12,000.
func Number[T int | int64 | float64](n T) string {
	return humanize.Comma(int64(math.Round(float64(n))))
}

// Percent writes a share, as in 12.5%.
func Percent(share float64) string {
	return humanize.FtoaWithDigits(math.Round(share*1000)/10, 1) + "%"
}

// WithNote adds a note in brackets, if there is one.
func WithNote(text, note string) string {
	if note == "" {
		return text
	}
	return text + " (" + note + ")"
}

// JoinSet lists the names that are not empty.
func JoinSet(names ...string) string {
	return List(seq.Filter(names, func(name string) bool { return name != "" }))
}

// List joins names with commas.
func List[T ~string](names []T) string {
	return strings.Join(seq.Map(names, func(name T) string { return string(name) }), ", ")
}

// Count writes a number of things, as in "2 rounds".
func Count(n int, noun string) string { return Number(n) + " " + english.PluralWord(n, noun, "") }

// Duration rounds a time to about three digits.
func Duration(d time.Duration) time.Duration {
	unit := time.Microsecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

// Hundredths writes a share in percent, to four significant digits, so that a small one is never 0.
func Hundredths(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'e', 3, 64), 64) // it was just formatted
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// CPUs writes a CPU limit, as in "0.5 CPUs".
func CPUs(n float64) string {
	if n == 1 {
		return "1 CPU"
	}
	return humanize.Ftoa(n) + " CPUs"
}

package judge

import (
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func number[T int | int64 | float64](n T) string {
	return humanize.Comma(int64(math.Round(float64(n))))
}

func percent(share float64) string {
	return humanize.FtoaWithDigits(math.Round(share*1000)/10, 1) + "%"
}

func withNote(text, note string) string {
	if note == "" {
		return text
	}
	return text + " (" + note + ")"
}

// joinSet lists the names that are not empty.
func joinSet(names ...string) string {
	return list(filter(names, func(name string) bool { return name != "" }))
}

func list[T ~string](names []T) string {
	return strings.Join(collect(names, func(name T) string { return string(name) }), ", ")
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

// outcomeOf says why a result has no figures, or doubtful ones, as in "failed (it crashed)".
func outcomeOf(r analysis.Result) string {
	verb := "is " + string(r.Status)
	if r.Status == analysis.Failed {
		verb = "failed"
	}
	return withNote(verb, strings.Join(collect(r.Reasons, func(reason analysis.Reason) string { return reason.Message }), "; "))
}

// brief rounds a time to about three digits.
func brief(d time.Duration) time.Duration {
	unit := time.Microsecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

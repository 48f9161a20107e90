package textfmt

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Dash stands for an absent figure.
const Dash = "–"

// significant writes v to three significant digits, or more if it has more before the point.
func significant(v float64) string {
	if v == 0 {
		return "0"
	}
	// Rounding first keeps 9.996 from becoming 10.00.
	magnitude := int(math.Floor(math.Log10(math.Abs(v) * 1.0005)))
	if magnitude >= 2 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'f', 2-magnitude, 64)
}

// Trimmed is significant without the zeros that end a fraction.
func Trimmed(v float64) string { return TrimZeros(significant(v)) }

// TrimZeros removes the zeros that end a fraction.
func TrimZeros(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// Exact writes a setting or a tick, which no rounding may turn into its neighbour.
func Exact(v float64) string { return TrimZeros(strconv.FormatFloat(v, 'f', 6, 64)) }

// Compact writes thousands as k and millions as M.
func Compact(v float64) string {
	switch {
	case v >= 1e6:
		return Exact(v/1e6) + "M"
	case v >= 1e3:
		return Exact(v/1e3) + "k"
	}
	return Exact(v)
}

// PerSecond writes a rate of requests.
func PerSecond(rate float64) string { return Trimmed(rate) + " req/s" }

// Percent writes a chosen share.
func Percent(share float64) string { return Exact(share*100) + "%" }

// Change writes a measured share with its sign, to a tenth of a percent.
func Change(share float64) string {
	percent := math.Round(share*1000) / 10
	return When(percent > 0, "+") + When(percent < 0, "-") + Exact(math.Abs(percent)) + "%"
}

// ChangeBetween writes the bounds of a change.
func ChangeBetween(low, high float64) string { return Change(low) + " to " + Change(high) }

// ErrorShare writes a measured error rate, which is 0% only if nothing failed.
func ErrorShare(share float64) string { return Trimmed(share*100) + "%" }

// ShareOf never rounds up to 100%, which would hide failures.
func ShareOf(part, whole int64) string {
	return Exact(float64(part*10_000/whole)/100) + "%"
}

// Latency writes a measured time, given in microseconds.
func Latency(micros float64) string {
	switch {
	case micros >= 999_500:
		return significant(micros/1e6) + " s"
	case micros >= 999.5:
		return significant(micros/1e3) + " ms"
	case micros == math.Trunc(micros):
		return Exact(micros) + " µs"
	}
	return significant(micros) + " µs"
}

// Micros writes CPU time, always in microseconds and with two decimals under 100, so that a column of them lines up.
func Micros(micros float64) string {
	switch {
	case micros >= 100:
		return significant(micros) + " µs"
	case micros > 0 && micros < 0.005:
		return "< 0.01 µs"
	}
	return strconv.FormatFloat(micros, 'f', 2, 64) + " µs"
}

// MicrosChange is Micros with a sign.
func MicrosChange(micros float64) string {
	return When(micros > 0, "+") + When(micros < 0, "-") + Micros(math.Abs(micros))
}

// RoundLatency writes a chosen time, given in microseconds.
func RoundLatency(micros float64) string {
	switch {
	case micros >= 1e6:
		return Exact(micros/1e6) + " s"
	case micros >= 1e3:
		return Exact(micros/1e3) + " ms"
	}
	return Exact(micros) + " µs"
}

// Duration writes a chosen time, or "none".
func Duration(d time.Duration) string {
	if d == 0 {
		return "none"
	}
	return RoundLatency(float64(d) / float64(time.Microsecond))
}

// Seconds writes a chosen time, given in seconds.
func Seconds(s float64) string { return Exact(s) + " s" }

// ByteUnit returns the largest binary unit that n reaches.
func ByteUnit(n float64) (unit float64, name string) {
	unit, name = 1, "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if n < unit*1024 {
			break
		}
		unit, name = unit*1024, larger
	}
	return unit, name
}

// Size writes bytes in the largest binary unit that they reach.
func Size(bytes float64) string {
	unit, name := ByteUnit(bytes)
	return Trimmed(bytes/unit) + " " + name
}

// Plural writes a number with its noun.
func Plural[T int | int64 | float64](n T, noun string) string {
	return Trimmed(float64(n)) + " " + noun + When(n != 1, "s")
}

// Bounded marks a figure that is only a lower bound, where there is no room for words.
func Bounded(figure string, atLeast bool) string { return When(atLeast, "≥ ") + figure }

// FromMillis writes a measured time, given in milliseconds.
func FromMillis(ms float64) string { return Latency(ms * 1e3) }

// InCores writes the use of CPU.
func InCores(cpu float64) string {
	if cpu > 0 && cpu < 0.0005 {
		return "< 0.001"
	}
	return strconv.FormatFloat(cpu, 'f', 3, 64)
}

// Between writes a range, with its unit once if both ends have the same.
func Between(low, high float64, format func(float64) string) string {
	from, to := format(low), format(high)
	if number, unit, ok := strings.Cut(from, " "); ok && strings.HasSuffix(to, " "+unit) {
		from = number
	}
	return from + "–" + to
}

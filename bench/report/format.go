package report

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// dash stands for an absent figure.
const dash = "–"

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

// trimmed is significant without the zeros that end a fraction.
func trimmed(v float64) string { return trimZeros(significant(v)) }

func trimZeros(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// exact writes a setting or a tick, which no rounding may turn into its neighbour.
func exact(v float64) string { return trimZeros(strconv.FormatFloat(v, 'f', 6, 64)) }

func compact(v float64) string {
	switch {
	case v >= 1e6:
		return exact(v/1e6) + "M"
	case v >= 1e3:
		return exact(v/1e3) + "k"
	}
	return exact(v)
}

func perSecond(rate float64) string { return trimmed(rate) + " req/s" }

func percent(share float64) string { return exact(share*100) + "%" }

// errorShare writes a measured error rate, which is 0% only if nothing failed.
func errorShare(share float64) string { return trimmed(share*100) + "%" }

// shareOf never rounds up to 100%, which would hide failures.
func shareOf(part, whole int64) string {
	return exact(float64(part*10_000/whole)/100) + "%"
}

// latency writes a measured time, given in microseconds.
func latency(micros float64) string {
	switch {
	case micros >= 999_500:
		return significant(micros/1e6) + " s"
	case micros >= 999.5:
		return significant(micros/1e3) + " ms"
	case micros == math.Trunc(micros):
		return exact(micros) + " µs"
	}
	return significant(micros) + " µs"
}

// roundLatency writes a chosen time, given in microseconds.
func roundLatency(micros float64) string {
	switch {
	case micros >= 1e6:
		return exact(micros/1e6) + " s"
	case micros >= 1e3:
		return exact(micros/1e3) + " ms"
	}
	return exact(micros) + " µs"
}

func duration(d time.Duration) string {
	if d == 0 {
		return "none"
	}
	return roundLatency(float64(d) / float64(time.Microsecond))
}

func seconds(s float64) string { return exact(s) + " s" }

// byteUnit returns the largest binary unit that n reaches.
func byteUnit(n float64) (unit float64, name string) {
	unit, name = 1, "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if n < unit*1024 {
			break
		}
		unit, name = unit*1024, larger
	}
	return unit, name
}

func size(bytes float64) string {
	unit, name := byteUnit(bytes)
	return trimmed(bytes/unit) + " " + name
}

func plural(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return trimmed(n) + " " + noun
}

// bounded marks a figure that is only a lower bound, where there is no room for words.
func bounded(figure string, atLeast bool) string {
	if atLeast {
		return "≥ " + figure
	}
	return figure
}

// fromMillis writes a measured time, given in milliseconds.
func fromMillis(ms float64) string { return latency(ms * 1e3) }

func inCores(cpu float64) string {
	if cpu > 0 && cpu < 0.0005 {
		return "< 0.001"
	}
	return strconv.FormatFloat(cpu, 'f', 3, 64)
}

// between writes a range, with its unit once if both ends have the same.
func between(low, high float64, format func(float64) string) string {
	from, to := format(low), format(high)
	if number, unit, ok := strings.Cut(from, " "); ok && strings.HasSuffix(to, " "+unit) {
		from = number
	}
	return from + "–" + to
}

package figure

import (
	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// Unit is what a figure counts. Any other than these is written after the plain number.
type Unit string

// The units that have a notation of their own.
const (
	Requests  Unit = "req/s"
	Megabytes Unit = "MB/s"
	Micros    Unit = "µs"
	Millis    Unit = "ms"
	Bytes     Unit = "bytes"
	Cores     Unit = "cores"
	Share     Unit = "share" // from 0 to 1
)

// Format writes a value for a sentence. It keeps the unit, which is that of thresholds, but gives a share in percent.
func (u Unit) Format(value float64, atLeast bool) string {
	text := humanize.Commaf(stats.Round(value)) + " " + string(u)
	switch u {
	case Bytes:
		text = phrase.WithNote(phrase.Number(value)+" bytes", humanize.IBytes(uint64(value)))
	case Cores:
		text = humanize.Commaf(stats.RoundCores(value)) + " cores"
	case Share:
		text = phrase.Hundredths(value) + "%"
	}
	if atLeast {
		return "at least " + text
	}
	return text
}

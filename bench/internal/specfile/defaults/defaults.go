// Package defaults holds the defaults that a spec file and bench.Options share: those of the
// settings whose zero value cannot be meant. Of bench it imports only wire/catalog.
package defaults

import (
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// The defaults of a profile.
const (
	Origins         = "embedded"
	ObjectiveP99    = 100 * time.Millisecond
	ObjectiveErrors = 0.001
	// Timeout is that of bench load too. A spec has to give its own.
	Timeout = time.Second
)

// PathUnder returns the default path of a profile's request.
func PathUnder(protocol string) string {
	switch protocol {
	case catalog.GRPC:
		return "/bench.Origin/1k"
	case catalog.WebSocket:
		return "/echo"
	}
	return "/1k"
}

// BodySize returns the length of a generated body, which a WebSocket message has unless its body is given.
func BodySize(protocol string, size int64, body []byte) int64 {
	if protocol == catalog.WebSocket && size == 0 && len(body) == 0 {
		return catalog.DefaultMessageSize
	}
	return size
}

// SlowOriginDelay returns how much later a slow origin answers: enough to show, and too little to fail a request.
func SlowOriginDelay(timeout time.Duration) time.Duration { return timeout / 2 }

// The defaults of a scenario.
const (
	ScenarioPath = "/"
	LoadTimeout  = 10 * time.Second
	TaskRuns     = 5
	TaskTimeout  = 10 * time.Minute
)

// CPUPeriod is the default of limits.
const CPUPeriod = 10 * time.Millisecond

const (
	narrowBand = 0.2
	wideBand   = 0.5
	// enoughSeconds is the time inside the band that makes a reference measurable.
	enoughSeconds = 2
)

// Ramp is a spec.Ramp.
type Ramp struct {
	From, To float64
	Duration time.Duration
	Poisson  bool
	Seed     int64
}

// Reference is a spec.Reference.
type Reference struct{ Rate, Band float64 }

// ReferenceOn returns the reference on a ramp, and derives its rate or its band if that is nil.
// It ends for any ramp, but makes sense only for a valid one.
func ReferenceOn(ramp Ramp, rate, band *float64) Reference {
	bands := []float64{narrowBand, wideBand}
	if band != nil {
		bands = []float64{*band}
	}
	if rate == nil {
		return deriveReference(ramp, bands)
	}
	if ref := (Reference{*rate, bands[0]}); ref.measurable(ramp) {
		return ref
	}
	return Reference{*rate, bands[len(bands)-1]}
}

// deriveReference picks the lowest round rate that can be measured, since slow
// targets must hold it too. It takes a wider band only to get lower on the ramp.
func deriveReference(ramp Ramp, bands []float64) Reference {
	if ramp.From == ramp.To {
		return Reference{Rate: ramp.To, Band: bands[0]}
	}
	var best Reference
	for _, band := range bands {
		ref, ok := lowestMeasurable(ramp, band)
		if ok && (best.Rate == 0 || ref.Rate < best.Rate) {
			best = ref
		}
		if ok && best.Rate <= ramp.From+(ramp.To-ramp.From)/10 {
			break
		}
	}
	if best.Rate > 0 {
		return best
	}
	// The ramp is too short or too flat to hold a measurable round rate.
	middle := (ramp.From + ramp.To) / 2
	step := math.Pow(10, math.Floor(math.Log10(middle))-1)
	if rounded := math.Round(middle/step) * step; step >= 1 && rounded >= ramp.From && rounded <= ramp.To {
		middle = rounded
	}
	return Reference{Rate: middle, Band: bands[len(bands)-1]}
}

func lowestMeasurable(ramp Ramp, band float64) (Reference, bool) {
	for decade := 1.0; decade <= min(ramp.To, math.MaxFloat64); decade *= 10 {
		for _, digit := range []float64{1, 2, 3, 4, 5, 6, 8} {
			ref := Reference{Rate: digit * decade, Band: band}
			if ref.Rate >= ramp.From && ref.Rate <= ramp.To && ref.measurable(ramp) {
				return ref, true
			}
		}
	}
	return Reference{}, false
}

// measurable reports whether the ramp stays in the band long enough. Its first
// second does not count, because start-up lag falls there.
func (r Reference) measurable(ramp Ramp) bool {
	slope := (ramp.To - ramp.From) / ramp.Duration.Seconds()
	low := max(r.Rate*(1-r.Band), ramp.From+slope)
	high := min(r.Rate*(1+r.Band), ramp.To)
	return high-low >= enoughSeconds*slope
}

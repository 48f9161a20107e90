package spec

import (
	"fmt"
	"math"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// tightShare is the share of the connections from which requests begin to wait for a free one.
const tightShare = 0.8

// carried returns the highest rate that the connections can carry while each request waits for the origins' delay.
func (p Profile) carried() float64 {
	return float64(p.Connections*max(p.Streams, 1)) / p.Origins.delay().Mean().Seconds()
}

// tooFewFor says what the connections can carry, and how many a rate needs.
func (p Profile) tooFewFor(rate float64) string {
	have := phrase.Count(p.Connections, "connection")
	if p.Streams > 1 {
		have += " of " + phrase.Count(p.Streams, "stream")
	}
	return fmt.Sprintf("origins that take %v on average let %s carry at most %s req/s. For %s req/s, use at least %s connections",
		phrase.Duration(p.Origins.delay().Mean()), have, phrase.Number(p.carried()), phrase.Number(rate),
		phrase.Number(math.Ceil(float64(p.Connections)*rate/p.carried()/tightShare)))
}

// carryingProblems refuses a delay with which no target could hold the rate that its latency is taken at.
func (p Profile) carryingProblems() (ps problem.List) {
	switch longest := p.Origins.delay().Longest(); {
	case longest == 0:
	case longest >= p.Timeout:
		ps.Addf("timeout", "is %s, and the origins take up to %s. Raise it, or shorten their delay", p.Timeout, longest)
	case p.Reference.Rate >= p.carried():
		ps.Addf("connections", "are too few: %s", p.tooFewFor(p.Reference.Rate))
	}
	return ps
}

// Warnings says what a valid profile will not be able to measure.
func (p Profile) Warnings() (warnings []string) {
	switch {
	case p.Origins.Delay <= 0 || p.Ramp.To <= tightShare*p.carried():
	case p.Ramp.From == p.Ramp.To:
		warnings = append(warnings, fmt.Sprintf("profile %q has few connections to spare, so the wait for one may count as latency: %s", p.Name, p.tooFewFor(p.Ramp.To)))
	default:
		warnings = append(warnings, fmt.Sprintf("profile %q may run out of connections before a target reaches its limit: %s", p.Name, p.tooFewFor(p.Ramp.To)))
	}
	return warnings
}

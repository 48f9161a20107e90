package spec

import (
	"fmt"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// tightShare is the share of the connections from which requests begin to wait for a free one.
const tightShare = 0.8

// carried returns the highest rate that the connections can carry while a request waits this long for an origin, on average.
func (p Profile) carried(wait time.Duration) float64 {
	return float64(p.Connections*max(p.Streams, 1)) / wait.Seconds()
}

// tooFewFor says what the connections can carry, and how many a rate needs.
func (p Profile) tooFewFor(rate float64, wait time.Duration) string {
	have := phrase.Count(p.Connections, "connection")
	if p.Streams > 1 {
		have += " of " + phrase.Count(p.Streams, "stream")
	}
	return fmt.Sprintf("each request waits %v for an origin on average, so %s can carry at most %s req/s. For %s req/s, use at least %s connections",
		phrase.Duration(wait), have, phrase.Number(p.carried(wait)), phrase.Number(rate),
		phrase.Number(math.Ceil(float64(p.Connections)*rate/p.carried(wait)/tightShare)))
}

// slowOriginProblems refuses a delay with which no target could hold the rate that its latency is taken at.
func (p Profile) slowOriginProblems() (ps problem.List) {
	switch longest, wait := p.Origins.delay().Longest(), p.Origins.delay().Mean(); {
	case longest == 0:
	case longest >= p.Timeout:
		ps.Addf("timeout", "is %s, but the origins take up to %s to answer. Raise the timeout, or shorten their delay", p.Timeout, longest)
	case p.Reference.Rate >= p.carried(wait):
		ps.Addf("connections", "are too few: %s", p.tooFewFor(max(p.Ramp.To, p.Reference.Rate), wait))
	}
	return ps
}

// Warnings says what a valid profile will not be able to measure.
func (p Profile) Warnings() []string {
	wait, when := p.longestWait()
	switch {
	case wait <= 0 || p.Ramp.To <= tightShare*p.carried(wait):
		return nil
	case p.Ramp.From == p.Ramp.To:
		return []string{fmt.Sprintf("profile %q has few connections to spare, so the wait for one may count as latency: %s%s", p.Name, when, p.tooFewFor(p.Ramp.To, wait))}
	}
	return []string{fmt.Sprintf("profile %q may run out of connections before a target reaches its limit: %s%s", p.Name, when, p.tooFewFor(p.Ramp.To, wait))}
}

// longestWait returns the origins' mean delay at its highest, and names the event that makes it so, if one does.
// That is no ground for a refusal, since a target may avoid a slow origin.
func (p Profile) longestWait() (wait time.Duration, when string) {
	usual := p.Origins.delay().Mean()
	wait = usual
	for _, e := range p.Events {
		// No request waits past its timeout, and a short event holds back only those that it meets.
		if slowed := usual + min(e.Delay, p.Timeout, e.Duration)/time.Duration(max(p.Origins.Count, 1)); slowed > wait {
			wait, when = slowed, fmt.Sprintf("during the event %q, ", e.Name)
		}
	}
	return wait, when
}

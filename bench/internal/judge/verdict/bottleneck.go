package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// saturated is the share of a CPU limit or a link from which it counts as used up.
	saturated = 0.9
	// saturatedCores is the same for cores, which pacing alone keeps fairly busy.
	saturatedCores = 0.95
	// starvedLag is the median send lag at which the generator has lost its schedule.
	starvedLag = 5 * time.Millisecond
)

// noCPULimit claims no more than was read: bench cannot see the CPU of a server that it did not start.
const noCPULimit = "Nothing was seen to run out of CPU. "

// span is the part of a load in which a target was at its limit.
type span struct {
	result.Window
	from, to time.Time
}

func spanOf(l result.Load, from, to int) span {
	return span{result.Merge(l.Windows[from:to]...), windowStart(l, from), windowStart(l, to)}
}

// wholeOf takes the service times of the drain too, which holds the slowest replies.
func wholeOf(l result.Load) span {
	s := spanOf(l, 0, len(capacity.Complete(l.Windows)))
	s.Service = result.Merge(l.Windows...).Service
	return s
}

// peakUse returns the most that any host of a role was used.
func (m Measured) peakUse(role spec.Role, s span) (most use) {
	for from, samples := range m.usage {
		if from.role == role {
			used, _ := samples.over(s.from, s.to)
			most.cpu, most.throttled = max(most.cpu, used.cpu), max(most.throttled, used.throttled)
			most.busy, most.link, most.steal = max(most.busy, used.busy), max(most.link, used.link), max(most.steal, used.steal)
		}
	}
	return most
}

// perHost returns the most of n threads that one host of a role ran.
func (m Measured) perHost(role spec.Role, n int) int {
	hosts := len(seq.Filter(m.Rig.Hosts, func(h result.Host) bool { return h.Role == string(role) }))
	return max((n+hosts-1)/max(hosts, 1), 1)
}

func (m Measured) atCPULimit(target use) bool {
	return m.Limits.CPUs > 0 && target.cpu >= saturated*m.Limits.CPUs || target.throttled >= 0.5
}

// bottleneck names what ended the sustained range: in the last hold that failed, or else just past the knee.
func (m Measured) bottleneck() (analysis.Bottleneck, string) {
	switch failed := m.failedHolds(); {
	case len(failed) > 0:
		return m.limitIn(wholeOf(failed[len(failed)-1]))
	case m.Capacity.Behind && m.Steady():
		return m.limitIn(wholeOf(m.main.Load))
	case m.Capacity.Behind:
		return m.limitOnRamp()
	case m.Capacity.DroppedAtEnd:
		return analysis.AtNone, "The target kept up until the last seconds of the ramp, which is too late to tell a limit from a pause. To find its limit, let the ramp rise higher."
	case !m.Steady():
		return analysis.AtNone, "The target kept up until the ramp ended. To find its limit, let the ramp rise higher."
	}
	return analysis.AtNone, "The target kept up until the load ended."
}

// limitOnRamp adds the way out that only a ramp has: a target with less CPU reaches its limit before the rig does.
func (m Measured) limitOnRamp() (analysis.Bottleneck, string) {
	bottleneck, evidence := m.limitIn(spanOf(m.main.Load, m.Capacity.Knee, m.Capacity.Settled))
	inRig := bottleneck == analysis.AtGenerator || bottleneck == analysis.AtOrigin || bottleneck == analysis.AtNetwork
	if inRig && m.Kind != spec.Direct && !m.External {
		evidence += " Or lower the target's CPU limit, so that it reaches its own limit first."
	}
	return bottleneck, evidence
}

func (m Measured) limitIn(s span) (analysis.Bottleneck, string) {
	target, generator, origin := m.peakUse(spec.TargetRole, s), m.peakUse(spec.GeneratorRole, s), m.peakUse(spec.OriginRole, s)
	lag, _ := s.Lag.Quantile(0.5)
	others := m.takenByOthers(s.from, s.to)
	coresFull := target.busy >= saturatedCores && !m.shareCores(spec.TargetRole, spec.GeneratorRole)
	originThreads := min(len(m.cpus(spec.OriginRole)), m.perHost(spec.OriginRole, m.Profile.Origins.Count))
	rigFull := m.shareCores(spec.GeneratorRole, spec.OriginRole) && generator.busy >= saturatedCores
	throttled := m.overAllowance(s, m.atCPULimit(target) || coresFull)
	switch {
	case lag >= starvedLag:
		return analysis.AtGenerator, fmt.Sprintf("The generator could not keep to its schedule: half of the requests left at least %v late, although connections were free. Give the generator more cores.", lag.Round(time.Millisecond))
	case throttled != "":
		return analysis.AtNetwork, throttled
	case m.atCPULimit(target) || coresFull && others < heavyContention && target.steal < heavySteal:
		return analysis.AtTarget, fmt.Sprintf("The target ran out of CPU: it used %.2f of its %s, and was throttled in %s of its quota periods. The generator's cores were %s busy.",
			target.cpu, phrase.CPUs(m.Limits.CPUs), phrase.Percent(target.throttled), phrase.Percent(generator.busy))
	case coresFull:
		return analysis.AtUnknown, fmt.Sprintf("The target's cores were full, but it got only %.2f of its %s. The rest went to other work on the machine. Stop that work, or use a quieter machine.",
			target.cpu, phrase.CPUs(m.Limits.CPUs))
	case !m.Rig.Shared && max(target.link, generator.link, origin.link) >= saturated:
		return analysis.AtNetwork, fmt.Sprintf("A network link ran at %s of its speed. Use a faster network, or smaller bodies.", phrase.Percent(max(target.link, generator.link, origin.link)))
	case generator.cpu >= saturated*float64(m.perHost(spec.GeneratorRole, m.main.Threads)) || generator.busy >= saturatedCores && (!rigFull || generator.cpu >= origin.cpu):
		return analysis.AtGenerator, fmt.Sprintf("The generator ran out of CPU: it used %.2f CPUs, and its cores were %s busy. The origins used %.2f CPUs. Give the generator more cores and threads.",
			generator.cpu, phrase.Percent(generator.busy), origin.cpu)
	case origin.cpu >= saturated*float64(max(originThreads, 1)) || origin.busy >= saturatedCores:
		return analysis.AtOrigin, fmt.Sprintf("The origins ran out of CPU: they used %.2f CPUs, and their cores were %s busy. The generator used %.2f CPUs. Use more origins, on more cores.",
			origin.cpu, phrase.Percent(origin.busy), generator.cpu)
	case m.Kind == spec.Direct:
		return analysis.AtOrigin, fmt.Sprintf("The load went straight to the origins, and the generator was not seen to run out of CPU. The origins used %.2f CPUs, and their cores were %s busy. The generator used %.2f CPUs.",
			origin.cpu, phrase.Percent(origin.busy), generator.cpu)
	}
	if dropped := m.Facts.Dropped(); dropped > s.Scheduled/100 {
		return analysis.AtUnknown, fmt.Sprintf(noCPULimit+"The kernel dropped %s datagrams because the target's socket was full. Raise net.core.rmem_max and the target's receive buffer.", phrase.Number(dropped))
	}
	bottleneck, evidence := m.limitByServiceTime(s)
	if bottleneck != analysis.AtConnections && s.Errors() > s.Scheduled/100 {
		return analysis.AtTarget, noCPULimit + "The target failed requests: " + m.Facts.DescribeErrors(s.Counts) + "."
	}
	return m.unlessNetworkUnseen(s, bottleneck, evidence)
}

// limitByServiceTime tells too few connections from a queue inside the target. Both
// leave no connection free, but only the queue makes each request take longer.
func (m Measured) limitByServiceTime(s span) (analysis.Bottleneck, string) {
	if s.OK == 0 {
		return analysis.AtTarget, noCPULimit + "No request succeeded once the target had reached its limit."
	}
	loaded := s.Service.Mean()
	unloaded, queueFactor := m.unloadedServiceTime()
	inFlight := float64(s.OK) * stats.Ratio(loaded, s.to.Sub(s.from))
	times := fmt.Sprintf("a request took %v at the limit, and %v without load", phrase.Duration(loaded), phrase.Duration(unloaded))
	// A connection that has begun its last request takes no more, so its other streams stand empty until it ends.
	draining := m.Profile.RequestsPerConnection > 0 && m.Facts.StreamLimit() > 1 && s.Waited >= s.Sent/2
	// A connection that is being opened carries no request.
	opening := float64(s.Connects) * stats.Ratio(s.Connect.Mean(), s.to.Sub(s.from))
	switch slowdown := stats.Ratio(loaded, unloaded); {
	case m.Profile.RequestsPerConnection > 0 && opening >= 0.5*float64(m.Profile.Connections):
		return analysis.AtUnknown, fmt.Sprintf(noCPULimit+"Most connections were waiting for a handshake, which took %v. Use more than %s to see whether the target can do more.",
			phrase.Duration(s.Connect.Mean()), m.concurrency())
	case m.waitedForSlowOrigin(s, time.Duration(queueFactor*float64(unloaded))):
		return analysis.AtConnections, fmt.Sprintf("While an event slowed an origin, every connection was waiting for a reply. At other times the target had no queue. Use more than %s to carry the load through the event.", m.concurrency())
	case slowdown >= queueFactor:
		return analysis.AtTarget, noCPULimit + "Requests queued inside the target: " + times + "."
	case m.warmupRate() >= 1.5*stats.Ratio(float64(s.OK), s.to.Sub(s.from).Seconds()):
		return analysis.AtTarget, fmt.Sprintf(noCPULimit+"The target slowed down: in the warm-up, the same connections carried %s req/s.", phrase.Number(m.warmupRate()))
	case slowdown > 0 && slowdown <= 1.2 && (inFlight >= 0.8*float64(m.inFlight()) || draining):
		return analysis.AtConnections, fmt.Sprintf("Every connection was in use, so no more requests could be sent. The target had not slowed down: %s. Use more than %s to find its limit.", times, m.concurrency())
	}
	return analysis.AtUnknown, "bench could not tell what limited the rate. Nothing was seen to run out of CPU, and " + times + ". Try more connections, and see whether the rate rises."
}

// waitedForSlowOrigin reports whether requests found no free connection while an origin was slow, and took less than queued otherwise.
func (m Measured) waitedForSlowOrigin(s span, queued time.Duration) bool {
	var slowed result.Counts
	var others []result.Window
	for i, w := range m.Windows {
		switch {
		case !m.Events.Slowed(i):
			others = append(others, w)
		case !m.at(i).Before(s.from) && m.at(i).Before(s.to):
			slowed.Add(w.Counts)
		}
	}
	means := meanServiceTimes(others, 1)
	return slowed.Waited > slowed.Sent/2 && means != nil && time.Duration(stats.Median(means)) < queued
}

// concurrency says what bounded the requests in flight.
func (m Measured) concurrency() string {
	text := phrase.Count(m.Profile.Connections, "connection")
	if limit := m.Facts.StreamLimit(); limit < m.Facts.Streams {
		text += fmt.Sprintf(", on each of which it allowed only %s,", phrase.Count(limit, "stream"))
	} else if limit > 1 {
		text += " of " + phrase.Count(limit, "stream")
	}
	return text
}

// warmupRate leaves out the replies that may have come after the warm-up's end.
// It is 0 if most requests waited for a connection, since any number of their replies may have.
func (m Measured) warmupRate() float64 {
	if !m.main.Offered.Closed && m.main.Warmup.Waited > m.main.Warmup.Sent/2 {
		return 0
	}
	return stats.Ratio(float64(m.main.Warmup.OK-int64(m.inFlight())), m.Profile.Warmup.Seconds())
}

// unloadedServiceTime returns how long a request takes when the target has little to
// do, and how many times that shows a queue. The quickest reply is only a rough stand-in.
func (m Measured) unloadedServiceTime() (usual time.Duration, queueFactor float64) {
	below := m.belowKnee()
	if !m.Steady() {
		if means := meanServiceTimes(below[:len(below)/2], 1); means != nil {
			return time.Duration(stats.Median(means)), 1.5
		}
	}
	usual, _ = result.Merge(m.main.Windows...).Service.Quantile(0)
	queueFactor = 3
	if n := len(m.lights); n > 0 && m.served(m.lights[n-1]) {
		// The median leaves out requests that still waited behind the load, and the first on cold connections.
		usual, _ = m.lights[n-1].total.Service.Quantile(0.5)
		queueFactor = 1.5
	}
	// A target that has slowed down for good is slow under a light load too.
	if means := meanServiceTimes(m.Windows, m.Second()); means != nil {
		usual = min(usual, time.Duration(slices.Min(means)))
	}
	return usual, queueFactor
}

// meanServiceTimes returns the mean of each group of windows that had only successes.
func meanServiceTimes(windows []result.Window, group int) (means []float64) {
	for part := range slices.Chunk(windows, group) {
		if w := result.Merge(part...); w.OK > 0 && w.Errors() == 0 && !w.Service.IsZero() {
			means = append(means, float64(w.Service.Mean()))
		}
	}
	return means
}

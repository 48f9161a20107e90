package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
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

// stretch is the part of a load in which a target was at its limit.
type stretch struct {
	result.Window
	from, to time.Time
}

func stretchOf(l result.Load, from, to int) stretch {
	return stretch{result.Merge(l.Windows[from:to]...), windowStart(l, from), windowStart(l, to)}
}

// wholeOf takes the service times of the drain too, which holds the slowest replies.
func wholeOf(l result.Load) stretch {
	s := stretchOf(l, 0, len(complete(l.Windows)))
	s.Service = result.Merge(l.Windows...).Service
	return s
}

// hardest returns the most that any host of a role was used.
func (m measured) hardest(role spec.Role, s stretch) (most use) {
	for from, samples := range m.usage {
		if used, _ := samples.over(s.from, s.to); from.role == role {
			most.cpu, most.throttled = max(most.cpu, used.cpu), max(most.throttled, used.throttled)
			most.busy, most.link, most.steal = max(most.busy, used.busy), max(most.link, used.link), max(most.steal, used.steal)
		}
	}
	return most
}

// perHost returns the most of n threads that one host of a role ran.
func (m measured) perHost(role spec.Role, n int) int {
	hosts := len(slices.DeleteFunc(slices.Clone(m.Rig.Hosts), func(h result.Host) bool { return h.Role != string(role) }))
	return max((n+hosts-1)/max(hosts, 1), 1)
}

func (m measured) atCPULimit(target use) bool {
	return m.Limits.CPUs > 0 && target.cpu >= saturated*m.Limits.CPUs || target.throttled >= 0.5
}

// bottleneck names what ended the sustained range: in the last hold that failed, or else just past the knee.
func (m measured) bottleneck() (analysis.Bottleneck, string) {
	switch refuted := m.refutedHolds(); {
	case len(refuted) > 0:
		return m.limitIn(wholeOf(refuted[len(refuted)-1]))
	case m.capacity.Behind && m.steady():
		return m.limitIn(wholeOf(m.main.Load))
	case m.capacity.Behind:
		return m.limitIn(stretchOf(m.main.Load, m.capacity.knee, m.capacity.settled))
	case m.capacity.droppedAtEnd:
		return analysis.AtNone, "It kept up until the last moments of the load, which are too short to tell a limit from a pause."
	}
	return analysis.AtNone, "It kept up until the load ended."
}

func (m measured) limitIn(s stretch) (analysis.Bottleneck, string) {
	target, generator, origin := m.hardest(spec.TargetRole, s), m.hardest(spec.GeneratorRole, s), m.hardest(spec.OriginRole, s)
	lag, _ := s.Lag.Quantile(0.5)
	others := m.takenByOthers(s.from, s.to)
	coresFull := target.busy >= saturatedCores && !m.shareCores(spec.TargetRole, spec.GeneratorRole)
	originThreads := min(len(m.cpus(spec.OriginRole)), m.perHost(spec.OriginRole, m.Profile.Origins.Count))
	rigFull := m.shareCores(spec.GeneratorRole, spec.OriginRole) && generator.busy >= saturatedCores
	switch {
	case lag >= starvedLag:
		return analysis.AtGenerator, fmt.Sprintf("Requests left %v late at the median although connections were free.", lag.Round(time.Millisecond))
	case m.atCPULimit(target) || coresFull && others < heavyContention && target.steal < heavySteal:
		return analysis.AtTarget, fmt.Sprintf("It used %.2f of its %g CPUs and was throttled in %s of periods, while the generator's cores were %s busy.",
			target.cpu, m.Limits.CPUs, percent(target.throttled), percent(generator.busy))
	case coresFull:
		return analysis.AtUnknown, fmt.Sprintf("Its cores were full, but it got only %.2f of its %g CPUs: the rest went to other work on the machine.", target.cpu, m.Limits.CPUs)
	case !m.Rig.Shared && max(target.link, generator.link, origin.link) >= saturated:
		return analysis.AtNetwork, fmt.Sprintf("A link ran at %s of its speed.", percent(max(target.link, generator.link, origin.link)))
	case generator.cpu >= saturated*float64(m.perHost(spec.GeneratorRole, m.main.Threads)) || generator.busy >= saturatedCores && (!rigFull || generator.cpu >= origin.cpu):
		return analysis.AtGenerator, fmt.Sprintf("The generator used %.2f CPUs and the origins %.2f; the generator's cores were %s busy.", generator.cpu, origin.cpu, percent(generator.busy))
	case origin.cpu >= saturated*float64(max(originThreads, 1)) || origin.busy >= saturatedCores || m.Kind == spec.Direct:
		return analysis.AtOrigin, fmt.Sprintf("The origins used %.2f CPUs and the generator %.2f; the origins' cores were %s busy.", origin.cpu, generator.cpu, percent(origin.busy))
	}
	bottleneck, evidence := m.limitByServiceTime(s)
	if bottleneck != analysis.AtConnections && s.Errors() > s.Scheduled/100 {
		return analysis.AtTarget, "Nothing was seen to run out of CPU, and the target failed requests: " + m.describeErrors(s.Counts) + "."
	}
	return bottleneck, evidence
}

// boundByBaseline moves the blame off a target that came close to what the rig does with no proxy at all.
func boundByBaseline(f *analysis.Figures, direct analysis.Figures) {
	if f.Bottleneck != nil && *f.Bottleneck == analysis.AtTarget && *direct.Bottleneck != analysis.AtNone && *f.SustainedRPS >= saturated**direct.SustainedRPS {
		f.Bottleneck = direct.Bottleneck
		f.BottleneckEvidence = fmt.Sprintf("With no proxy, the rig itself sustained only %s req/s.", number(*direct.SustainedRPS))
	}
}

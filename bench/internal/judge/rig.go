package judge

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The shares of the cores' time that make a figure doubtful.
const (
	heavySteal      = 0.1
	heavyContention = 0.15
	busySiblings    = 0.25
)

// leastContention keeps a few of the kernel's 10 ms ticks from counting as other work.
const leastContention = 100 * time.Millisecond

func (m measured) host(role spec.Role) result.Host {
	if i := slices.IndexFunc(m.Rig.Hosts, func(h result.Host) bool { return h.Role == string(role) }); i >= 0 {
		return m.Rig.Hosts[i]
	}
	return result.Host{}
}

// cpus returns the cores that a role had.
func (m measured) cpus(role spec.Role) []int { return m.host(role).CPUs }

// runsOn reports whether a role on the one machine may use any of these cores.
func (m measured) runsOn(role spec.Role, cpus []int) bool {
	return m.Rig.Shared && slices.ContainsFunc(m.cpus(role), func(cpu int) bool { return slices.Contains(cpus, cpu) })
}

func (m measured) shareCores(a, b spec.Role) bool { return m.runsOn(a, m.cpus(b)) }

// stealBetween returns the most that any role lost to the hypervisor.
func (m measured) stealBetween(from, to time.Time) (worst *float64) {
	for _, samples := range m.usage {
		if used, found := samples.over(from, to); found && used.sawCores && (worst == nil || used.steal > *worst) {
			worst = new(round(used.steal))
		}
	}
	return worst
}

// aroundKnee returns the windows that decide the sustained rate.
func (m measured) aroundKnee() (from, to int) {
	if m.steady() {
		return 0, m.capacity.settled
	}
	return max(m.capacity.knee-3*m.second(), 0), m.capacity.settled
}

func (m measured) stealAroundKnee() *float64 {
	from, to := m.aroundKnee()
	return m.stealBetween(m.at(from), m.at(to))
}

// takenByOthers returns the share of the target's cores that went to other processes.
// Interrupts are left out, since most are the target's own packets.
func (m measured) takenByOthers(from, to time.Time) float64 {
	r := m.usage[theTarget].around(from, to)
	if len(r) < 2 || m.Kind == spec.Direct || m.shareCores(spec.TargetRole, spec.GeneratorRole) {
		return 0
	}
	first, last := r[0], r[len(r)-1]
	if last.Cores.Interrupts == 0 { // they were not read
		return 0
	}
	busy := last.Cores.Busy - first.Cores.Busy
	others := busy - (last.Cores.Interrupts - first.Cores.Interrupts) - (last.CPU - first.CPU)
	for name, side := range last.Sides {
		others -= side.CPU - first.Sides[name].CPU
	}
	if others < leastContention {
		return 0
	}
	return ratio(others, busy+last.Cores.Idle-first.Cores.Idle)
}

// crowded reports whether the hypervisor or other processes took enough time to make a figure doubtful.
func (m measured) crowded(from, to time.Time) bool {
	return m.stolen(from, to) || m.takenByOthers(from, to) >= heavyContention
}

func (m measured) stolen(from, to time.Time) bool {
	steal := m.stealBetween(from, to)
	return steal != nil && *steal >= heavySteal
}

func (m measured) siblingsBusy(from, to time.Time) float64 {
	r := m.usage[theTarget].around(from, to)
	if len(r) < 2 {
		return 0
	}
	first, last := r[0].Siblings, r[len(r)-1].Siblings
	if last.Busy-first.Busy < leastContention {
		return 0
	}
	return ratio(last.Busy-first.Busy, last.Busy-first.Busy+last.Idle-first.Idle)
}

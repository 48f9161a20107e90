package analysis

import (
	"fmt"
	"slices"
	"strings"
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
	if i := slices.IndexFunc(m.Rig.Hosts, func(h result.Host) bool { return h.Role == role }); i >= 0 {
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

// steal returns the most that any role lost to the hypervisor between two windows.
func (m measured) steal(from, to int) *float64 { return m.stealBetween(m.at(from), m.at(to)) }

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

func (m measured) stealAroundKnee() *float64 { return m.steal(m.aroundKnee()) }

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

// period is a time in which some of a result's figures were taken.
type period struct {
	name     string
	from, to time.Time
}

func (m measured) periods(f Figures) []period {
	if isTask(m.Turn) {
		first, last := m.Scene.Runs[1], m.Scene.Runs[len(m.Scene.Runs)-1]
		return []period{{"", first.Start, last.Start.Add(last.Elapsed)}}
	}
	from, to := m.aroundKnee()
	periods := []period{{" around the knee", m.at(from), m.at(to)}}
	if m.steady() {
		periods[0].name = ""
	} else if f.Latency != nil {
		from, to = m.referenceSpan()
		periods = append(periods, period{" at the reference rate", m.at(from), m.at(to)})
	}
	for _, hold := range m.refutedHolds() {
		periods = append(periods, period{" in a hold that failed", hold.Start, endOf(hold)})
	}
	return periods
}

// noteCaveats adds what makes a figure doubtful without being the target's fault.
func (r *Result) noteCaveats(m measured) {
	r.notePlacement(m)
	for _, p := range m.periods(r.Figures) {
		if steal := m.stealBetween(p.from, p.to); steal != nil && *steal >= heavySteal {
			r.noteOnce(Degraded, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time%s", percent(*steal), p.name))
		}
		if others := m.takenByOthers(p.from, p.to); others >= heavyContention {
			r.noteOnce(Degraded, "cores_busy", fmt.Sprintf("other processes took %s of the time on its cores%s", percent(others), p.name))
		} else if busy := m.siblingsBusy(p.from, p.to); busy >= busySiblings && !m.besideTheRig() {
			r.noteOnce(Degraded, "cores_busy", fmt.Sprintf("other work kept the sibling hyperthreads of its cores %s busy%s", percent(busy), p.name))
		}
	}
	if !isTask(m.Turn) {
		r.noteLoadCaveats(m)
		r.noteOverloadedThroughout(m)
	}
}

// besideTheRig reports whether the generator or the origins ran on a sibling hyperthread of the target.
func (m measured) besideTheRig() bool {
	siblings := m.host(spec.TargetRole).Siblings
	return m.runsOn(spec.GeneratorRole, siblings) || m.Kind == spec.Proxy && m.runsOn(spec.OriginRole, siblings)
}

func (r *Result) notePlacement(m measured) {
	if confinement := m.Evidence.Confinement; len(confinement) > 0 && confinement[0].Cgroup == "" {
		r.note(Degraded, "limits_unenforced", "it was pinned, but its CPU and memory limits were not enforced: "+confinement[0].Unenforced)
	}
	switch own := m.host(spec.TargetRole); {
	case m.Kind == spec.Direct:
	case m.shareCores(spec.TargetRole, spec.GeneratorRole):
		r.note(Degraded, "cores_shared", "the machine has too few cores to keep the generator off the target's")
	case m.besideTheRig():
		r.note(Degraded, "cores_shared", "the machine has too few physical cores, so the generator or the origins ran on a sibling hyperthread of the target")
	case own.PhysicalCores > 0 && own.PhysicalCores < len(own.CPUs):
		r.note(Degraded, "cores_shared", fmt.Sprintf("its %d CPUs are hyperthreads of only %s", len(own.CPUs), count(own.PhysicalCores, "physical core")))
	}
	if m.Evidence.WorkdirInMemory {
		r.note(Degraded, "workdir_in_memory", "its files lay in RAM, so they count as its memory and no disk was measured: set TMPDIR to a folder on a disk")
	}
}

func (r *Result) noteLoadCaveats(m measured) {
	counts := sum(m.asked())
	if failed := m.failures(counts); m.overBudget(failed, counts) && m.check(spec.CheckErrors).outcome == NotChecked {
		code := "cores_busy"
		if slices.ContainsFunc(m.asked(), func(w result.Window) bool {
			steal := m.steal(w.Index, w.Index+1)
			return steal != nil && *steal >= heavySteal
		}) {
			code = "steal"
		}
		r.noteOnce(Degraded, code, m.check(spec.CheckErrors).evidence)
	} else if m.steady() && !m.overBudget(failed, counts) && m.overBudget(counts.Errors()+counts.Unanswered(), counts) {
		_, why := m.limitIn(stretchOf(m.Ramp, 0, len(m.windows)))
		r.note(Degraded, "load_not_delivered", fmt.Sprintf("the rig held back %s of %s requests. %s", number(counts.Unanswered()), number(counts.Scheduled), strings.TrimSuffix(why, ".")))
	}
	if from, to := m.referenceSpan(); r.Latency != nil {
		if lag, _ := result.Merge(m.windows[min(from, len(m.windows)):min(to, len(m.windows))]...).Lag.Quantile(0.9); lag >= starvedLag {
			r.note(Degraded, "generator_late", fmt.Sprintf("the generator sent one request in ten over %v late, and the latency includes that", brief(lag)))
		}
	}
}

package verdict

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// source is one host of a role.
type source struct {
	role spec.Role
	host int
}

var theTarget = source{role: spec.TargetRole}

// readings is one source's samples, in order of time.
type readings []store.Sample

// use is how hard a role worked over some time. The numbers other than cpu are shares in [0, 1].
type use struct {
	cpu       float64 // in cores
	throttled float64 // of quota periods
	busy      float64 // of the time that its cores had from the hypervisor
	steal     float64
	link      float64 // of the speed of the fullest link
	// sawCores is false where the cores' times were not read, and so busy and steal are unknown.
	sawCores bool
}

// after returns the index of the first sample at or after t, or of the last sample.
func (r readings) after(t time.Time) int {
	i, _ := slices.BinarySearchFunc(r, t, func(s store.Sample, t time.Time) int { return s.Time.Compare(t) })
	return min(i, len(r)-1)
}

// around returns the fewest samples that cover a stretch of time.
func (r readings) around(from, to time.Time) readings {
	if len(r) == 0 {
		return nil
	}
	last := r.after(to)
	return r[min(max(r.after(from.Add(1))-1, 0), last) : last+1]
}

// cpuAt interpolates the CPU counter, by the samples' own stamps.
func (r readings) cpuAt(t time.Time) float64 {
	next := max(r.after(t), 1)
	a, b := r[next-1], r[next]
	return a.CPU.Seconds() + (b.CPU-a.CPU).Seconds()*stats.Ratio(t.Sub(a.Time), b.Time.Sub(a.Time))
}

func (r readings) over(from, to time.Time) (u use, found bool) {
	r = r.around(from, to)
	if len(r) < 2 || !to.After(from) || !r[len(r)-1].Time.After(from) {
		return u, false
	}
	first, last := r[0], r[len(r)-1]
	busy, idle, steal := last.Cores.Busy-first.Cores.Busy, last.Cores.Idle-first.Cores.Idle, last.Cores.Steal-first.Cores.Steal
	u = use{
		cpu:       (r.cpuAt(to) - r.cpuAt(from)) / to.Sub(from).Seconds(),
		throttled: stats.Ratio(last.ThrottledPeriods-first.ThrottledPeriods, last.Periods-first.Periods),
		busy:      stats.Ratio(busy, busy+idle),
		steal:     stats.Ratio(steal, busy+idle+steal),
		sawCores:  busy+idle+steal > 0,
	}
	for _, after := range last.Links {
		if i := slices.IndexFunc(first.Links, func(l store.Link) bool { return l.Name == after.Name }); i >= 0 {
			moved := max(after.Received-first.Links[i].Received, after.Sent-first.Links[i].Sent)
			u.link = max(u.link, stats.Ratio(8*float64(moved), float64(after.Speed)*last.Time.Sub(first.Time).Seconds()))
		}
	}
	return u, true
}

func (r readings) peakMemory() (peak *int64) {
	for _, sample := range r {
		if peak == nil || sample.Memory > *peak {
			peak = &sample.Memory
		}
	}
	return peak
}

// TargetCPU returns the cores that the target used between two windows of the main load.
func (m Measured) TargetCPU(from, to int) (cores float64, found bool) {
	used, found := m.usage[theTarget].over(m.at(from), m.at(to))
	return used.cpu, found
}

// TargetMemory returns the most memory that it used between them, or nil.
func (m Measured) TargetMemory(from, to int) *int64 {
	return m.usage[theTarget].around(m.at(from), m.at(to)).peakMemory()
}

// The shares of the cores' time that make a figure doubtful.
const (
	heavySteal      = 0.1
	heavyContention = 0.15
	busySiblings    = 0.25
	neverIdle       = 0.9
)

// leastContention keeps a few of the kernel's 10 ms ticks from counting as other work.
const leastContention = 100 * time.Millisecond

func (m Measured) host(role spec.Role) result.Host {
	if i := slices.IndexFunc(m.Rig.Hosts, func(h result.Host) bool { return h.Role == string(role) }); i >= 0 {
		return m.Rig.Hosts[i]
	}
	return result.Host{}
}

// cpus returns the cores that a role had.
func (m Measured) cpus(role spec.Role) []int { return m.host(role).CPUs }

// runsOn reports whether a role on the one machine may use any of these cores.
func (m Measured) runsOn(role spec.Role, cpus []int) bool {
	return m.Rig.Shared && slices.ContainsFunc(m.cpus(role), func(cpu int) bool { return slices.Contains(cpus, cpu) })
}

func (m Measured) shareCores(a, b spec.Role) bool { return m.runsOn(a, m.cpus(b)) }

// StealBetween returns the most that any role lost to the hypervisor.
func (m Measured) StealBetween(from, to time.Time) (worst *float64) {
	for _, samples := range m.usage {
		if used, found := samples.over(from, to); found && used.sawCores && (worst == nil || used.steal > *worst) {
			worst = new(stats.Round(used.steal))
		}
	}
	return worst
}

// DecidingTime returns when the figure that ranks was decided: in a task's runs, in a steady load, or around the knee.
func (m Measured) DecidingTime() (from, to time.Time) {
	switch {
	case m.Workload == workload.Task:
		runs := m.Runs()
		return runs[0].Start, runs[len(runs)-1].Start.Add(runs[len(runs)-1].Elapsed)
	case m.Steady():
		return m.at(0), m.at(m.Capacity.Settled)
	}
	return m.at(max(m.Capacity.Knee-3*m.Second(), 0)), m.at(m.Capacity.Settled)
}

// takenByOthers returns the share of the target's cores that went to other processes.
// Interrupts are left out, since most are the target's own packets.
func (m Measured) takenByOthers(from, to time.Time) float64 {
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
	if m.SharesCores() {
		others -= time.Duration(m.Limits.CPUs * float64(last.Time.Sub(first.Time))) // the other side's half
	}
	whole := busy + last.Cores.Idle - first.Cores.Idle
	if others < leastContention || m.keepsStepWithTicks() && stats.Ratio(busy, whole) < neverIdle {
		return 0
	}
	return stats.Ratio(others, whole)
}

// keepsStepWithTicks reports whether the requests came so evenly that each tick of the kernel may have met the target at work.
// A core's busy time is counted in those ticks, and then reads several times too high.
func (m Measured) keepsStepWithTicks() bool {
	const smeared = 5000 // requests per second, above which they are closer than a wake-up is exact
	offered := m.main.Offered
	return m.Workload != workload.Task && offered.From == offered.To && offered.To > 0 && offered.To <= smeared && !offered.Poisson
}

// contended reports whether the hypervisor or other processes took enough time to make a figure doubtful.
func (m Measured) contended(from, to time.Time) bool {
	return m.stolen(from, to) || m.takenByOthers(from, to) >= heavyContention
}

func (m Measured) stolen(from, to time.Time) bool {
	steal := m.StealBetween(from, to)
	return steal != nil && *steal >= heavySteal
}

func (m Measured) siblingsBusy(from, to time.Time) float64 {
	r := m.usage[theTarget].around(from, to)
	if len(r) < 2 {
		return 0
	}
	first, last := r[0].Siblings, r[len(r)-1].Siblings
	if last.Busy-first.Busy < leastContention {
		return 0
	}
	return stats.Ratio(last.Busy-first.Busy, last.Busy-first.Busy+last.Idle-first.Idle)
}

package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// slightlyIdle is the share of its CPU limit that a target may leave unused, if its pace is to be that of its CPU.
	slightlyIdle = 0.05
	// Once the rig's cores are busyRig, a target waits for them at times. At fullRig, any idle time may be their doing.
	busyRig, fullRig = 0.7, 0.9
	// briefStalls is the share of a load that the machine's own stalls may take.
	briefStalls = 0.1
	// RestRate is the load, in requests a second, that shows what a target does when it has next to nothing to do.
	RestRate = 10
)

// Share is what one side did in a paired round.
type Share struct {
	// Rate is the replies a second at saturation, and CPU the cores that it used for them.
	Rate, CPU float64
	// HeldBack says why that rate is not shown to be the target's own limit, or is empty.
	HeldBack string
	// Crowded is set if it had work to do throughout, and the scheduler and not its quota decided how much CPU it got.
	Crowded bool
	// Asleep is the share of the time in which it had nothing to run. A target that its quota holds back is not asleep.
	Asleep float64
	// BusyRig is set if it may have slept while it waited for the generator or the origins.
	BusyRig bool
	// MayWait says why its pace may be set by more than its CPU, or is empty.
	MayWait string
	// Costs holds what it used at the rate that both sides were given. It is empty if it did not hold that, and nil in a round without one.
	Costs map[analysis.Metric]float64
}

// Share reads a paired turn that has figures.
func (m Measured) Share() Share {
	whole := wholeOf(m.main.Load)
	used := m.peakUse(spec.TargetRole, whole)
	share := Share{Rate: capacity.Delivered(m.main.Load), CPU: used.cpu, Costs: m.steadyCosts()}
	within := m.usage[theTarget].within(whole.from, whole.to)
	if len(within) > 1 {
		// The samples around the load would mix in the pauses before and after it.
		used, _ = within.over(within[0].Time, within[len(within)-1].Time)
		share.CPU = used.cpu
	}
	wanted, _ := within.wanted()
	atQuota := m.atCPULimit(used) && m.enforced()
	share.Crowded = !atQuota && wanted >= saturated*float64(len(m.cpus(spec.TargetRole))) && used.busy >= saturatedCores
	stuck := leftStuck(m.main.Load, m.Facts.StreamLimit(), share.Rate)
	switch {
	case stuck:
		share.HeldBack = "Some of its requests were answered long after the round, or never, so a longer load may be slower."
	case !atQuota && !share.Crowded:
		share.HeldBack = m.heldBack(whole)
	}
	rig := max(m.peakUse(spec.GeneratorRole, whole).busy, m.peakUse(spec.OriginRole, whole).busy)
	share.Asleep, share.BusyRig = within.unwanted(math.Ceil(m.Limits.CPUs)), rig >= busyRig
	switch {
	case used.throttled < 0.5 && waitsByItself(within.unwanted(m.Limits.CPUs), rig):
		share.MayWait = fmt.Sprintf("used only %.2f of its %s when it ran alone", share.CPU, phrase.CPUs(m.Limits.CPUs))
	case stuck:
		share.MayWait = "answered some requests very late, or never, when it ran alone"
	case share.Rate > 10*RestRate && m.spinsAtRest():
		share.MayWait = "kept its CPU busy even with almost no load"
	}
	return share
}

// leftStuck reports whether some requests outlasted a closed loop by far more than its queue explains.
// Such requests would hold ever more of the connections if the load went on.
func leftStuck(load result.Load, streams int, rate float64) bool {
	queue := stats.Ratio(float64(load.Connected*streams), rate)
	return load.Elapsed.Seconds() > 1.5*load.Offered.Duration.Seconds()+2*queue
}

// waitsByItself reports whether a target was idle for more of its time than a rig so busy explains.
func waitsByItself(idle, rig float64) bool {
	return rig < fullRig && idle > slightlyIdle+max(rig-busyRig, 0)
}

func (m Measured) enforced() bool {
	return len(m.Evidence.Confinement) > 0 && m.Evidence.Confinement[0].Cgroup != ""
}

// heldBack says what set the pace of a target that did not run out of CPU, unless that was the target itself.
func (m Measured) heldBack(whole span) string {
	switch bottleneck, evidence := m.limitIn(whole); {
	case m.Kind == spec.Direct:
		return "It has no process of its own, so the rig sets its rate."
	case bottleneck != analysis.AtTarget:
		return evidence
	case m.SharesCores():
		return "It did not use up its share of the CPU."
	case m.Kind == spec.Proxy && m.Profile.Origins.Process.Source != "" && !m.atCPULimit(m.peakUse(spec.TargetRole, whole)):
		return "It did not run out of CPU, and its requests may have waited in the origins."
	}
	return ""
}

// within returns the samples that were taken during a stretch of time.
func (r readings) within(from, to time.Time) readings {
	return slices.DeleteFunc(slices.Clone(r), func(s store.Sample) bool { return s.Time.Before(from) || s.Time.After(to) })
}

// wanted returns the cores that a target used or waited for. The median leaves out a stall, and the mean does not.
func (r readings) wanted() (median, mean float64) {
	var cores []float64
	for i := 1; i < len(r); i++ {
		a, b := r[i-1], r[i]
		// A thread that exits takes its waiting time with it.
		cores = append(cores, stats.Ratio(b.CPU-a.CPU+max(b.Queued-a.Queued, 0)+b.Cores.Steal-a.Cores.Steal, b.Time.Sub(a.Time)))
	}
	if cores == nil {
		return 0, 0
	}
	return stats.Median(cores), stat.Mean(cores, nil)
}

// unwanted returns the share of some CPUs that a target neither used nor waited for, without the machine's brief stalls.
func (r readings) unwanted(cpus float64) float64 {
	median, mean := r.wanted()
	return max(1-median/cpus, 1-mean/cpus-briefStalls, 0)
}

// spinsAtRest reports whether a target wants CPU whatever its load, so that a busy CPU does not show that it never waits.
func (m Measured) spinsAtRest() bool {
	load, found := m.steadyLoad()
	if !found || load.Offered.To > RestRate {
		return false
	}
	wanted, _ := m.usage[theTarget].within(load.Start, load.Start.Add(load.Offered.Duration)).wanted()
	return wanted > min(m.Limits.CPUs, 1)/2
}

func (m Measured) steadyLoad() (result.Load, bool) {
	i := slices.IndexFunc(m.Stages, func(s store.Stage) bool { return s.Plan.Kind == stage.Steady && !s.Start.IsZero() })
	if i < 0 {
		return result.Load{}, false
	}
	return m.Stages[i].Load, true
}

func (m Measured) steadyCosts() map[analysis.Metric]float64 {
	load, found := m.steadyLoad()
	if !found {
		return nil
	}
	// The first window pays for cold connections.
	within := m.usage[theTarget].within(load.Start.Add(result.WindowLength), load.Start.Add(load.Offered.Duration))
	if len(within) < 2 || m.holdFailure(load) != "" {
		return map[analysis.Metric]float64{}
	}
	first, last := within[0], within[len(within)-1]
	return map[analysis.Metric]float64{
		analysis.CPUPerRequest: 1e6 * stats.Ratio(last.CPU-first.CPU, last.Time.Sub(first.Time)) / load.Offered.To,
		analysis.PeakMemory:    float64(*within.peakMemory()),
	}
}

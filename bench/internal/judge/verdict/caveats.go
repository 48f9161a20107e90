package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// period is a time in which some of a result's figures were taken.
type period struct {
	name     string
	from, to time.Time
}

func (m Measured) periods() []period {
	start, end := m.DecidingTime()
	periods := []period{{" around the knee", start, end}}
	if m.Steady() || m.Workload == workload.Task {
		periods[0].name = ""
	} else if !m.Capacity.Behind {
		periods[0].name = " at the end of the ramp"
	}
	if periods[0].name != "" && !m.Latency.IsZero() {
		from, to := m.ReferenceSpan()
		periods = append(periods, period{" at the reference rate", m.at(from), m.at(to)})
	}
	for _, hold := range m.failedHolds() {
		periods = append(periods, period{" in a hold that failed", hold.Start, endOf(hold)})
	}
	return periods
}

// noteCaveats adds what makes a figure doubtful without being the target's fault.
func noteCaveats(r *analysis.Result, m Measured) {
	for _, p := range m.periods() {
		if steal := m.StealBetween(p.from, p.to); steal != nil && *steal >= heavySteal {
			degradeOnce(r, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time%s, which can make the target look slower. Run again, or use a machine with dedicated cores", phrase.Percent(*steal), p.name))
		}
		if others := m.takenByOthers(p.from, p.to); others >= heavyContention {
			degradeOnce(r, "cores_busy", fmt.Sprintf("other processes took %s of the time on the target's cores%s. Stop them, or use a quieter machine", phrase.Percent(others), p.name))
		} else if busy := m.siblingsBusy(p.from, p.to); busy >= busySiblings && !m.besideTheRig() {
			degradeOnce(r, "cores_busy", fmt.Sprintf("other work kept the sibling hyperthreads of the target's cores %s busy%s. Stop that work, or use a quieter machine", phrase.Percent(busy), p.name))
		}
	}
	if m.Workload != workload.Task {
		noteLoadCaveats(r, m)
		noteOverloadedThroughout(r, m)
		noteDrops(r, m)
	}
}

// noteDrops tells of datagrams that the kernel dropped. A target that is overloaded does not read its own in time, so those are no caveat.
func noteDrops(r *analysis.Result, m Measured) {
	if dropped := m.main.Dropped; dropped > m.Facts.Main.Scheduled/1000 {
		Note(r, analysis.Degraded, "udp_drops", fmt.Sprintf("the kernel dropped %s datagrams because the generator's sockets were full. Raise net.core.rmem_max on the generator's host", phrase.Number(dropped)))
	}
	if dropped := m.Facts.Dropped(); dropped > 0 {
		Note(r, analysis.OK, "target_udp_drops", fmt.Sprintf("the kernel dropped %s datagrams because the target's socket was full, as is usual under overload", phrase.Number(dropped)))
	}
}

// besideTheRig reports whether the generator or the origins ran on a sibling hyperthread of the target.
func (m Measured) besideTheRig() bool {
	siblings := m.host(spec.TargetRole).Siblings
	return m.runsOn(spec.GeneratorRole, siblings) || m.Kind == spec.Proxy && m.runsOn(spec.OriginRole, siblings)
}

func notePlacement(r *analysis.Result, m Measured) {
	const useMoreCores = ". Use a machine with more cores, or a fleet"
	if confinement := m.Evidence.Confinement; len(confinement) > 0 && confinement[0].Cgroup == "" {
		Note(r, analysis.Degraded, "limits_unenforced", "the target was pinned to its cores, but its CPU and memory limits were not enforced: "+confinement[0].Unenforced)
	}
	switch own := m.host(spec.TargetRole); {
	case m.Kind == spec.Direct:
	case m.shareCores(spec.TargetRole, spec.GeneratorRole):
		Note(r, analysis.Degraded, "cores_shared", "the machine has too few cores, so the generator ran on the target's cores too"+useMoreCores)
	case m.besideTheRig():
		Note(r, analysis.Degraded, "cores_shared", "the machine has too few physical cores, so the generator or the origins ran on a sibling hyperthread of the target"+useMoreCores)
	case own.PhysicalCores > 0 && own.PhysicalCores < len(own.CPUs):
		Note(r, analysis.Degraded, "cores_shared", fmt.Sprintf("the target's %d CPUs are hyperthreads of only %s"+useMoreCores, len(own.CPUs), phrase.Count(own.PhysicalCores, "physical core")))
	}
	if m.Evidence.WorkdirInMemory {
		Note(r, analysis.Degraded, "workdir_in_memory", "the target's files were kept in RAM, so they count as its memory and no disk was measured. Set TMPDIR to a folder on a disk")
	}
}

// noteLoadCaveats says where the rig, and not the target, kept a load from being served as asked.
func noteLoadCaveats(r *analysis.Result, m Measured) {
	asked := m.askedOf(m.main.Windows)
	counts, failed := m.Facts.Failures.Asked, m.Facts.Failures.Failed
	behind := m.Capacity.Behind && !m.main.Offered.Closed
	stolen := func(w result.Window) bool { return m.stolen(m.at(w.Index), m.at(w.Index+1)) }
	switch over, budget := m.Facts.OverBudget(failed, counts), check.Errors.Test(m.Facts); {
	case over && budget.Outcome == check.NotChecked && slices.ContainsFunc(asked, stolen):
		degradeOnce(r, "steal", budget.Evidence)
	case over && budget.Outcome == check.NotChecked:
		degradeOnce(r, "cores_busy", budget.Evidence)
	case over || !m.Steady():
	case (behind || m.Facts.OverBudget(counts.Failures(), capacity.Sum(asked)) || capacity.MissedRate(m.main.Load) != "") && m.rigFellBehind():
		_, why := m.limitIn(wholeOf(m.main.Load))
		Note(r, analysis.Degraded, "load_not_delivered", fmt.Sprintf("the rig carried only %s of the %s req/s that were offered. %s",
			phrase.Number(capacity.Delivered(m.main.Load)), phrase.Number(m.main.Offered.To), strings.TrimSuffix(why, ".")))
	}
	if lag, _ := result.Merge(m.atReference()...).Lag.Quantile(0.9); r.Latency != nil && lag >= starvedLag {
		Note(r, analysis.Degraded, "generator_late", fmt.Sprintf("the generator sent one request in ten at least %v late, and the latency includes that delay. Give the generator more cores, or use a quieter machine", phrase.Duration(lag)))
	}
}

// noteScenario says what a reader of a load scenario's figures must know.
func noteScenario(r *analysis.Result, m Measured) {
	if refused, n := m.unexplained(); n > 0 {
		Note(r, analysis.OK, "refused", "the target refused or redirected some requests, which are not counted as throughput: "+m.Facts.DescribeErrors(refused))
	}
	if !m.Capacity.Behind || m.Limits.CPUs == 0 {
		return
	}
	used, found := m.usage[theTarget].over(m.at(m.Capacity.Knee), m.at(m.Capacity.Settled))
	// A target that its quota holds back still leaves some of it unused, in the periods in which it waits.
	const clearlyUnder = 0.75
	if !found || m.atCPULimit(used) || used.cpu >= clearlyUnder*m.Limits.CPUs {
		return
	}
	busiest, most := "", 0.0
	for _, name := range slices.Sorted(maps.Keys(r.Services.Sides)) {
		if cpu := r.Services.Sides[name].CPU; cpu != nil && *cpu > most {
			busiest, most = fmt.Sprintf("its busiest side service, %s, used %.2f CPUs", name, *cpu), *cpu
		}
	}
	Note(r, analysis.OK, "under_cpu_limit", phrase.WithNote(fmt.Sprintf("at its highest rate the target used only %.2f of its %s, so something other than its CPU limit set the pace", used.cpu, phrase.CPUs(m.Limits.CPUs)), busiest))
}

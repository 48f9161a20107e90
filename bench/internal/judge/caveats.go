package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// period is a time in which some of a result's figures were taken.
type period struct {
	name     string
	from, to time.Time
}

func (m measured) periods(f analysis.Figures) []period {
	if isTask(m.Turn) {
		first, last := m.main.Runs[1], m.main.Runs[len(m.main.Runs)-1]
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
func noteCaveats(r *analysis.Result, m measured) {
	notePlacement(r, m)
	for _, p := range m.periods(r.Figures) {
		if steal := m.stealBetween(p.from, p.to); steal != nil && *steal >= heavySteal {
			degradeOnce(r, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time%s", percent(*steal), p.name))
		}
		if others := m.takenByOthers(p.from, p.to); others >= heavyContention {
			degradeOnce(r, "cores_busy", fmt.Sprintf("other processes took %s of the time on its cores%s", percent(others), p.name))
		} else if busy := m.siblingsBusy(p.from, p.to); busy >= busySiblings && !m.besideTheRig() {
			degradeOnce(r, "cores_busy", fmt.Sprintf("other work kept the sibling hyperthreads of its cores %s busy%s", percent(busy), p.name))
		}
	}
	if !isTask(m.Turn) {
		noteLoadCaveats(r, m)
		noteOverloadedThroughout(r, m)
	}
}

// besideTheRig reports whether the generator or the origins ran on a sibling hyperthread of the target.
func (m measured) besideTheRig() bool {
	siblings := m.host(spec.TargetRole).Siblings
	return m.runsOn(spec.GeneratorRole, siblings) || m.Kind == spec.Proxy && m.runsOn(spec.OriginRole, siblings)
}

func notePlacement(r *analysis.Result, m measured) {
	if confinement := m.Evidence.Confinement; len(confinement) > 0 && confinement[0].Cgroup == "" {
		note(r, analysis.Degraded, "limits_unenforced", "it was pinned, but its CPU and memory limits were not enforced: "+confinement[0].Unenforced)
	}
	switch own := m.host(spec.TargetRole); {
	case m.Kind == spec.Direct:
	case m.shareCores(spec.TargetRole, spec.GeneratorRole):
		note(r, analysis.Degraded, "cores_shared", "the machine has too few cores to keep the generator off the target's")
	case m.besideTheRig():
		note(r, analysis.Degraded, "cores_shared", "the machine has too few physical cores, so the generator or the origins ran on a sibling hyperthread of the target")
	case own.PhysicalCores > 0 && own.PhysicalCores < len(own.CPUs):
		note(r, analysis.Degraded, "cores_shared", fmt.Sprintf("its %d CPUs are hyperthreads of only %s", len(own.CPUs), count(own.PhysicalCores, "physical core")))
	}
	if m.Evidence.WorkdirInMemory {
		note(r, analysis.Degraded, "workdir_in_memory", "its files lay in RAM, so they count as its memory and no disk was measured: set TMPDIR to a folder on a disk")
	}
}

// noteLoadCaveats says where the rig, and not the target, kept a load from being served as asked.
func noteLoadCaveats(r *analysis.Result, m measured) {
	asked := m.asked()
	counts, failed := m.answerable(asked)
	stolen := func(w result.Window) bool { return m.stolen(m.at(w.Index), m.at(w.Index+1)) }
	switch over, budget := m.overBudget(failed, counts), m.check(spec.CheckErrors); {
	case over && budget.outcome == analysis.NotChecked && slices.ContainsFunc(asked, stolen):
		degradeOnce(r, "steal", budget.evidence)
	case over && budget.outcome == analysis.NotChecked:
		degradeOnce(r, "cores_busy", budget.evidence)
	case over || !m.steady():
	case (m.overBudget(counts.Failures(), sum(asked)) || missedRate(m.main.Load) != "") && m.rigFellBehind():
		_, why := m.limitIn(wholeOf(m.main.Load))
		note(r, analysis.Degraded, "load_not_delivered", fmt.Sprintf("the rig carried only %s of the %s req/s that were asked for. %s",
			number(delivered(m.main.Load)), number(m.main.Offered.To), strings.TrimSuffix(why, ".")))
	}
	if from, to := m.referenceSpan(); r.Latency != nil {
		if lag, _ := result.Merge(m.windows[min(from, len(m.windows)):min(to, len(m.windows))]...).Lag.Quantile(0.9); lag >= starvedLag {
			note(r, analysis.Degraded, "generator_late", fmt.Sprintf("the generator sent one request in ten over %v late, and the latency includes that", brief(lag)))
		}
	}
}

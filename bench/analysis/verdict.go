package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// judge returns the result of one turn.
func judge(turn result.Turn) Result {
	r := describe(turn)
	capacity, found := capacityOf(turn)
	m := measure(turn, capacity)
	if r.noteEnding(turn); isTask(turn) {
		r.noteFailedRun(turn.Scene.Runs)
	}
	if r.Status != OK || !found {
		// Not finishing does not excuse a success that was false.
		if proof := m.check(spec.CheckProof); proof.outcome == Broken {
			r.note(Invalid, string(spec.CheckProof), proof.evidence)
		} else if r.Status == OK {
			r.note(Failed, "too_short", "it ended before its first window or timed run did")
		}
		r.Output = turn.Output
		return r
	}
	// A server that bench did not start, as under bench load, is measured and not judged.
	if turn.Limits != (spec.Limits{}) || turn.Scene != nil {
		r.Checks = m.checks()
	}
	for _, check := range r.Checks {
		if check.Outcome == Broken {
			r.note(Invalid, string(check.Check), check.Evidence)
		}
	}
	switch {
	case r.Status == Invalid:
		return r
	case isTask(turn):
		r.Figures = m.taskFigures()
	case turn.Scene != nil:
		r.Figures = m.scenarioFigures()
		r.noteScenario(m)
	default:
		r.Figures = m.figures()
	}
	r.noteCaveats(m)
	return r
}

// severity orders statuses, so that the worst of several stands.
var severity = []Status{OK, Degraded, Skipped, Failed, Invalid}

func (r *Result) note(status Status, code, message string) {
	r.Reasons = append(r.Reasons, Reason{code, message})
	r.worsen(status)
}

func (r *Result) worsen(status Status) {
	r.Status = severity[max(slices.Index(severity, r.Status), slices.Index(severity, status))]
}

func (r *Result) noteEnding(turn result.Turn) {
	if n := len(turn.Evidence.Confinement); n > 0 && turn.Evidence.Confinement[n-1].OOMKills > 0 {
		r.note(Failed, "oom_kill", fmt.Sprintf("the kernel killed %d of its processes for going over the memory limit of %s MiB",
			turn.Evidence.Confinement[n-1].OOMKills, number(turn.Limits.Memory>>20)))
	}
	switch turn.Ending {
	case result.Completed, result.Collapsed:
	case result.Skipped:
		r.note(Skipped, string(turn.Ending), turn.Cause)
	default:
		r.note(Failed, cmp.Or(string(turn.Ending), "cut_off"), cmp.Or(turn.Cause, "the run ended before this turn did"))
	}
}

// noteCaveats adds what makes a figure doubtful without being the target's fault.
func (r *Result) noteCaveats(m measured) {
	if confinement := m.Evidence.Confinement; len(confinement) > 0 && confinement[0].Cgroup == "" {
		r.note(Degraded, "limits_unenforced", "it was pinned, but its CPU and memory limits were not enforced: "+confinement[0].Unenforced)
	}
	if m.Kind != spec.Direct && m.shareCores(spec.TargetRole, spec.GeneratorRole) {
		r.note(Degraded, "cores_shared", "the machine has too few cores to keep the generator off the target's")
	}
	counts, excused := m.errorsBelowKnee()
	atReference := m.steal(m.referenceSpan())
	switch {
	case r.Steal != nil && *r.Steal >= heavySteal && m.Ramp.Offered.From == m.Ramp.Offered.To:
		r.note(Degraded, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time", percent(*r.Steal)))
	case r.Steal != nil && *r.Steal >= heavySteal:
		r.note(Degraded, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time around the knee", percent(*r.Steal)))
	case excused > 0 && m.overBudget(counts.Errors(), counts):
		r.note(Degraded, "steal", fmt.Sprintf("%s requests below the knee failed while the hypervisor took the cores", number(excused)))
	case r.Latency != nil && atReference != nil && *atReference >= heavySteal:
		r.note(Degraded, "steal", fmt.Sprintf("the hypervisor took %s of the cores' time at the reference rate", percent(*atReference)))
	}
}

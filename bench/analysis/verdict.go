package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	if r.Status == OK && found && !isTask(turn) {
		r.noteRecovery(m)
	}
	if !r.Measured() || !found {
		// Not finishing does not excuse a success that was false.
		if proof := m.check(spec.CheckProof); proof.outcome == Broken {
			r.note(Invalid, string(spec.CheckProof), proof.evidence)
		} else if r.Status == OK {
			r.note(Failed, "too_short", "it ended before its first window or timed run did")
		}
	} else {
		r.judgeFinished(m)
	}
	if r.Status == Failed || !r.Measured() && len(r.Checks) == 0 {
		r.Output = turn.Output
	}
	if len(turn.Warnings) > 0 {
		r.note(OK, "cleanup", strings.Join(turn.Warnings, "; "))
	}
	return r
}

// judgeFinished checks a turn that ran to its end, and gives it figures if it passes.
func (r *Result) judgeFinished(m measured) {
	r.Checks = m.checks()
	for _, check := range r.Checks {
		if check.Outcome == Broken {
			r.note(Invalid, string(check.Check), check.Evidence)
		}
	}
	if r.Status != Invalid {
		r.noteHolds(m)
	}
	switch {
	case isTask(m.Turn) && r.Measured():
		r.Figures = m.taskFigures()
	case isTask(m.Turn):
		return
	case !r.Measured():
		// These two tell why there are no others.
		r.ErrorRate, r.Hold = m.errorRate(), m.lastHold()
		return
	case m.Scene != nil:
		r.Figures = m.scenarioFigures()
		r.noteScenario(m)
	default:
		r.Figures = m.figures()
	}
	r.noteCaveats(m)
}

// severity orders statuses, so that the worst of several stands.
var severity = []Status{OK, Degraded, Skipped, Failed, Invalid}

func (r *Result) note(status Status, code, message string) {
	r.Reasons = append(r.Reasons, Reason{code, message})
	r.worsen(status)
}

// degradeOnce keeps the first message for a code.
func (r *Result) degradeOnce(code, message string) {
	if !r.hasReason(code) {
		r.note(Degraded, code, message)
	}
}

func (r Result) hasReason(code string) bool {
	return slices.ContainsFunc(r.Reasons, func(known Reason) bool { return known.Code == code })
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

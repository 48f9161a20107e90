package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// judge returns the result of one turn.
func judge(turn store.Turn) analysis.Result {
	r := describe(turn)
	capacity, found := capacityOf(turn)
	m := measure(turn, capacity)
	if noteEnding(&r, turn); isTask(turn) {
		noteFailedRun(&r, turn.Main().Runs)
	}
	if r.Status == analysis.OK && found && !isTask(turn) {
		noteRecovery(&r, m)
	}
	if !r.Measured() || !found {
		// Not finishing does not excuse a success that was false.
		if proof := m.check(spec.CheckProof); proof.outcome == analysis.Broken {
			note(&r, analysis.Invalid, string(spec.CheckProof), proof.evidence)
		} else if r.Status == analysis.OK {
			note(&r, analysis.Failed, "too_short", "it ended before its first window or timed run did")
		}
	} else {
		judgeFinished(&r, m)
	}
	if r.Status == analysis.Failed || !r.Measured() && len(r.Checks) == 0 {
		r.Output = turn.Output
	}
	if len(turn.Warnings) > 0 {
		note(&r, analysis.OK, "cleanup", strings.Join(turn.Warnings, "; "))
	}
	return r
}

// judgeFinished checks a turn that ran to its end, and gives it figures if it passes.
func judgeFinished(r *analysis.Result, m measured) {
	r.Checks = m.checks()
	for _, check := range r.Checks {
		if check.Outcome == analysis.Broken {
			note(r, analysis.Invalid, string(check.Check), check.Evidence)
		}
	}
	if r.Status != analysis.Invalid {
		noteHolds(r, m)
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
	case m.Scenario != nil:
		r.Figures = m.scenarioFigures()
		noteScenario(r, m)
	default:
		r.Figures = m.figures()
	}
	noteCaveats(r, m)
}

// severity orders statuses, so that the worst of several stands.
var severity = []analysis.Status{analysis.OK, analysis.Degraded, analysis.Skipped, analysis.Failed, analysis.Invalid}

func note(r *analysis.Result, status analysis.Status, code, message string) {
	r.Reasons = append(r.Reasons, analysis.Reason{Code: code, Message: message})
	worsen(r, status)
}

// degradeOnce keeps the first message for a code.
func degradeOnce(r *analysis.Result, code, message string) {
	if !hasReason(*r, code) {
		note(r, analysis.Degraded, code, message)
	}
}

func hasReason(r analysis.Result, code string) bool {
	return slices.ContainsFunc(r.Reasons, func(known analysis.Reason) bool { return known.Code == code })
}

func worsen(r *analysis.Result, status analysis.Status) {
	r.Status = severity[max(slices.Index(severity, r.Status), slices.Index(severity, status))]
}

func noteEnding(r *analysis.Result, turn store.Turn) {
	if n := len(turn.Evidence.Confinement); n > 0 && turn.Evidence.Confinement[n-1].OOMKills > 0 {
		note(r, analysis.Failed, "oom_kill", fmt.Sprintf("the kernel killed %d of its processes for going over the memory limit of %s MiB",
			turn.Evidence.Confinement[n-1].OOMKills, number(turn.Limits.Memory>>20)))
	}
	switch turn.Ending {
	case store.Completed, store.Collapsed:
	case store.Skipped:
		note(r, analysis.Skipped, string(turn.Ending), turn.Cause)
	default:
		note(r, analysis.Failed, cmp.Or(string(turn.Ending), "cut_off"), cmp.Or(turn.Cause, "the run ended before this turn did"))
	}
}

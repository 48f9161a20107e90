// Package verdict judges one turn: its status and reasons, its checks, its bottleneck, and the stage that must follow.
// It imports the data types (analysis, result, spec, stage, store), catalog and judge's capacity, check and helpers.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Judge returns the result of one turn, as yet without its numeric figures, and what those are derived from.
func Judge(turn store.Turn) (analysis.Result, Measured) {
	m := Measure(turn)
	r := describe(turn, m.Profile)
	noteEnding(&r, turn)
	noteFailedRun(&r, m.main.Runs)
	if r.Status == analysis.OK && m.enough && m.Workload != workload.Task {
		noteRecovery(&r, m)
	}
	switch proof := check.Proof.Apply(m.Facts); {
	case r.Measured() && m.enough:
		m.judgeFinished(&r)
	case proof.Outcome == check.Broken: // not finishing does not excuse a success that was false
		Note(&r, analysis.Invalid, check.Proof.Name, proof.Evidence)
	case r.Status == analysis.OK:
		Note(&r, analysis.Failed, "too_short", "the turn ended before anything was measured: it had no whole window of load, and no timed run of a task")
	}
	if r.Status == analysis.Failed || !r.Measured() && len(r.Checks) == 0 {
		r.Output = turn.Output
	}
	if len(turn.Warnings) > 0 {
		Note(&r, analysis.OK, "cleanup", strings.Join(turn.Warnings, "; "))
	}
	m.Services = r.Services
	return r, m
}

// judgeFinished checks a turn that ran to its end.
func (m *Measured) judgeFinished(r *analysis.Result) {
	for _, c := range check.All() {
		if m.adHoc() && !c.External || c.When != nil && !c.When(m.Facts.Settings) {
			continue
		}
		found := c.Apply(m.Facts)
		r.Checks = append(r.Checks, analysis.CheckResult{Check: spec.Check(c.Name), Outcome: analysis.Outcome(found.Outcome), Evidence: found.Evidence})
		if found.Outcome == check.Broken {
			Note(r, analysis.Invalid, c.Name, found.Evidence)
		}
	}
	if r.Status != analysis.Invalid {
		noteHolds(r, *m)
	}
	// The hold may tell why there are no figures.
	r.Hold = m.holdOutcome()
	if r.Measured() {
		m.addDetails(&r.Figures)
	}
	// So may an entry's errors.
	r.Mix = m.describeMix()
	if !r.Measured() {
		return
	}
	noteEvents(r, *m)
	noteUnsentEntries(r)
	if m.Workload == workload.Scenario {
		noteScenario(r, *m)
	}
	notePlacement(r, *m)
	// What else runs on the machine is what a pair cancels.
	if m.Pairing == nil {
		noteCaveats(r, *m)
	}
}

// Severity orders statuses, so that the worst of several stands.
var Severity = []analysis.Status{analysis.OK, analysis.Degraded, analysis.Skipped, analysis.Failed, analysis.Invalid}

// Note adds a reason, and makes the status at least as bad as the given one.
func Note(r *analysis.Result, status analysis.Status, code, message string) {
	r.Reasons = append(r.Reasons, analysis.Reason{Code: code, Message: message})
	r.Status = Severity[max(slices.Index(Severity, r.Status), slices.Index(Severity, status))]
}

// degradeOnce keeps the first message for a code.
func degradeOnce(r *analysis.Result, code, message string) {
	if !HasReason(*r, code) {
		Note(r, analysis.Degraded, code, message)
	}
}

// HasReason reports whether a result has a reason with this code.
func HasReason(r analysis.Result, code string) bool {
	return slices.ContainsFunc(r.Reasons, func(known analysis.Reason) bool { return known.Code == code })
}

func noteEnding(r *analysis.Result, turn store.Turn) {
	if n := len(turn.Evidence.Confinement); n > 0 && turn.Evidence.Confinement[n-1].OOMKills > 0 {
		Note(r, analysis.Failed, "oom_kill", fmt.Sprintf("the kernel killed %d of the target's processes for going over the memory limit of %s MiB. Raise that limit, or make the target use less",
			turn.Evidence.Confinement[n-1].OOMKills, phrase.Number(turn.Limits.Memory>>20)))
	}
	switch turn.Ending {
	case store.Completed, store.Collapsed:
	case store.Skipped, store.Unpaired:
		Note(r, analysis.Skipped, string(turn.Ending), turn.Cause)
	default:
		Note(r, analysis.Failed, cmp.Or(string(turn.Ending), "cut_off"), cmp.Or(turn.Cause, "the run ended before this turn did"))
	}
}

// describe returns what a result says of a turn, whatever its outcome.
func describe(turn store.Turn, profile spec.Profile) analysis.Result {
	main := turn.Main()
	s := analysis.Settings{
		Profile: profile, ClosedLoop: main.Plan.Schedule.Closed, External: turn.External, Limits: turn.Limits, Rig: turn.Rig,
		Engine: main.Engine, Threads: main.Threads, TLS: main.TLS, Sessions: main.Sessions, BenchVersion: turn.BenchVersion, Environment: turn.Environment,
	}
	r := analysis.Result{
		Target: turn.Target, Kind: turn.Kind, Version: turn.Version, Profile: s.Profile.Name, Limits: turn.Limits.Name,
		Runtime: turn.Runtime, Images: turn.Images, Source: turn.Source, Definition: turn.Definition, Fingerprint: turn.Fingerprinted(),
		VariantOf: turn.VariantOf, Vars: turn.Vars, Listed: turn.Listed,
		Status: analysis.OK, Reasons: []analysis.Reason{}, Rounds: 1, Checks: []analysis.CheckResult{}, Counts: capacity.Sum(main.Windows),
	}
	if place := turn.Place; !place.Run.IsZero() {
		r.Order = []analysis.Place{{Run: place.Run, Round: turn.Round, Turn: place.Turn}}
	}
	r.Counts.Add(countRuns(main.Runs))
	if c := turn.Scenario; c != nil {
		r.Suite, r.Scenario, r.Instance = c.Suite, c.Definition.Name, instanceOf(turn)
		// The suite's request is the same for every target, and holds nothing that a set-up step captured.
		s.Scenario, s.Fixtures, s.Profile.Request = &c.Definition, c.Fixtures, c.Definition.Request
		s.ClosedLoop = c.Definition.Load != nil && c.Definition.Load.Closed()
		s.Route = routeOf(c.Definition.Request, main.Plan)
	}
	r.Settings = PublishableSettings(s)
	return r
}

// PublishableSettings returns the settings without what may be a secret, which those of an earlier release may hold.
func PublishableSettings(s analysis.Settings) analysis.Settings {
	s.Profile = store.PublishableProfile(s.Profile)
	if s.Scenario != nil {
		s.Scenario = new(*s.Scenario)
		s.Scenario.Request = store.Publishable(s.Scenario.Request)
	}
	return s
}

func countRuns(runs []store.TaskRun) (total result.Counts) {
	for _, run := range runs {
		c := result.Counts{Scheduled: 1, Sent: 1}
		if run.Status != 0 {
			c.Statuses = map[int]int64{run.Status: 1}
		}
		switch {
		case run.Unmet != "":
			c.Failed = map[result.Class]int64{result.Mismatch: 1}
		case run.Failure == "":
			c.OK, c.BytesIn = 1, run.Reply
		case run.Status == 0 || run.Status/100 == 2:
			c.Failed = map[result.Class]int64{result.Unfinished: 1}
		default:
			c.Failed = map[result.Class]int64{result.Status: 1}
		}
		total.Add(c)
	}
	return total
}

func noteFailedRun(r *analysis.Result, runs []store.TaskRun) {
	if i := slices.IndexFunc(runs, func(run store.TaskRun) bool { return run.Failure != "" }); i >= 0 {
		Note(r, analysis.Failed, "task_failed", phrase.WithNote(fmt.Sprintf("run %d of %d failed: %s", i+1, len(runs), runs[i].Failure), check.StatusHint(runs[i].Status)))
	}
}

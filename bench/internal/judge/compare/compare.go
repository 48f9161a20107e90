// Package compare says what changed between runs or targets, and rules on a run by a gate.
// It imports analysis, result, spec, figure, verdict and judge's helpers.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// oneSitting is how far apart two runs may start before the machine's drift is worth a warning.
const oneSitting = 12 * time.Hour

// unlikeMachines is the code of a note or a doubt on sides that ran on different models of CPU.
const unlikeMachines = "unlike_machines"

// Comparison is the changes between two sets of results.
type Comparison struct {
	MinEffect float64           `json:"min_effect"`
	Changes   []analysis.Change `json:"changes"`
	// Notes says what could not be compared, and what to keep in mind of the rest.
	// The code of a note on a result that is not ok is that result's status.
	Notes []analysis.Reason `json:"notes"`
}

// Passed reports whether nothing regressed, failed, was invalid or was left unmeasured.
func (c Comparison) Passed() bool {
	return !slices.ContainsFunc(c.Changes, func(change analysis.Change) bool { return change.Finding == analysis.Regressed }) &&
		!slices.ContainsFunc(c.Notes, func(note analysis.Reason) bool {
			return slices.Contains([]string{string(analysis.Failed), string(analysis.Invalid), incomplete}, note.Code)
		})
}

// Add joins another comparison of the same minimum effect to c.
func (c *Comparison) Add(other Comparison) {
	c.MinEffect, c.Changes = other.MinEffect, append(append([]analysis.Change{}, c.Changes...), other.Changes...)
	c.Notes = append([]analysis.Reason{}, seq.Distinct(slices.Concat(c.Notes, other.Notes), func(note analysis.Reason) analysis.Reason { return note })...)
}

// Runs sets each result of after against its like in before. Results with
// different fingerprints are an error that names the fields that differ.
// Without metrics, it compares the default ones.
func Runs(before, after analysis.Report, minEffect float64, metrics ...analysis.Metric) (Comparison, error) {
	if err := cmp.Or(checkResults(before), checkResults(after)); err != nil {
		return Comparison{}, err
	}
	if !slices.ContainsFunc(after.Results, func(r analysis.Result) bool { return len(resultsOf(before, nameIn(before, r))) > 0 }) {
		return Comparison{}, fmt.Errorf("the runs have no target in common: the old one has %s, and the new one %s. To compare two different targets, name them with --target OLD,NEW", targetNames(before), targetNames(after))
	}
	return comparer{oldName: "the old run", newName: "the new run", metrics: metrics}.compare(before, after, minEffect)
}

// Targets is Runs for one target of before and one of after, which may be the same report.
func Targets(before, after analysis.Report, oldTarget, newTarget string, minEffect float64, metrics ...analysis.Metric) (Comparison, error) {
	earlierName := oldTarget
	if own := resultsOf(after, oldTarget); own != nil {
		earlierName = nameIn(before, own[0])
	}
	before, oldErr := only(before, earlierName)
	after, newErr := only(after, newTarget)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return Comparison{}, err
	}
	if oldTarget == newTarget {
		return Runs(before, after, minEffect, metrics...)
	}
	return comparer{oldName: "the old side", newName: "the new side", against: earlierName, metrics: metrics}.compare(before, after, minEffect)
}

// checkResults refuses the report of bench versus or bench bisect.
func checkResults(r analysis.Report) error {
	if len(r.Results) == 0 && len(r.Pairs) > 0 {
		return fmt.Errorf("the run holds only the pair of %s and %s, and no results to compare: judge the pair with bench gate, or measure results with bench run", r.Pairs[0].Base, r.Pairs[0].Target)
	}
	if len(r.Results) == 0 && len(r.Bisections) > 0 {
		return errors.New("the run holds only a bisection, and no results to compare: measure results with bench run")
	}
	return nil
}

func resultsOf(r analysis.Report, target string) []analysis.Result {
	return seq.Filter(r.Results, func(res analysis.Result) bool { return res.Target == target })
}

func only(r analysis.Report, target string) (analysis.Report, error) {
	results := resultsOf(r, target)
	if results == nil {
		return r, cmp.Or(checkResults(r), fmt.Errorf("the run has no target %q; it has %s", target, targetNames(r)))
	}
	r.Results = results
	return r, nil
}

func targetNames(r analysis.Report) string {
	names := seq.Distinct(r.Results, func(res analysis.Result) string { return res.Target })
	slices.Sort(names)
	return cmp.Or(phrase.List(names), "none")
}

// comparer builds a Comparison.
type comparer struct {
	Comparison
	oldName, newName string
	// against is the old side's target, if that is not the new side's.
	against string
	metrics []analysis.Metric
}

func (c *comparer) addNote(code, format string, args ...any) {
	if note := (analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

func (c comparer) compare(before, after analysis.Report, minEffect float64) (Comparison, error) {
	if err := errors.Join(append(seq.Map(c.metrics, figure.CheckName), checkShare("the minimum effect", minEffect))...); err != nil {
		return Comparison{}, err
	}
	if err := errors.Join(seq.Map(c.metrics, func(m analysis.Metric) error { return figure.CheckPart(m, after.Results) })...); err != nil {
		return Comparison{}, err
	}
	c.Comparison = Comparison{MinEffect: minEffect, Changes: []analysis.Change{}, Notes: []analysis.Reason{}}
	if after.Incomplete != "" {
		c.addNote(incomplete, "%s is incomplete: %s", c.newName, after.Incomplete)
	}
	var changed, foreign []mismatch
	paired := map[int]bool{}
	for _, now := range after.Results {
		c.noteStatus(now, c.newName)
		i, match := closest(before, cmp.Or(c.against, nameIn(before, now)), now)
		if match < sameNames {
			c.addNote("unmatched", "%s is not compared, since it is not in %s", now.Subject(), c.oldName)
			if match == sameTarget {
				foreign = append(foreign, mismatch{now.Subject(), differing(before.Results[i], now)})
			}
			continue
		}
		old := before.Results[i]
		paired[i] = true
		c.noteStatus(old, c.oldName)
		switch {
		case !old.Measured() || !now.Measured():
		case runResult{&old, &before}.sharesRounds(runResult{&now, &after}):
			c.addNote("shared_rounds", "%s is not compared, since both sides have some of the same rounds", now.Subject())
		case match == sameNames:
			changed = append(changed, mismatch{now.Subject(), differing(old, now)})
		default:
			c.noteVars(old, now)
			c.add(old, now)
		}
	}
	if len(paired) == 0 {
		return Comparison{}, cmp.Or(refuse(foreign), errors.New("the two sides have no profile or scenario in common: measure both under the same one"))
	}
	if err := refuse(changed); err != nil {
		return Comparison{}, err
	}
	for i, old := range before.Results {
		if !paired[i] {
			c.addNote("unmatched", "%s is not compared, since it is not in %s", old.Subject(), c.newName)
		}
	}
	if warning := driftWarning(before, after); warning != "" {
		c.addNote("drift", "%s", warning)
	}
	c.Changes = seq.Map(c.Changes, described)
	return c.Comparison, nil
}

func (c *comparer) noteStatus(r analysis.Result, side string) {
	if r.Status != analysis.OK {
		c.addNote(string(r.Status), "in %s, %s %s", side, r.Subject(), outcomeOf(r))
	}
}

func (c *comparer) add(old, now analysis.Result) {
	if scenario := now.Settings.Scenario; c.against != "" && scenario != nil && scenario.Unlike != "" {
		c.addNote("unlike", "%s is not compared with another target: %s", now.Subject(), scenario.Unlike)
		return
	}
	unlike := !onLikeMachine(&now, &old)
	if unlike {
		c.addNote(unlikeMachines, "%s ran on %s, and %s on %s, so a difference may be the machine's: measure both on one model of CPU",
			c.oldName, CPUModelsOf(old.Settings.Rig), c.newName, CPUModelsOf(now.Settings.Rig))
	}
	for _, f := range figure.Select(c.metrics...) {
		change, had, has := changeOf(old, now, f)
		if had && has && (lacksRounds(old, f) || lacksRounds(now, f)) {
			c.addNote("no_rounds", "one side has only the median of some figures, and a test needs every round (%s)", renderAgain)
		}
		change.Against = c.against
		switch {
		case !had && (!has || f.Flawless(now)):
		case !had:
			c.addNote("no_figure", "in %s, %s", c.oldName, lacking(old, f))
		case !has:
			c.addNote("no_figure", "in %s, %s", c.newName, lacking(now, f))
		case !setDelta(&change):
			c.addNote("from_zero", "%s", fromZero(change))
		case unlike:
			change.Finding, change.UnlikeMachines = analysis.Inconclusive, true
			c.Changes = append(c.Changes, change)
		default:
			conclude(&change, testDelta(change, 0), stats.Alpha, c.MinEffect)
			c.Changes = append(c.Changes, change)
		}
	}
}

// renderAgain is the cure for a figure, or its rounds, that an earlier release did not write.
const renderAgain = "if an earlier release wrote this report.json, judge its folder instead, or write it again with bench report or terraform apply -replace"

func lacking(r analysis.Result, f *figure.Figure) string {
	text := fmt.Sprintf("%s has no %s", r.Subject(), f.Title)
	switch {
	case !f.Applies(r):
		return text
	case f.WhyAbsent != nil:
		return phrase.WithNote(text, f.WhyAbsent(r))
	case f.Name != analysis.ErrorRate && f.Part == figure.OfEntry:
		return phrase.WithNote(text, "none of its requests was tried")
	case r.Settings.External && f.Name != analysis.ErrorRate:
		return phrase.WithNote(text, figure.NotStarted)
	}
	return phrase.WithNote(text, renderAgain)
}

// lacksRounds reports whether a result of several rounds has a single value of a figure.
func lacksRounds(r analysis.Result, f *figure.Figure) bool {
	spread, _ := f.Spread(r)
	return r.Rounds > 1 && len(spread.Rounds) == 1
}

func fromZero(c analysis.Change) string {
	return fmt.Sprintf("%s: %s rose from 0 to %s. A rise from 0 is no percentage, so it was not judged: a threshold can limit it", c.Subject, figureOf(c).Title, figureOf(c).Unit.Format(c.New.Median, false))
}

// driftWarning is empty for two runs of one sitting.
func driftWarning(before, after analysis.Report) string {
	old, now := LastStarted(before), LastStarted(after)
	if now.Sub(old).Abs() <= oneSitting {
		return ""
	}
	return fmt.Sprintf("the runs are of %s and %s, so the machine's speed may have changed between them: measure both on one day, or use a gate with a history or controls",
		old.UTC().Format(time.DateOnly), now.UTC().Format(time.DateOnly))
}

// mismatch is a pair of results whose fingerprints differ.
type mismatch struct {
	subject analysis.Subject
	fields  string
}

// refuse returns nil without any mismatch, and gives each set of fields once.
func refuse(all []mismatch) error {
	return errors.Join(seq.Map(seq.GroupBy(all, func(m mismatch) string { return m.fields }), func(same []mismatch) error {
		return fmt.Errorf("%s cannot be compared: the fingerprints differ in %s. Measure both sides with the same settings", same[0].subject, same[0].fields)
	})...)
}

package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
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

// Compare sets each result of after against its like in before. Results with
// different fingerprints are an error that names the fields that differ.
func Compare(before, after analysis.Report, minEffect float64) (Comparison, error) {
	if !slices.ContainsFunc(after.Results, func(r analysis.Result) bool { return len(resultsOf(before, r.Target)) > 0 }) {
		return Comparison{}, fmt.Errorf("the runs have no target in common: the old one has %s, and the new one %s", targetNames(before), targetNames(after))
	}
	return comparer{oldName: "the old run", newName: "the new run"}.compare(before, after, minEffect)
}

// CompareTargets is Compare for one target of before and one of after, which may be the same report.
func CompareTargets(before, after analysis.Report, oldTarget, newTarget string, minEffect float64) (Comparison, error) {
	var err error
	if before, err = only(before, oldTarget); err != nil {
		return Comparison{}, err
	}
	if after, err = only(after, newTarget); err != nil {
		return Comparison{}, err
	}
	if oldTarget == newTarget {
		return Compare(before, after, minEffect)
	}
	return comparer{oldName: "the old side", newName: "the new side", against: oldTarget}.compare(before, after, minEffect)
}

func resultsOf(r analysis.Report, target string) []analysis.Result {
	return filter(r.Results, func(res analysis.Result) bool { return res.Target == target })
}

func only(r analysis.Report, target string) (analysis.Report, error) {
	results := resultsOf(r, target)
	if results == nil {
		return r, fmt.Errorf("the run has no target %q; it has %s", target, targetNames(r))
	}
	r.Results = results
	return r, nil
}

func targetNames(r analysis.Report) string {
	names := collect(r.Results, func(res analysis.Result) string { return res.Target })
	slices.Sort(names)
	return cmp.Or(list(slices.Compact(names)), "none")
}

// likeness is how well one result stands for another of an earlier run.
type likeness int

const (
	unrelated  likeness = iota
	sameTarget          // under another profile or other limits
	sameNames           // whose settings have changed
	sameSettings
	sameInAll
)

func likenessOf(old analysis.Result, want analysis.Subject, fingerprint string) likeness {
	switch named, set := old.Subject() == want, old.Fingerprint == fingerprint; {
	case old.Target != want.Target || old.Scenario != want.Scenario:
		return unrelated
	case named && set:
		return sameInAll
	case set:
		return sameSettings
	case named:
		return sameNames
	}
	return sameTarget
}

// closest returns the index of the result that best stands for r, if that were of the given target.
// Where a report gathers runs of several machines, it prefers a like one.
func closest(r analysis.Report, target string, to analysis.Result) (index int, best likeness) {
	want := to.Subject()
	want.Target = target
	for i := range r.Results {
		if r.Results[i].Target != target {
			continue
		}
		l := likenessOf(r.Results[i], want, to.Fingerprint)
		if l > best || l == best && l >= sameSettings && onLikeMachine(&to, &r.Results[i]) && !onLikeMachine(&to, &r.Results[index]) {
			index, best = i, l
		}
	}
	return index, best
}

// differing names what gives two results different fingerprints.
func differing(old, now analysis.Result) string {
	return cmp.Or(list(collect(analysis.Differences(old.Settings, now.Settings), analysis.Difference.String)), "the request's header values or body")
}

func onLikeMachine(r *analysis.Result, other *analysis.Result) bool {
	return likeMachines(r.Settings.Rig, other.Settings.Rig)
}

// comparer builds a Comparison.
type comparer struct {
	Comparison
	oldName, newName string
	// against is the old side's target, if that is not the new side's.
	against string
}

func (c *comparer) note(code, format string, args ...any) {
	if note := (analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

func (c comparer) compare(before, after analysis.Report, minEffect float64) (Comparison, error) {
	if err := checkShare("the minimum effect", minEffect); err != nil {
		return Comparison{}, err
	}
	c.Comparison = Comparison{MinEffect: minEffect, Changes: []analysis.Change{}, Notes: []analysis.Reason{}}
	if after.Incomplete != "" {
		c.note(incomplete, "%s is incomplete: %s", c.newName, after.Incomplete)
	}
	var changed, foreign refusal
	paired := map[int]bool{}
	for _, now := range after.Results {
		c.noteStatus(now, c.newName)
		i, likeness := closest(before, cmp.Or(c.against, now.Target), now)
		if likeness < sameNames {
			if c.note("unmatched", "%s has no like in %s", now.Subject(), c.oldName); likeness == sameTarget {
				foreign.add(before.Results[i], now)
			}
			continue
		}
		old := before.Results[i]
		paired[i] = true
		switch c.noteStatus(old, c.oldName); {
		case !old.Measured() || !now.Measured():
		case likeness == sameNames:
			changed.add(old, now)
		default:
			c.add(old, now)
		}
	}
	if len(paired) == 0 {
		return Comparison{}, cmp.Or(foreign.err(), errors.New("the two sides have no profile or scenario in common"))
	}
	if err := changed.err(); err != nil {
		return Comparison{}, err
	}
	for i, old := range before.Results {
		if !paired[i] {
			c.note("unmatched", "%s has no like in %s", old.Subject(), c.newName)
		}
	}
	if warning := driftWarning(before, after); warning != "" {
		c.note("drift", "%s", warning)
	}
	return c.Comparison, nil
}

func (c *comparer) noteStatus(r analysis.Result, side string) {
	if r.Status != analysis.OK {
		c.note(string(r.Status), "in %s, %s %s", side, r.Subject(), outcomeOf(r))
	}
}

func (c *comparer) add(old, now analysis.Result) {
	if scenario := now.Settings.Scenario; c.against != "" && scenario != nil && scenario.Unlike != "" {
		c.note("unlike", "%s is not compared, since the targets do different work: %s", now.Subject(), scenario.Unlike)
		return
	}
	unlike := !onLikeMachine(&now, &old)
	if unlike {
		c.note(unlikeMachines, "%s ran on %s, and %s on %s, so a difference may be the machine's: measure both on one model of CPU",
			c.oldName, cpuModelsOf(old.Settings.Rig), c.newName, cpuModelsOf(now.Settings.Rig))
	}
	for _, metric := range Metrics() {
		change, had, has := changeOf(old, now, metric)
		switch change.Against = c.against; {
		case !had && (!has || flawless(now, metric)):
		case !had:
			c.note("no_figure", "in %s, %s", c.oldName, lacking(old, metric))
		case !has:
			c.note("no_figure", "in %s, %s", c.newName, lacking(now, metric))
		case !setDelta(&change):
			c.note("from_zero", "%s", fromZero(change))
		case unlike:
			change.Finding, change.UnlikeMachines = analysis.Inconclusive, true
			c.Changes = append(c.Changes, change)
		default:
			conclude(&change, testDelta(change, 0), alpha, c.MinEffect)
			c.Changes = append(c.Changes, change)
		}
	}
}

// changeOf sets two results' rounds side by side, and says which of them have the metric.
func changeOf(old, now analysis.Result, metric analysis.Metric) (c analysis.Change, had, has bool) {
	c = analysis.Change{Subject: now.Subject(), Metric: metric, OldAtLeast: comparesAsBound(old, metric), NewAtLeast: comparesAsBound(now, metric)}
	c.OwnPace = setItsOwnPace(now, metric)
	c.Old, had = spreadOf(old, metric)
	c.New, has = spreadOf(now, metric)
	return c, had, has
}

func lacking(r analysis.Result, metric analysis.Metric) string {
	text := fmt.Sprintf("%s has no %s", r.Subject(), Title(metric))
	if metric == analysis.LatencyP50 || metric == analysis.LatencyP99 || metric == analysis.CPUPerRequest {
		return withNote(text, r.NoReference)
	}
	if metric == analysis.ErrorRate && r.Task == nil {
		return withNote(text, "if an earlier release rendered this report, judge its folder instead, or render it again with bench report or -replace")
	}
	return text
}

func fromZero(c analysis.Change) string {
	return fmt.Sprintf("%s: %s rose from 0 to %s, which is no share", c.Subject, Title(c.Metric), formatValue(c.Metric, c.New.Median))
}

// driftWarning is empty for two runs of one sitting.
func driftWarning(before, after analysis.Report) string {
	if after.Started.Sub(before.Started).Abs() <= oneSitting {
		return ""
	}
	return fmt.Sprintf("the runs are of %s and %s, and rounds say nothing of drift between nights: judge by a history or by controls",
		before.Started.UTC().Format(time.DateOnly), after.Started.UTC().Format(time.DateOnly))
}

// refusal gathers the pairs whose fingerprints differ, and gives each set of fields once.
type refusal struct {
	errs []error
	seen map[string]bool
}

func (r *refusal) add(old, now analysis.Result) {
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	if fields := differing(old, now); !r.seen[fields] {
		r.seen[fields] = true
		r.errs = append(r.errs, fmt.Errorf("%s cannot be compared: the fingerprints differ in %s", now.Subject(), fields))
	}
}

func (r *refusal) err() error { return errors.Join(r.errs...) }

package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// oneSitting is how far apart two runs may start before the machine's drift is worth a warning.
const oneSitting = 12 * time.Hour

// unlikeMachines is the code of a note or a doubt on sides that ran on different models of CPU.
const unlikeMachines = "unlike_machines"

// Comparison is the changes between two sets of results.
type Comparison struct {
	MinEffect float64  `json:"min_effect"`
	Changes   []Change `json:"changes"`
	// Notes says what could not be compared, and what to keep in mind of the rest.
	// The code of a note on a result that is not ok is that result's status.
	Notes []Reason `json:"notes"`
}

// Passed reports whether nothing regressed, failed, was invalid or was left unmeasured.
func (c Comparison) Passed() bool {
	return !slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Finding == Regressed }) &&
		!slices.ContainsFunc(c.Notes, func(note Reason) bool {
			return slices.Contains([]string{string(Failed), string(Invalid), incomplete}, note.Code)
		})
}

// Compare sets each result of after against its like in before. Results with
// different fingerprints are an error that names the fields that differ.
func Compare(before, after Report, minEffect float64) (Comparison, error) {
	if !slices.ContainsFunc(after.Results, func(r Result) bool { return len(before.of(r.Target)) > 0 }) {
		return Comparison{}, fmt.Errorf("the runs have no target in common: the old one has %s, and the new one %s", before.targets(), after.targets())
	}
	return comparer{oldName: "the old run", newName: "the new run"}.compare(before, after, minEffect)
}

// CompareTargets is Compare for one target of before and one of after, which may be the same report.
func CompareTargets(before, after Report, oldTarget, newTarget string, minEffect float64) (Comparison, error) {
	var err error
	if before, err = before.only(oldTarget); err != nil {
		return Comparison{}, err
	}
	if after, err = after.only(newTarget); err != nil {
		return Comparison{}, err
	}
	if oldTarget == newTarget {
		return Compare(before, after, minEffect)
	}
	return comparer{oldName: "the old side", newName: "the new side", against: oldTarget}.compare(before, after, minEffect)
}

func (r Report) of(target string) []Result {
	return filter(r.Results, func(res Result) bool { return res.Target == target })
}

func (r Report) only(target string) (Report, error) {
	results := r.of(target)
	if results == nil {
		return r, fmt.Errorf("the run has no target %q; it has %s", target, r.targets())
	}
	r.Results = results
	return r, nil
}

func (r Report) targets() string {
	names := collect(r.Results, func(res Result) string { return res.Target })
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

func likenessOf(old Result, want Subject, fingerprint string) likeness {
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
func (r Report) closest(target string, to Result) (index int, best likeness) {
	want := to.Subject()
	want.Target = target
	for i := range r.Results {
		if r.Results[i].Target != target {
			continue
		}
		l := likenessOf(r.Results[i], want, to.Fingerprint)
		if l > best || l == best && l >= sameSettings && to.onLikeMachine(&r.Results[i]) && !to.onLikeMachine(&r.Results[index]) {
			index, best = i, l
		}
	}
	return index, best
}

// differing names what gives two results different fingerprints.
func differing(old, now Result) string {
	return cmp.Or(list(collect(Differences(old.Settings, now.Settings), Difference.String)), "the request's header values or body")
}

func (r *Result) onLikeMachine(other *Result) bool {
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
	if note := (Reason{code, fmt.Sprintf(format, args...)}); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

func (c comparer) compare(before, after Report, minEffect float64) (Comparison, error) {
	if err := checkShare("the minimum effect", minEffect); err != nil {
		return Comparison{}, err
	}
	c.Comparison = Comparison{MinEffect: minEffect, Changes: []Change{}, Notes: []Reason{}}
	if after.Incomplete != "" {
		c.note(incomplete, "%s is incomplete: %s", c.newName, after.Incomplete)
	}
	var changed, foreign refusal
	paired := map[int]bool{}
	for _, now := range after.Results {
		c.noteStatus(now, c.newName)
		i, likeness := before.closest(cmp.Or(c.against, now.Target), now)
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

func (c *comparer) noteStatus(r Result, side string) {
	if r.Status != OK {
		c.note(string(r.Status), "in %s, %s %s", side, r.Subject(), r.outcome())
	}
}

func (c *comparer) add(old, now Result) {
	if scenario := now.Settings.Scenario; c.against != "" && scenario != nil && scenario.Unlike != "" {
		c.note("unlike", "%s is not compared, since the targets do different work: %s", now.Subject(), scenario.Unlike)
		return
	}
	unlike := !now.onLikeMachine(&old)
	if unlike {
		c.note(unlikeMachines, "%s ran on %s, and %s on %s, so a difference may be the machine's: measure both on one model of CPU",
			c.oldName, cpuModelsOf(old.Settings.Rig), c.newName, cpuModelsOf(now.Settings.Rig))
	}
	for _, metric := range Metrics() {
		change, had, has := changeOf(old, now, metric)
		switch change.Against = c.against; {
		case !had && (!has || now.flawless(metric)):
		case !had:
			c.note("no_figure", "in %s, %s", c.oldName, lacking(old, metric))
		case !has:
			c.note("no_figure", "in %s, %s", c.newName, lacking(now, metric))
		case !change.setDelta():
			c.note("from_zero", "%s", change.fromZero())
		case unlike:
			change.Finding, change.UnlikeMachines = Inconclusive, true
			c.Changes = append(c.Changes, change)
		default:
			change.conclude(change.test(0), alpha, c.MinEffect)
			c.Changes = append(c.Changes, change)
		}
	}
}

// changeOf sets two results' rounds side by side, and says which of them have the metric.
func changeOf(old, now Result, metric Metric) (c Change, had, has bool) {
	c = Change{Subject: now.Subject(), Metric: metric, OldAtLeast: old.comparesAsBound(metric), NewAtLeast: now.comparesAsBound(metric)}
	c.OwnPace = now.setItsOwnPace(metric)
	c.Old, had = old.spreadOf(metric)
	c.New, has = now.spreadOf(metric)
	return c, had, has
}

func lacking(r Result, metric Metric) string {
	text := fmt.Sprintf("%s has no %s", r.Subject(), metric.Title())
	if metric == LatencyP50 || metric == LatencyP99 || metric == CPUPerRequest {
		return withNote(text, r.NoReference)
	}
	if metric == ErrorRate && r.Task == nil {
		return withNote(text, "if an earlier release rendered this report, judge its folder instead, or render it again with bench report or -replace")
	}
	return text
}

func (c Change) fromZero() string {
	return fmt.Sprintf("%s: %s rose from 0 to %s, which is no share", c.Subject, c.Metric.Title(), c.Metric.format(c.New.Median))
}

// driftWarning is empty for two runs of one sitting.
func driftWarning(before, after Report) string {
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

func (r *refusal) add(old, now Result) {
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	if fields := differing(old, now); !r.seen[fields] {
		r.seen[fields] = true
		r.errs = append(r.errs, fmt.Errorf("%s cannot be compared: the fingerprints differ in %s", now.Subject(), fields))
	}
}

func (r *refusal) err() error { return errors.Join(r.errs...) }

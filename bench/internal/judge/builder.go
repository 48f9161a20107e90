package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Builder makes a Report from turns, and keeps none of their raw data. The zero value is ready.
type Builder struct {
	started time.Time
	// rounds holds a result for each turn that counts, in order.
	rounds []analysis.Result
	// current is the instance of the last turn, and repeated the one that it stands in for, if any.
	current, repeated instance
	// reached holds the place of the last turn of each run.
	reached []store.Place
}

// instance is the turns that one start of a target served: one under a profile, or one for each scenario.
type instance struct {
	// of has no scenario.
	of    analysis.Subject
	round int
	// places says where in the builder's rounds each scenario's result is.
	places map[string]int
	// lost is the reason to give a repeat, if a link was lost.
	lost *analysis.Reason
}

// Add analyses a turn.
func (b *Builder) Add(turn store.Turn) {
	if b.started.IsZero() || turn.Started.Before(b.started) {
		b.started = turn.Started
	}
	b.reached = append(slices.DeleteFunc(b.reached, func(p store.Place) bool { return p.Run.Equal(turn.Place.Run) }), turn.Place)
	r := judge(turn)
	of := r.Subject()
	of.Scenario = ""
	_, again := b.current.places[r.Scenario]
	if same := b.current.places != nil && b.current.of == of && b.current.round == turn.Round; again || !same {
		// An instance that lost a link is followed at once by its one repeat.
		if same && b.current.lost != nil && b.repeated.lost == nil {
			b.repeated = b.current
		} else {
			b.repeated = instance{}
		}
		b.current = instance{of: of, round: turn.Round, places: map[string]int{}}
	}
	if b.repeated.lost != nil {
		r.Reasons = append(r.Reasons, *b.repeated.lost)
	}
	place, found := b.repeated.places[r.Scenario]
	if !found {
		place, b.rounds = len(b.rounds), append(b.rounds, analysis.Result{})
	}
	b.rounds[place], b.current.places[r.Scenario] = r, place
	if turn.Ending == store.LinkLost && b.current.lost == nil {
		b.current.lost = &analysis.Reason{"repeated", "this is the second try: " + turn.Cause}
	}
}

// Report returns the results of the turns so far.
func (b *Builder) Report() analysis.Report {
	report := analysis.Report{Schema: analysis.Schema, Started: b.started, Results: []analysis.Result{}}
	if i := slices.IndexFunc(b.reached, func(p store.Place) bool { return p.Turn < p.Turns }); i >= 0 {
		p := b.reached[i]
		report.Incomplete = fmt.Sprintf("only %d of %d turns were begun, and %s had more to come", p.Turn, p.Turns, list(p.Later))
	}
	for _, table := range groupBy(b.rounds, tableOf) {
		var results []analysis.Result
		for _, rounds := range groupBy(table, analysis.Result.Subject) {
			results = append(results, combine(rounds))
		}
		report.Results = append(report.Results, rank(results)...)
	}
	return report
}

// groupBy keeps the order in which groups, and the results within each, first appear.
func groupBy[K comparable](results []analysis.Result, key func(analysis.Result) K) (groups [][]analysis.Result) {
	places := map[K]int{}
	for _, r := range results {
		i, found := places[key(r)]
		if !found {
			i, groups = len(groups), append(groups, nil)
			places[key(r)] = i
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

// table is equal for results that rank with each other.
type table struct {
	analysis.Subject
	fingerprint string
	// cpuModels keeps apart gathered runs from unlike machines.
	cpuModels string
}

func tableOf(r analysis.Result) table {
	t := table{r.Subject(), r.Fingerprint, cpuModelsOf(r.Settings.Rig).String()}
	t.Target = ""
	return t
}

// RanksWith reports whether two results belong in one table. Profiles or
// limits with equal values share a fingerprint, so their names must match too.
func RanksWith(r analysis.Result, other analysis.Result) bool { return tableOf(r) == tableOf(other) }

package analysis

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Schema is the version of Report's JSON.
const Schema = 1

// Builder makes a Report from turns, and keeps none of their raw data. The zero value is ready.
type Builder struct {
	started time.Time
	// rounds holds a result for each turn that counts, in order.
	rounds []Result
	// current is the instance of the last turn, and repeated the one that it stands in for, if any.
	current, repeated instance
	// reached holds the place of the last turn of each run.
	reached []result.Place
}

// instance is the turns that one start of a target served: one under a profile, or one for each scenario.
type instance struct {
	// of has no scenario.
	of    Subject
	round int
	// places says where in the builder's rounds each scenario's result is.
	places map[string]int
	// lost is the reason to give a repeat, if a link was lost.
	lost *Reason
}

// Add analyses a turn.
func (b *Builder) Add(turn result.Turn) {
	if b.started.IsZero() || turn.Started.Before(b.started) {
		b.started = turn.Started
	}
	b.reached = append(slices.DeleteFunc(b.reached, func(p result.Place) bool { return p.Run.Equal(turn.Place.Run) }), turn.Place)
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
		place, b.rounds = len(b.rounds), append(b.rounds, Result{})
	}
	b.rounds[place], b.current.places[r.Scenario] = r, place
	if turn.Ending == result.LinkLost && b.current.lost == nil {
		b.current.lost = &Reason{"repeated", "this is the second try: " + turn.Cause}
	}
}

// Report returns the results of the turns so far.
func (b *Builder) Report() Report {
	report := Report{Schema: Schema, Started: b.started, Results: []Result{}}
	if i := slices.IndexFunc(b.reached, func(p result.Place) bool { return p.Turn < p.Turns }); i >= 0 {
		p := b.reached[i]
		report.Incomplete = fmt.Sprintf("only %d of %d turns were begun, and %s had more to come", p.Turn, p.Turns, list(p.Later))
	}
	for _, table := range groupBy(b.rounds, Result.table) {
		var results []Result
		for _, rounds := range groupBy(table, Result.Subject) {
			results = append(results, combine(rounds))
		}
		report.Results = append(report.Results, rank(results)...)
	}
	return report
}

// groupBy keeps the order in which groups, and the results within each, first appear.
func groupBy[K comparable](results []Result, key func(Result) K) (groups [][]Result) {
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

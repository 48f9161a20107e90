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
	// places says where in rounds each result is, and lost why each instance that lost a link was repeated.
	places map[place]int
	lost   map[string]string
	// reached holds the place of the last turn of each run.
	reached []store.Place
}

type place struct{ instance, scenario string }

// Add analyses a turn. One that repeats another takes its place.
func (b *Builder) Add(turn store.Turn) {
	if b.places == nil {
		b.places, b.lost = map[place]int{}, map[string]string{}
	}
	if b.started.IsZero() || turn.Started.Before(b.started) {
		b.started = turn.Started
	}
	b.reached = append(slices.DeleteFunc(b.reached, func(p store.Place) bool { return p.Run.Equal(turn.Place.Run) }), turn.Place)
	r := judge(turn)
	if turn.Repeats != "" {
		note(&r, analysis.OK, "repeated", "this is the second try: "+b.lost[turn.Repeats])
	}
	if i, found := b.places[place{turn.Repeats, r.Scenario}]; found && turn.Repeats != "" {
		b.rounds[i] = r
		return
	}
	b.places[place{turn.Instance, r.Scenario}], b.rounds = len(b.rounds), append(b.rounds, r)
	if turn.Ending == store.LinkLost && b.lost[turn.Instance] == "" {
		b.lost[turn.Instance] = turn.Cause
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

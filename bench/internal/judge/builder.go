// Package judge turns stored turns into a report. It and the packages below it are pure: they read no file and no clock.
// Of this module they import only each other and the data types: analysis, result, spec, stage and store.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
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
	r, measured := verdict.Judge(turn)
	figure.Derive(&r, measured)
	if turn.Repeats != "" {
		verdict.Note(&r, analysis.OK, "repeated", "this is the second try: "+b.lost[turn.Repeats])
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
		report.Incomplete = fmt.Sprintf("only %d of %d turns were begun, and %s had more to come", p.Turn, p.Turns, strings.Join(p.Later, ", "))
	}
	for _, table := range seq.GroupBy(b.rounds, rounds.TableOf) {
		results := seq.Map(seq.GroupBy(table, analysis.Result.Subject), rounds.Combine)
		report.Results = append(report.Results, rounds.Rank(results)...)
	}
	return report
}

// Package judge turns stored turns into a report. It and the packages below it are pure: they read no file and no clock.
// Of this module they import only each other and the data types: analysis, result, spec, stage and store.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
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
	// tallies holds the pairs in order, and tallyOf each by the instant at which it began.
	tallies []*paired.Tally
	tallyOf map[int64]*paired.Tally
}

type place struct{ instance, scenario string }

// Add analyses a turn. One that repeats another takes its place.
func (b *Builder) Add(turn store.Turn) {
	if b.places == nil {
		b.places, b.lost, b.tallyOf = map[place]int{}, map[string]string{}, map[int64]*paired.Tally{}
	}
	if b.started.IsZero() || turn.Started.Before(b.started) {
		b.started = turn.Started
	}
	b.reached = append(slices.DeleteFunc(b.reached, func(p store.Place) bool { return p.Run.Equal(turn.Place.Run) }), turn.Place)
	if turn.Pairing != nil {
		b.addPaired(turn)
		return
	}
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

func (b *Builder) addPaired(turn store.Turn) {
	began := turn.Pairing.Began.UnixNano()
	if b.tallyOf[began] == nil {
		b.tallyOf[began] = new(paired.Tally)
		b.tallies = append(b.tallies, b.tallyOf[began])
	}
	b.tallyOf[began].Add(turn)
}

// Report returns the results of the turns so far.
func (b *Builder) Report() analysis.Report {
	report := analysis.Report{Schema: analysis.Schema, Started: b.started, Results: []analysis.Result{}}
	if i := slices.IndexFunc(b.reached, func(p store.Place) bool { return p.Turn < p.Turns }); i >= 0 {
		p := b.reached[i]
		report.Incomplete = fmt.Sprintf("only %d of %d turns were begun, and %s had more to come", p.Turn, p.Turns, strings.Join(p.Later, ", "))
	}
	for _, tally := range b.tallies {
		pair := tally.Pair()
		report.Pairs = append(report.Pairs, pair)
		if report.Incomplete == "" && pair.Reason(analysis.Interrupted) != "" {
			report.Incomplete = fmt.Sprintf("it was stopped while %s was paired with %s", pair.Target, pair.Base)
		}
	}
	for _, table := range seq.GroupBy(b.rounds, rounds.TableOf) {
		results := seq.Map(seq.GroupBy(table, analysis.Result.Subject), rounds.Combine)
		report.Results = append(report.Results, rounds.Rank(results, report.Pairs...)...)
	}
	return report
}

// NextStage returns the light load or the hold that must follow the stages of a turn that is
// under way, until its verdict needs none. It takes their requests from main, which the turn holds only masked.
func NextStage(turn store.Turn, main stage.Stage) (next stage.Stage, due bool) {
	return verdict.Measure(turn).NextStage(main)
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func Hung(turn store.Turn) string { return verdict.Measure(turn).Hung() }

// Collapsed reports whether a ramp that is under way has been far behind for so long that the rest of it would show nothing.
func Collapsed(l result.Load) bool { return capacity.Collapsed(l) }

// Sustained finds the capacity that a load showed, without a verdict. There is none without a complete window.
func Sustained(l result.Load) (capacity.Estimate, bool) { return capacity.Sustained(l) }

// Summarize returns the usual percentiles, or nil for an empty histogram.
func Summarize(h result.Histogram) *analysis.Percentiles { return figure.Summarize(h) }

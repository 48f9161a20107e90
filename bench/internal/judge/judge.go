// Package judge turns stored turns into a report. It and the packages below it are pure: they read no file and no clock.
// Of this module they import only each other and the data types: analysis, result, spec, stage and store.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/bisect"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/cpu"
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
	// startOf holds when the first turn of each run started, by the instant at which that run began.
	startOf map[int64]time.Time
	// rounds holds a result for each turn that counts, in order.
	rounds []rounds.Round
	// places says where in rounds each result is, and lost why each instance that lost a link was repeated.
	places map[place]int
	lost   map[string]string
	// reached holds the place of the last turn of each run.
	reached []store.Place
	// tallies holds the pairs in order, and tallyOf each by the instant at which it began.
	tallies []*paired.Tally
	tallyOf map[int64]*paired.Tally
	// searches holds the bisections in order, and searchOf each by the instant at which it began.
	searches    []*bisect.Search
	searchOf    map[int64]*bisect.Search
	cpuProfiles []analysis.CPUProfile
}

type place struct{ instance, scenario string }

// Add analyses a turn. One that repeats another takes its place.
func (b *Builder) Add(turn store.Turn) {
	if b.places == nil {
		b.places, b.lost, b.tallyOf = map[place]int{}, map[string]string{}, map[int64]*paired.Tally{}
		b.searchOf, b.startOf = map[int64]*bisect.Search{}, map[int64]time.Time{}
	}
	if b.started.IsZero() || turn.Started.Before(b.started) {
		b.started = turn.Started
	}
	if start, known := b.startOf[turn.Place.Run.UnixNano()]; !known || turn.Started.Before(start) {
		b.startOf[turn.Place.Run.UnixNano()] = turn.Started
	}
	b.reached = append(slices.DeleteFunc(b.reached, func(p store.Place) bool { return p.Run.Equal(turn.Place.Run) }), turn.Place)
	switch {
	case turn.Bisection != nil:
		b.Search(turn.Bisection.Began.UnixNano()).Add(turn)
	case turn.Pairing != nil && turn.Pairing.Step != store.Step{}:
		b.Search(turn.Pairing.Step.Search).Add(turn)
	case turn.Pairing != nil:
		b.addPaired(turn)
	case turn.Sampling != nil:
		b.addSampled(turn)
	default:
		b.addResult(turn)
	}
}

func (b *Builder) addResult(turn store.Turn) {
	r, measured := verdict.Judge(turn)
	figure.Derive(&r, measured)
	if turn.Repeats != "" {
		verdict.Note(&r, analysis.OK, "repeated", "this turn was run a second time, because its first try was cut short: "+b.lost[turn.Repeats])
	}
	round := rounds.Round{Result: r, Run: turn.Place.Run.UnixNano(), Config: turn.Config}
	if i, found := b.places[place{turn.Repeats, r.Scenario}]; found && turn.Repeats != "" {
		b.rounds[i] = round
		return
	}
	b.places[place{turn.Instance, r.Scenario}], b.rounds = len(b.rounds), append(b.rounds, round)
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

// addSampled lets a turn that is repeated take the place of the first.
func (b *Builder) addSampled(turn store.Turn) {
	if n := len(b.cpuProfiles); n > 0 && turn.Repeats != "" {
		b.cpuProfiles = b.cpuProfiles[:n-1]
	}
	b.cpuProfiles = append(b.cpuProfiles, cpu.Profile(turn))
}

// Search returns the bisection that began at an instant, in nanoseconds since 1970. The builder must have a turn.
func (b *Builder) Search(began int64) *bisect.Search {
	if b.searchOf[began] == nil {
		b.searchOf[began] = new(bisect.Search)
		b.searches = append(b.searches, b.searchOf[began])
	}
	return b.searchOf[began]
}

// Searches returns every bisection, in order.
func (b *Builder) Searches() []*bisect.Search { return b.searches }

// Report returns the results of the turns so far.
func (b *Builder) Report() analysis.Report {
	report := analysis.Report{Schema: analysis.Schema, Started: b.started, Results: []analysis.Result{}}
	if i := slices.IndexFunc(b.reached, func(p store.Place) bool { return p.Turn < p.Turns }); i >= 0 {
		p := b.reached[i]
		report.Incomplete = fmt.Sprintf("only %d of %d turns were begun, so turns are missing for %s", p.Turn, p.Turns, strings.Join(p.Later, ", "))
	}
	report.CPUProfiles = slices.Clone(b.cpuProfiles)
	for _, search := range b.searches {
		report.Bisections = append(report.Bisections, search.Bisection())
	}
	for _, tally := range b.tallies {
		pair := tally.Pair()
		report.Pairs = append(report.Pairs, pair)
		if report.Incomplete == "" && pair.Reason(analysis.Interrupted) != "" {
			report.Incomplete = fmt.Sprintf("it was stopped while %s was paired with %s", pair.Target, pair.Base)
		}
	}
	for _, table := range seq.GroupBy(rounds.NameApart(b.listedRounds()), rounds.TableOf) {
		results := seq.Map(seq.GroupBy(table, analysis.Result.Subject), rounds.Combine)
		report.Results = append(report.Results, rounds.Rank(results, report.Pairs...)...)
	}
	return report
}

// listedRounds returns the rounds run by run, each in the order that it was given, since that of its turns is shuffled.
// In a gathered report, each names its run.
func (b *Builder) listedRounds() (listed []rounds.Round) {
	earlier, gathered := 0, slices.ContainsFunc(b.rounds, func(r rounds.Round) bool { return !b.startOf[r.Run].Equal(b.started) })
	for _, run := range seq.GroupBy(b.rounds, func(r rounds.Round) int64 { return r.Run }) {
		slices.SortStableFunc(run, func(a, b rounds.Round) int { return a.Listed - b.Listed })
		for i := range run {
			if run[i].Listed > 0 {
				run[i].Listed += earlier
			}
			if gathered {
				run[i].Runs = []time.Time{b.startOf[run[i].Run]}
			}
		}
		listed, earlier = append(listed, run...), max(earlier, run[len(run)-1].Listed)
	}
	return listed
}

// NextStage returns the light load or the hold that must follow the stages of a turn that is
// under way, until its verdict needs none. It takes their requests from main, which the turn holds only masked.
func NextStage(turn store.Turn, main stage.Stage) (next stage.Stage, due bool) {
	return verdict.Measure(turn).NextStage(main)
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func Hung(turn store.Turn) string { return verdict.Measure(turn).Hung() }

// Collapsed reports whether a ramp that is under way has been far behind for so long that the rest of it would show nothing.
func Collapsed(l result.Load, timeout time.Duration) bool { return capacity.Collapsed(l, timeout) }

// Sustained finds the capacity that a load showed, without a verdict. There is none without a complete window.
func Sustained(l result.Load) (capacity.Estimate, bool) { return capacity.Sustained(l) }

// Summarize returns the usual percentiles, or nil for an empty histogram.
func Summarize(h result.Histogram) *analysis.Percentiles { return figure.Summarize(h) }

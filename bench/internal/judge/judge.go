// Package judge turns stored turns into a report. It and the packages below it are pure: they read no file and no clock.
// Of this module they import only each other and the data types: analysis, result, spec, stage and store.
package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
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

// quoting lists the reasons that may end in what another program printed, or in a path of the machine.
var quoting = []string{
	string(store.StartFailed), string(store.RigFailed), string(store.LinkLost), string(store.DiskFilled), "cleanup", "repeated",
}

// ownWords matches the start of such a reason: where it happened, what went wrong, and with which status.
var ownWords = regexp.MustCompile(`^(?:(?:in \d+ of \d+ rounds|not reached, after scenario "[^"]*"): )*` +
	`(?:its set-up step "[^"]*" failed|[^:\n(]*)` +
	`(?:: (?:exit status \d+|status \d+|it took longer than [\w.]+))?`)

// Public returns the report without what its targets and their tools printed,
// which may be anything, for a history or a message that others read.
func Public(r analysis.Report) analysis.Report {
	r.Results = slices.Clone(r.Results)
	for i := range r.Results {
		res := &r.Results[i]
		res.Output, res.Settings, res.Reasons = "", verdict.PublishableSettings(res.Settings), slices.Clone(res.Reasons)
		for j, reason := range res.Reasons {
			if own := ownWords.FindString(reason.Message); own != reason.Message && slices.Contains(quoting, reason.Code) {
				res.Reasons[j].Message = strings.TrimSpace(own) + " (the run's own report has more)"
			}
		}
	}
	return r
}

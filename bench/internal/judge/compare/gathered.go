package compare

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// GatheredRuns returns when the runs started that results have rounds of, oldest first. It is nil for the results of a single run.
func GatheredRuns(results []analysis.Result) (runs []time.Time) {
	for i := range results {
		runs = append(runs, results[i].Runs...)
	}
	slices.SortFunc(runs, time.Time.Compare)
	return slices.CompactFunc(runs, time.Time.Equal)
}

// LastStarted returns when the newest of a report's runs started.
func LastStarted(r analysis.Report) time.Time {
	return slices.MaxFunc(append(GatheredRuns(r.Results), r.Started), time.Time.Compare)
}

// sameRun goes by the results of a report that names no runs, since the first release named none in a gathered report either.
func sameRun(a, b analysis.Report) bool {
	if !a.Started.Equal(b.Started) {
		return false
	}
	ours, theirs := GatheredRuns(a.Results), GatheredRuns(b.Results)
	if (ours == nil) != (theirs == nil) {
		return maps.Equal(subjectsOf(a), subjectsOf(b))
	}
	return slices.EqualFunc(ours, theirs, time.Time.Equal)
}

func subjectsOf(r analysis.Report) map[analysis.Subject]bool {
	subjects := map[analysis.Subject]bool{}
	for i := range r.Results {
		subjects[r.Results[i].Subject()] = true
	}
	return subjects
}

// runs returns when the runs started that the result has rounds of, oldest first.
func (s runResult) runs() []time.Time {
	if len(s.Runs) == 0 {
		return []time.Time{s.run.Started}
	}
	return s.Runs
}

// before reports whether all of a result's runs started before the first of another's.
func (s runResult) before(other runResult) bool {
	runs := s.runs()
	return runs[len(runs)-1].Before(other.runs()[0])
}

// sharesRounds reports whether a gathered report has put some of the same rounds into both results.
func (s runResult) sharesRounds(other runResult) bool {
	if len(s.Runs)+len(other.Runs) == 0 {
		return false
	}
	ours, theirs := s.Subject(), other.Subject()
	ours.Target, theirs.Target = cmp.Or(s.PlainTarget, s.Target), cmp.Or(other.PlainTarget, other.Target)
	return ours == theirs && slices.ContainsFunc(s.runs(), func(run time.Time) bool { return slices.ContainsFunc(other.runs(), run.Equal) })
}

// nameIn returns the name by which an earlier report knows a result's target.
func nameIn(earlier analysis.Report, r analysis.Result) string {
	if r.PlainTarget != "" && resultsOf(earlier, r.Target) == nil && resultsOf(earlier, r.PlainTarget) != nil {
		return r.PlainTarget
	}
	return r.Target
}

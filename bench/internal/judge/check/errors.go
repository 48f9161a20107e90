package check

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Errors is the check of the error budget.
var Errors = declare(Check{
	Name: "errors", Title: "errors", Order: 120,
	Rule:      "Failures stay within the error budget, unless overload explains them.",
	SuiteRule: "Errors, refusals and redirects stay within the error budget.",
	Advice:    "Fix the cause of the failed requests. If you expect such failures, raise error_budget, or name their status in the expect block.",
	Tasks:     true, External: true,
	Test: testErrors,
})

const noneSucceeded = "no request succeeded: "

// Failures sorts the failures of the main load by what could explain them.
type Failures struct {
	// Refused holds the replies that blame the request, which no overload explains, and Refusals counts them.
	Refused  result.Counts
	Refusals int64
	// Asked holds the requests at rates that the target was asked to hold, and Failed counts those that it failed.
	Asked  result.Counts
	Failed int64
	// AllBelowKnee is set if those all lie below the knee of a ramp, and Excused if a busy machine explains the failures.
	AllBelowKnee, Excused bool
	// Unexplained holds the requests of a ramp that was behind from its start, unless something shows overload as the cause.
	Unexplained result.Counts
	// LostPace says how the target failed a steady load in a way that no count of failures shows.
	LostPace string
	// Entry says which entry of a mix is over the budget by itself.
	Entry string
}

// OverBudget reports whether more requests failed than the budget allows.
func (s Settings) OverBudget(failed int64, of result.Counts) bool {
	return float64(failed) > s.ErrorBudget*float64(of.Scheduled)
}

func testErrors(f Facts) Finding {
	seen, where := f.Failures, ""
	if seen.AllBelowKnee {
		where = " below the knee"
	}
	overBudget := func(failed int64, of result.Counts, verb string, causes result.Counts) Finding {
		return broken("%s of %s requests%s, over the error budget of %.3g%%: %s", phrase.Number(failed), phrase.Number(of.Scheduled), verb, 100*f.ErrorBudget, f.DescribeErrors(causes))
	}
	failed := where + " failed"
	if f.Events.Firings > 0 {
		failed += " with no event to explain it"
	}
	count := fmt.Sprintf("%s of %s requests%s", phrase.Number(seen.Failed), phrase.Number(seen.Asked.Scheduled), failed)
	switch {
	case f.Workload == workload.Task:
		return passed("none of %d runs failed", len(f.Unmet))
	case f.Main.OK == 0:
		// With no success there is nothing to measure, whatever is allowed.
		return Finding{Broken, noneSucceeded + f.DescribeErrors(f.Main), true}
	case seen.Entry != "":
		return broken("%s", seen.Entry)
	case f.OverBudget(seen.Refusals, f.Main):
		return overBudget(seen.Refusals, f.Main, " were refused", seen.Refused)
	case f.OverBudget(seen.Unexplained.Errors(), seen.Unexplained):
		return overBudget(seen.Unexplained.Errors(), seen.Unexplained, " failed with no sign of overload", seen.Unexplained)
	case seen.Asked.Scheduled == 0 && f.Events.Firings > 0 && seen.LostPace == "":
		return unchecked("requests failed all through the load, but always during an event, so none could be counted against the error budget")
	case seen.Asked.Scheduled == 0 && seen.LostPace == "":
		return overloaded
	case seen.Excused:
		return unchecked("%s while the machine was busy with other work, which may be the cause. Run again on a quieter machine", count)
	case f.OverBudget(seen.Failed, seen.Asked):
		return overBudget(seen.Failed, seen.Asked, failed, seen.Asked)
	case seen.LostPace != "":
		return broken("%s", seen.LostPace)
	}
	return passed("%s", count)
}

package check

import "github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"

var _ = declare(Check{
	Name: "access_log", Title: "access log", Order: 130,
	Rule:   "The access log has a line for every request.",
	Advice: "Make the target write one line for each request to the file that its template gets as access_log.",
	Test: func(f Facts) Finding {
		switch {
		case !f.AccessLog:
			return unchecked("the profile has no access log")
		case f.LogLines == nil:
			return notStarted
		case *f.LogLines < f.answered()-f.answered()/100: // the last lines may die with the process
			return broken("the access log has %s lines for %s replies", phrase.Number(*f.LogLines), phrase.Number(f.answered()))
		}
		return passed("the access log has %s lines for %s replies", phrase.Number(*f.LogLines), phrase.Number(f.answered()))
	},
})

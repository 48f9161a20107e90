package check

import "github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"

var _ = declare(Check{
	Name: "access_log", Title: "access log", Order: 130,
	Rule:   "Every request was logged.",
	Advice: "Write one line for each request to the log file that the template is given.",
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

package check

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Check{
	Name: "upload", Title: "upload", Order: 20,
	Rule:      "No success comes before the whole body was sent and read.",
	Advice:    "Make the target read the whole request body before it answers.",
	StopsLoad: true,
	Test: func(f Facts) Finding {
		switch seen := f.breaches(result.EarlySuccess); {
		case seen != "":
			return broken("%s", seen)
		case !f.HasBody:
			return unchecked("the requests have no body")
		case f.Total.Probes == 0 || f.Total.OK == 0:
			return unchecked("no request got as far as its last byte")
		}
		return passed("no success came early, though %s requests held back their last byte", phrase.Number(f.Total.Probes))
	},
})

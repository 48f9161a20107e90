package check

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Check{
	Name: "upload", Title: "upload", Order: 20,
	Rule:      "The target reports success only after it has the whole request body.",
	Advice:    "Make the target read the whole request body before it answers.",
	StopsLoad: true,
	Test: func(f Facts) Finding {
		switch seen := f.breaches(result.EarlySuccess); {
		case seen != "":
			return broken("%s", seen)
		case !f.HasBody:
			return unchecked("the requests have no body")
		case f.Total.Probes == 0 || f.Total.OK == 0:
			return unchecked("no request succeeded, or none held back its last byte as a test")
		}
		return passed("%s requests held back their last byte as a test, and none got a successful reply before sending it", phrase.Number(f.Total.Probes))
	},
})

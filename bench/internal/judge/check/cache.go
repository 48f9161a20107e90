package check

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Check{
	Name: "cache", Title: "cache", Order: 30,
	Rule:   "Every successful request reached an origin.",
	Advice: "Turn off the target's cache, and any merging of equal requests.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		successes := f.Total.OK + f.Total.Failed[result.Mismatch]
		if origins.Requests < successes {
			return broken("%s requests got a successful reply, but the origins served only %s", phrase.Number(successes), phrase.Number(origins.Requests))
		}
		return passed("the origins served %s requests for %s successful replies", phrase.Number(origins.Requests), phrase.Number(successes))
	}),
})

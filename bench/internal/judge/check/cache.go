package check

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Check{
	Name: "cache", Title: "cache", Order: 30,
	Rule:   "Every success reached an origin.",
	Advice: "Turn off the target's cache, and any merging of equal requests.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		successes := f.Total.OK + f.Total.Failed[result.Mismatch]
		if origins.Requests < successes {
			return broken("clients got %s successes, but the origins served only %s requests", phrase.Number(successes), phrase.Number(origins.Requests))
		}
		return passed("the origins served %s requests for %s successes", phrase.Number(origins.Requests), phrase.Number(successes))
	}),
})

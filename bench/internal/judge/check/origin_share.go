package check

import (
	"math"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

var _ = declare(Check{
	Name: "origin_share", Title: "origin share", Order: 60,
	Rule:   "Each origin served its share.",
	Advice: "List every origin, with equal weights, and balance by round robin.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		if origins.Requests == 0 || f.Direct {
			return unchecked("no request was forwarded")
		}
		even := float64(origins.Requests) / float64(len(f.Origins))
		outcome := passed
		var counts []string
		for _, origin := range f.Origins {
			counts = append(counts, phrase.Number(origin.Requests))
			// The root leaves room for a balancer that picks at random.
			if math.Abs(float64(origin.Requests)-even) > 0.05*even+4*math.Sqrt(even) {
				outcome = broken
			}
		}
		return outcome("the origins served %s requests", strings.Join(counts, " / "))
	}),
})

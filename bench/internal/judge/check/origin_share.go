package check

import (
	"math"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

var _ = declare(Check{
	Name: "origin_share", Title: "origin share", Order: 60,
	Rule:   "Each origin served its share.",
	Advice: "List every origin, with equal weights, and balance by round robin.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		if origins.Requests == 0 || f.Direct {
			return unchecked("no request was forwarded")
		}
		// What a balancer shares out is requests, except that a WebSocket takes all its messages to one origin.
		all, unit := float64(origins.Requests), 1.0
		if f.Protocol == catalog.WebSocket {
			unit = max(all/float64(f.Connections), 1)
		}
		even := all / float64(len(f.Origins))
		// The root leaves room for a balancer that picks at random.
		allowed := 0.05*even + 4*math.Sqrt(even*unit)
		outcome := passed
		var counts []string
		for _, origin := range f.Origins {
			counts = append(counts, phrase.Number(origin.Requests))
			if math.Abs(float64(origin.Requests)-even) > allowed {
				outcome = broken
			}
		}
		evidence := "the origins served " + strings.Join(counts, " / ") + " requests"
		if unit > 1 && len(f.Origins) > 1 && all-even <= allowed {
			return unchecked("too few connections to tell: " + evidence)
		}
		return outcome("%s", evidence)
	}),
})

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
		// A WebSocket stays with one origin, so what is shared out is connections.
		share, format := func(o Origin) int64 { return o.Requests }, "the origins served %s requests"
		if f.Protocol == catalog.WebSocket {
			share, format = func(o Origin) int64 { return o.Connections }, "the origins served %s connections"
		}
		even := float64(share(origins)) / float64(len(f.Origins))
		outcome := passed
		var counts []string
		for _, origin := range f.Origins {
			counts = append(counts, phrase.Number(share(origin)))
			// The root leaves room for a balancer that picks at random.
			if math.Abs(float64(share(origin))-even) > 0.05*even+4*math.Sqrt(even) {
				outcome = broken
			}
		}
		return outcome(format, strings.Join(counts, " / "))
	}),
})

package check

import (
	"math"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

var _ = declare(Check{
	Name: "origin_share", Title: "origin share", Order: 60,
	Rule: "The origins served about equal shares of the requests.",
	Advice: "In the template, list every address in origins with equal weights, and balance by round robin. A hash of the client's address or of the path " +
		"is uneven here, since the load has few of either. For a single upstream, declare an origins block with count = 1, and name it in the profile's origins.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		if origins.Requests == 0 || f.Direct {
			return unchecked("no request was forwarded")
		}
		// What a balancer shares out is requests, except that a WebSocket takes all its messages to one origin.
		all, unit := float64(origins.Requests), 1.0
		if f.Protocol == catalog.WebSocket {
			unit = max(all/float64(f.Connections), 1)
		}
		// The root leaves room for a balancer that picks at random, and each reload may begin the round again.
		slack := func(even float64) float64 { return 0.05*even + 4*math.Sqrt(even*unit) + float64(len(f.Events.Reloads)) }
		even := f.evenShare()
		allowed := slack(even)
		outcome := passed
		var counts []string
		for i, origin := range f.Origins {
			counts = append(counts, phrase.Number(origin.Requests))
			least := even
			// A target may shun an origin for as long as it likes, once that has stopped or slowed down.
			if before, touched := f.Events.Before[i]; touched {
				least = float64(before) / float64(len(f.Origins))
			}
			if served := float64(origin.Requests); served < least-slack(least) || served > even+allowed {
				outcome = broken
			}
		}
		evidence := "the origins served " + strings.Join(counts, " / ") + " requests"
		if unit > 1 && len(f.Origins) > 1 && all-even <= allowed {
			return unchecked("too few connections to tell: %s", evidence)
		}
		return outcome("%s", evidence)
	}),
})

// evenShare returns the mean of the origins that no event touched or, if there is none, what the busiest served.
func (f Facts) evenShare() float64 {
	var sum, count, most float64
	for i, origin := range f.Origins {
		most = max(most, float64(origin.Requests))
		if _, touched := f.Events.Before[i]; !touched {
			sum, count = sum+float64(origin.Requests), count+1
		}
	}
	if count == 0 {
		return most
	}
	return sum / count
}

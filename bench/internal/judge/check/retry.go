package check

import "github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"

var _ = declare(Check{
	Name: "retry", Title: "retry", Order: 40,
	Rule:   "No request reached the origins twice.",
	Advice: "Turn off retries and mirroring to the origins.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		switch extra := max(origins.Repeats, origins.Requests-f.Total.Sent); {
		case extra > 0 && extra <= f.Events.Repeats:
			return passed("%s of %s requests reached the origins again, which the events explain", phrase.Number(extra), phrase.Number(f.Total.Sent))
		case extra > 0:
			return broken("%s requests reached the origins again: the generator sent %s, and the origins served %s", phrase.Number(extra), phrase.Number(f.Total.Sent), phrase.Number(origins.Requests))
		}
		return passed("the origins served %s of the %s requests that were sent, and none of them twice", phrase.Number(origins.Requests), phrase.Number(f.Total.Sent))
	}),
})

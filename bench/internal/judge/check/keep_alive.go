package check

import "github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"

var _ = declare(Check{
	Name: "keep_alive", Title: "keep alive", Order: 80,
	Rule:      "Client connections stayed open.",
	Advice:    "Turn on keep-alive for clients, and raise the target's limits on open connections, on requests per connection and on idle time.",
	AsItShips: true,
	Test: func(f Facts) Finding {
		counts := f.BelowKnee
		// A failure may take its connection with it, and is judged by the error budget.
		closed := counts.Reconnects - counts.Errors()
		// So few closes may belong to failures just outside the span.
		const tolerated = 2
		switch {
		case f.Total.OK == 0:
			return noSuccess
		case f.Connected < f.Connections-f.Connections/100:
			return broken("only %s of %s connections were open when the ramp began", phrase.Number(f.Connected), phrase.Number(f.Connections))
		case counts.Scheduled == 0 && f.Total.Reconnects-f.Total.Errors() > tolerated+f.Total.OK/2:
			// Overload explains churn, but not a close after most replies that succeeded.
			return broken("the target closed %s connections for %s successful replies", phrase.Number(f.Total.Reconnects), phrase.Number(f.Total.OK))
		case counts.Scheduled == 0:
			return overloaded
		case closed > tolerated+counts.Scheduled/2000:
			return broken("the target closed %s connections in %s requests below the knee", phrase.Number(counts.Reconnects), phrase.Number(counts.Scheduled))
		}
		return passed("the target closed %s in %s requests below the knee", phrase.Count(int(counts.Reconnects), "connection"), phrase.Number(counts.Scheduled))
	},
})

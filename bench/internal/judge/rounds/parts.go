package rounds

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// blankLatency returns the block for the percentiles of all rounds, or nil if a round has none.
func blankLatency(rounds []analysis.Result, read func(analysis.Result) *analysis.Percentiles) *analysis.Percentiles {
	all := seq.Every(rounds, read)
	if all == nil {
		return nil
	}
	blank := &analysis.Percentiles{}
	for _, latency := range all {
		blank.Clamped += latency.Clamped
	}
	return blank
}

// blankMix returns the entries for the figures of all rounds. Rounds that have figures all have the same entries.
func blankMix(rounds []analysis.Result) (mix []analysis.Entry) {
	for i, e := range rounds[0].Mix {
		mix = append(mix, analysis.Entry{Name: e.Name, Latency: blankLatency(rounds, func(r analysis.Result) *analysis.Percentiles { return r.Mix[i].Latency })})
	}
	return mix
}

// worstEvents returns each event that fired in every round, as the round had it in which it lost the most.
func worstEvents(rounds []analysis.Result) (events []analysis.Event) {
	for _, first := range rounds[0].Events {
		all := seq.Every(rounds, func(r analysis.Result) *analysis.Event {
			if i := slices.IndexFunc(r.Events, func(e analysis.Event) bool { return e.Name == first.Name }); i >= 0 {
				return &r.Events[i]
			}
			return nil
		})
		if all == nil {
			continue
		}
		worst := slices.MaxFunc(all, func(a, b analysis.Event) int { return cmp.Compare(a.Failed, b.Failed) })
		worst.AtLeast, worst.CalmP99 = nil, stats.MedianCount(all, func(e analysis.Event) *int64 { return e.CalmP99 })
		events = append(events, worst)
	}
	return events
}

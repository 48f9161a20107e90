package judge

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// RoundsToRank is how many rounds each of two results needs before they can get different ranks.
const RoundsToRank = 4

// rank orders one table's results: the ranked, then the baseline, then those without figures.
func rank(results []analysis.Result) []analysis.Result {
	var ranked, baselines, others []analysis.Result
	slices.SortFunc(results, func(a, b analysis.Result) int { return cmp.Compare(a.Target, b.Target) })
	for _, r := range results {
		switch {
		case !r.Measured() || valueOf(rankedBy(r), r) == nil:
			others = append(others, r)
		case r.Kind == spec.Direct:
			baselines = append(baselines, r)
		default:
			ranked = append(ranked, r)
		}
	}
	for i := range ranked {
		if len(baselines) > 0 && ranked[i].Kind == spec.Proxy {
			boundByBaseline(&ranked[i].Figures, baselines[0].Figures)
		}
	}
	if scenario := results[0].Settings.Scenario; scenario == nil || scenario.Unlike == "" {
		award(ranked)
	}
	return slices.Concat(ranked, baselines, others)
}

func rankedBy(r analysis.Result) analysis.Metric {
	if r.Task != nil {
		return analysis.TaskTime
	}
	return analysis.SustainedRPS
}

// award sorts results, best first. A rank ends only where all above are shown to be ahead of
// all below. So different ranks mean a difference, and a shared one means only that none was shown.
func award(results []analysis.Result) {
	slices.SortStableFunc(results, func(a, b analysis.Result) int {
		metric := rankedBy(a)
		if HigherIsBetter(metric) {
			a, b = b, a
		}
		return cmp.Compare(*valueOf(metric, a), *valueOf(metric, b))
	})
	for from, to := 0, 1; from < len(results); from, to = to, to+1 {
		for i := from; i < to; i++ {
			for j := len(results) - 1; j >= to; j-- {
				if !ahead(results[i], results[j]) {
					to = j + 1
				}
			}
		}
		names := collect(results[from:to], func(r analysis.Result) string { return r.Target })
		for i := from; i < to; i++ {
			if results[i].Rank = new(from + 1); len(names) > 1 {
				results[i].Tied = slices.Concat(names[:i-from], names[i-from+1:])
			}
		}
	}
}

// ahead reports whether the rounds show that a, whose median is no worse, is better than b.
// The runs of a task within one round share an instance, so they count as one.
func ahead(a, b analysis.Result) bool {
	metric := rankedBy(a)
	x, y := a.Spread[metric], b.Spread[metric]
	if min(len(x.Rounds), len(y.Rounds)) < RoundsToRank || AtLeast(b, metric) || x.Median == y.Median {
		return false
	}
	return *rankTest(x.Rounds, y.Rounds) <= alpha
}

// keptUp reports whether the load ended before the target reached any limit.
func keptUp(r analysis.Result) bool { return r.Bottleneck != nil && *r.Bottleneck == analysis.AtNone }

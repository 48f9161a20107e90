package rounds

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ToRank is how many rounds each of two results needs before they can get different ranks.
const ToRank = 4

// nearBaseline is the share of the direct rate from which the rig counts as the limit.
const nearBaseline = 0.9

// Rank orders one table's results: the ranked, then the baseline, then those without figures. The pairs may be of any table.
func Rank(results []analysis.Result, pairs ...analysis.Pair) []analysis.Result {
	var ranked, baselines, others []analysis.Result
	slices.SortFunc(results, func(a, b analysis.Result) int { return cmp.Compare(a.Target, b.Target) })
	byCost := slices.ContainsFunc(results, figure.RankedByCost)
	for _, r := range results {
		switch {
		case !r.Measured() || figure.RankedBy(r).In(r) == nil:
			others = append(others, r)
		case r.Kind == spec.Direct:
			baselines = append(baselines, r)
		case byCost && !figure.RankedByCost(r): // it has no cost to set against theirs
			others = append(others, r)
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
		assignRanks(ranked, linksOf(ranked, pairs))
	}
	return slices.Concat(ranked, baselines, others)
}

// assignRanks sorts results, best first. A rank ends only where all above are shown to be ahead of
// all below. So different ranks mean a difference, and a shared one means only that none was shown.
func assignRanks(results []analysis.Result, pairs links) {
	scores := pairs.scores(results)
	slices.SortStableFunc(results, func(a, b analysis.Result) int { return cmp.Compare(scores[b.Target], scores[a.Target]) })
	for from, to := 0, 1; from < len(results); from, to = to, to+1 {
		for i := from; i < to; i++ {
			for j := len(results) - 1; j >= to; j-- {
				if !pairs.show(results[i].Target, results[j].Target) && !ahead(results[i], results[j]) {
					to = j + 1
				}
			}
		}
		names := seq.Map(results[from:to], func(r analysis.Result) string { return r.Target })
		for i := from; i < to; i++ {
			results[i].Rank = new(from + 1)
			if len(names) > 1 {
				results[i].Tied = slices.Concat(names[:i-from], names[i-from+1:])
			}
		}
	}
}

// ahead reports whether the rounds show that a is better than b.
// The runs of a task within one round share an instance, so they count as one.
func ahead(a, b analysis.Result) bool {
	f := figure.RankedBy(a)
	x, y := a.Spread[f.Name], b.Spread[f.Name]
	if min(len(x.Rounds), len(y.Rounds)) < ToRank || f.AtLeast(b) || float64(f.Better)*(x.Median-y.Median) <= 0 {
		return false
	}
	if compare.SameRounds(a, b) {
		shift, p := stats.PairedTest(y.Rounds, x.Rounds)
		return float64(f.Better)*shift > 0 && *p <= stats.Alpha
	}
	return *stats.RankTest(x.Rounds, y.Rounds) <= stats.Alpha
}

// Table is equal for results that rank with each other. Profiles or limits with equal values share a fingerprint, so it has their names too.
type Table struct {
	analysis.Subject
	fingerprint string
	// cpuModels keeps apart gathered runs from unlike machines.
	cpuModels string
}

// TableOf returns the table that a result belongs in.
func TableOf(r analysis.Result) Table {
	t := Table{r.Subject(), r.Fingerprint, compare.CPUModelsOf(r.Settings.Rig).String()}
	t.Target = ""
	return t
}

// boundByBaseline moves the blame off a target that came close to what the rig does with no proxy at all.
func boundByBaseline(f *analysis.Figures, direct analysis.Figures) {
	if f.Bottleneck != nil && *f.Bottleneck == analysis.AtTarget && *direct.Bottleneck != analysis.AtNone && *f.SustainedRPS >= nearBaseline**direct.SustainedRPS {
		f.Bottleneck = direct.Bottleneck
		f.BottleneckEvidence = fmt.Sprintf("Even with no proxy, the rig sustained only %s req/s, so the rig may have set this rate too. "+
			"Lower the target's CPU limit, or use a larger fleet.", phrase.Number(*direct.SustainedRPS))
	}
}

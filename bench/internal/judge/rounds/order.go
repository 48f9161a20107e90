package rounds

import (
	"math"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// links holds, for each target of a table, how every target that it was paired with stands to it.
type links map[string][]link

type link struct {
	to string
	analysis.Interval
	// better is set if the pair shows that to is faster, or cheaper.
	better bool
}

// linksOf takes the pairs that say something of the order of a table's results.
func linksOf(results []analysis.Result, pairs []analysis.Pair) links {
	all, ranked := links{}, map[string]bool{}
	for _, r := range results {
		ranked[r.Target] = true
	}
	for _, p := range pairs {
		ratio := p.Deciding()
		// An earlier release paired by throughput whatever the load.
		decides := p.Ranking && len(results) > 0 && p.ByCost == figure.RankedByCost(results[0])
		if !decides || ratio.Low == nil || p.RigBound() || !ranked[p.Base] || !ranked[p.Target] || tableOfPair(p) != TableOf(results[0]) {
			continue
		}
		gain := ratio.Interval
		if p.ByCost {
			gain = paired.Invert(gain)
		}
		all[p.Base] = append(all[p.Base], link{p.Target, gain, ratio.Finding == analysis.Improved})
		all[p.Target] = append(all[p.Target], link{p.Base, paired.Invert(gain), ratio.Finding == analysis.Regressed})
	}
	return all
}

func tableOfPair(p analysis.Pair) Table {
	return Table{analysis.Subject{Profile: p.Profile, Limits: p.Limits}, p.Fingerprint, compare.CPUModelsOf(p.Settings.Rig).String()}
}

// standing is a target against another, by way of the fewest pairs. The numbers are logarithms.
type standing struct {
	change, low float64
	// shown is set if a pair on the way found a gain.
	shown bool
}

// from returns how every target that pairs connect to one stands to it.
func (l links) from(target string) map[string]standing {
	found := map[string]standing{target: {}}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		here := found[queue[0]]
		for _, next := range l[queue[0]] {
			if _, known := found[next.to]; !known {
				found[next.to] = standing{here.change + math.Log1p(*next.Change), here.low + math.Log1p(*next.Low), here.shown || next.better}
				queue = append(queue, next.to)
			}
		}
	}
	return found
}

// show reports whether the pairs show that a is better than b. The lower bounds on the way add up.
func (l links) show(a, b string) bool {
	s := l.from(b)[a]
	return s.shown && s.low > 0
}

// scores returns a number for each target that is higher the better it is. Targets that pairs
// connect keep the mean of their own figures, and the pairs say how they lie around it.
func (l links) scores(results []analysis.Result) map[string]float64 {
	scores := map[string]float64{}
	own := func(r analysis.Result) float64 {
		f := figure.RankedBy(r)
		return float64(f.Better) * math.Log(max(f.In(r).Value, math.SmallestNonzeroFloat64))
	}
	for _, first := range results {
		if _, known := scores[first.Target]; known {
			continue
		}
		standings := l.from(first.Target)
		connected := seq.Filter(results, func(r analysis.Result) bool { _, found := standings[r.Target]; return found })
		var level float64
		for _, r := range connected {
			level += (own(r) - standings[r.Target].change) / float64(len(connected))
		}
		for _, r := range connected {
			scores[r.Target] = level + standings[r.Target].change
		}
	}
	return scores
}

// Unpaired returns each two neighbours in a report's rankings under a profile that no pair has met, the lower one first.
func Unpaired(report analysis.Report) (neighbours [][2]analysis.Result) {
	// A paired round has no events, so it cannot say who does best under them.
	ranked := seq.Filter(report.Results, func(r analysis.Result) bool {
		return r.Rank != nil && r.Profile != "" && !r.Settings.External && len(r.Settings.Profile.Events) == 0
	})
	for _, table := range seq.GroupBy(ranked, TableOf) {
		for i := 1; i < len(table); i++ {
			above, below := table[i-1], table[i]
			met := seq.Filter(report.Pairs, func(p analysis.Pair) bool {
				return p.Ranking && tableOfPair(p) == TableOf(above) && (p.Base == above.Target && p.Target == below.Target || p.Base == below.Target && p.Target == above.Target)
			})
			if met == nil {
				neighbours = append(neighbours, [2]analysis.Result{below, above})
			}
		}
	}
	return neighbours
}

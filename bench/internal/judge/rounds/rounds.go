// Package rounds makes one result of a target's rounds, and ranks the results of a table.
// It imports the data types, compare, figure, paired, verdict and judge's helpers.
package rounds

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Combine makes one result of a target's rounds. The worst round decides the status.
func Combine(rounds []analysis.Result) analysis.Result {
	worst := verdict.Worst(rounds)
	r := worst
	if r.Measured() {
		r = medians(rounds)
		takeWorst(&r, rounds)
	}
	r.Status, r.Reasons, r.Checks, r.Rounds, r.Counts, r.Order = worst.Status, worst.Reasons, worst.Checks, len(rounds), result.Counts{}, nil
	r.Listed, r.Runs = rounds[0].Listed, compare.GatheredRuns(rounds)
	for _, round := range rounds {
		r.Counts.Add(round.Counts)
		if len(rounds) > 1 {
			r.Order = append(r.Order, round.Order...)
		}
	}
	r.Mix = slices.Clone(r.Mix)
	for i := range r.Mix {
		r.Mix[i].Counts = result.Counts{}
		for _, round := range seq.Filter(rounds, func(round analysis.Result) bool { return i < len(round.Mix) }) {
			r.Mix[i].Counts.Add(round.Mix[i].Counts)
		}
	}
	started := seq.Filter(rounds, func(r analysis.Result) bool { return r.Instance != nil })
	r.Instance = medianInstance(seq.Every(started, func(r analysis.Result) *analysis.Instance { return r.Instance }))
	return r
}

// medians returns the median round, with its figures replaced by those of all rounds.
func medians(rounds []analysis.Result) analysis.Result {
	lead := figure.RankedBy(rounds[0])
	if slices.ContainsFunc(rounds, func(r analysis.Result) bool { return lead.In(r) == nil }) {
		lead = figure.Sustained // some round did not hold its constant rate
	}
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b analysis.Result) int { return cmp.Compare(lead.In(a).Value, lead.In(b).Value) })
	r := sorted[(len(sorted)-1)/2]
	r.Curve, r.Spectrum, r.Task, r.Mix, r.Events = medianCurve(rounds), medianSpectrum(rounds), nil, blankMix(rounds), worstEvents(rounds)
	r.Latency = blankLatency(rounds, func(r analysis.Result) *analysis.Percentiles { return r.Latency })
	if all := seq.Every(rounds, func(r analysis.Result) *analysis.Task { return r.Task }); all != nil {
		runs := slices.Concat(seq.Map(all, func(t analysis.Task) []float64 { return t.RunsMillis })...)
		r.Task = &analysis.Task{RunsMillis: runs, MinMillis: slices.Min(runs), MaxMillis: slices.Max(runs)}
	}
	r.Services = medianServices(seq.Every(rounds, func(r analysis.Result) *analysis.Services { return r.Services }))
	figure.Combine(&r, rounds)
	if short := seq.Filter(rounds, func(r analysis.Result) bool { return r.NoReference != "" }); len(short) > 0 {
		r.NoReference, r.Spectrum = short[0].NoReference, nil
		if len(short) < len(rounds) {
			r.NoReference += fmt.Sprintf(", in %d of %d rounds", len(short), len(rounds))
		}
	}
	return r
}

func medianInstance(rounds []analysis.Instance) *analysis.Instance {
	if rounds == nil {
		return nil
	}
	return &analysis.Instance{
		StartupMillis: stats.MedianOf(rounds, func(i analysis.Instance) *float64 { return i.StartupMillis }),
		Idle:          *medianServices(seq.Map(rounds, func(i analysis.Instance) analysis.Services { return i.Idle })),
		ImageSize:     stats.MedianCount(rounds, func(i analysis.Instance) *int64 { return i.ImageSize }),
	}
}

func medianServices(rounds []analysis.Services) *analysis.Services {
	if rounds == nil {
		return nil
	}
	of := func(pick func(analysis.Services) analysis.Use) analysis.Use {
		uses := seq.Map(rounds, pick)
		return analysis.Use{
			CPU:           stats.MedianOf(uses, func(u analysis.Use) *float64 { return u.CPU }),
			Heap:          stats.MedianCount(uses, func(u analysis.Use) *int64 { return u.Heap }),
			CPUPerRequest: stats.MedianOf(uses, func(u analysis.Use) *float64 { return u.CPUPerRequest }),
		}
	}
	all := &analysis.Services{Target: of(func(s analysis.Services) analysis.Use { return s.Target }), Total: of(func(s analysis.Services) analysis.Use { return s.Total })}
	for name := range rounds[0].Sides {
		verdict.SetSide(all, name, of(func(s analysis.Services) analysis.Use { return s.Sides[name] }))
	}
	return all
}

// medianCurve takes the median at each point, so that a chart agrees with the
// medians in the table. It ends where half of the rounds have stopped.
func medianCurve(rounds []analysis.Result) (curve []analysis.Point) {
	for i := 0; ; i++ {
		running := seq.Filter(rounds, func(r analysis.Result) bool { return i < len(r.Curve) })
		points := seq.Map(running, func(r analysis.Result) analysis.Point { return r.Curve[i] })
		if 2*len(points) <= len(rounds) {
			return curve
		}
		rate := func(read func(analysis.Point) float64) float64 {
			return stats.Round(stats.Median(seq.Map(points, read)))
		}
		p := analysis.Point{
			Seconds: points[0].Seconds, Offered: points[0].Offered,
			Achieved: rate(func(p analysis.Point) float64 { return p.Achieved }),
			Errors:   rate(func(p analysis.Point) float64 { return p.Errors }),
			Shed:     rate(func(p analysis.Point) float64 { return p.Shed }),
			P50:      stats.MedianCount(points, func(p analysis.Point) *int64 { return p.P50 }),
			P99:      stats.MedianCount(points, func(p analysis.Point) *int64 { return p.P99 }),
			CPU:      stats.MedianOf(points, func(p analysis.Point) *float64 { return p.CPU }),
			Memory:   stats.MedianCount(points, func(p analysis.Point) *int64 { return p.Memory }),
		}
		if p.P99 != nil {
			p.AtLeast = stats.MedianIsBound(seq.Map(points, func(p analysis.Point) float64 { return float64(*p.P99) }), func(i int) bool { return points[i].AtLeast })
		}
		curve = append(curve, p)
	}
}

// medianSpectrum goes as far as every round has samples for. All rounds take the same steps.
func medianSpectrum(rounds []analysis.Result) (spectrum []analysis.Quantile) {
	for i := range slices.Min(seq.Map(rounds, func(r analysis.Result) int { return len(r.Spectrum) })) {
		micros := seq.Map(rounds, func(r analysis.Result) float64 { return float64(r.Spectrum[i].Micros) })
		spectrum = append(spectrum, analysis.Quantile{
			Q: rounds[0].Spectrum[i].Q, Micros: *stats.MedianCount(rounds, func(r analysis.Result) *int64 { return &r.Spectrum[i].Micros }),
			AtLeast: stats.MedianIsBound(micros, func(round int) bool { return rounds[round].Spectrum[i].AtLeast }),
		})
	}
	return spectrum
}

// takeWorst lets no median hide what went wrong in one round.
func takeWorst(r *analysis.Result, rounds []analysis.Result) {
	rate := figure.Sustained
	for _, round := range rounds {
		// A round that the rig held back also keeps the others from counting as the target's own pace.
		heldBack := rate.AtLeast(round) && !figure.KeptUp(round) && !rate.OwnPace(round)
		if rate.AtLeast(round) && !rate.AtLeast(*r) || heldBack && rate.OwnPace(*r) {
			r.Bottleneck, r.BottleneckEvidence = round.Bottleneck, "In one round: "+round.BottleneckEvidence
		}
		if round.Hold != nil && (r.Hold == nil || round.Hold.RefutedRPS > 0 && (r.Hold.RefutedRPS == 0 || round.Hold.OfferedRPS < r.Hold.OfferedRPS)) {
			r.Hold = round.Hold
		}
	}
}

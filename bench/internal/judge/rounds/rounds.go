// Package rounds makes one result of a target's rounds, and ranks the results of a table.
// It imports the data types, compare, figure, verdict and judge's helpers.
package rounds

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Combine makes one result of a target's rounds. The worst round decides the status.
func Combine(rounds []analysis.Result) analysis.Result {
	worst := slices.Clone(rounds)
	slices.SortStableFunc(worst, func(a, b analysis.Result) int {
		return slices.Index(verdict.Severity, b.Status) - slices.Index(verdict.Severity, a.Status)
	})
	r := worst[0]
	if r.Measured() {
		r = medians(rounds)
		takeWorst(&r, rounds)
	}
	r.Checks = worstChecks(worst)
	r.Status, r.Rounds, r.Reasons, r.Counts = worst[0].Status, len(rounds), []analysis.Reason{}, result.Counts{}
	for _, round := range worst {
		r.Counts.Add(round.Counts)
		for _, reason := range round.Reasons {
			if !verdict.HasReason(r, reason.Code) {
				reason.Message = inRounds(len(seq.Filter(rounds, func(r analysis.Result) bool { return verdict.HasReason(r, reason.Code) })), len(rounds)) + reason.Message
				r.Reasons = append(r.Reasons, reason)
			}
		}
	}
	started := seq.Filter(worst, func(r analysis.Result) bool { return r.Instance != nil })
	r.Instance = medianInstance(seq.Every(started, func(r analysis.Result) *analysis.Instance { return r.Instance }))
	return r
}

// medians returns the median round, with its figures replaced by those of all rounds.
func medians(rounds []analysis.Result) analysis.Result {
	lead := figure.RankedBy(rounds[0])
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b analysis.Result) int { return cmp.Compare(lead.In(a).Value, lead.In(b).Value) })
	r := sorted[(len(sorted)-1)/2]
	r.Curve, r.Spectrum, r.Latency, r.Task = medianCurve(rounds), medianSpectrum(rounds), nil, nil
	if all := seq.Every(rounds, func(r analysis.Result) *analysis.Percentiles { return r.Latency }); all != nil {
		r.Latency = &analysis.Percentiles{}
		for _, latency := range all {
			r.Latency.Clamped += latency.Clamped
		}
	}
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
		StartupMillis: stats.Middle(rounds, func(i analysis.Instance) *float64 { return i.StartupMillis }),
		Idle:          *medianServices(seq.Map(rounds, func(i analysis.Instance) analysis.Services { return i.Idle })),
		ImageSize:     stats.MiddleCount(rounds, func(i analysis.Instance) *int64 { return i.ImageSize }),
	}
}

func medianServices(rounds []analysis.Services) *analysis.Services {
	if rounds == nil {
		return nil
	}
	of := func(pick func(analysis.Services) analysis.Use) analysis.Use {
		uses := seq.Map(rounds, pick)
		return analysis.Use{
			CPU:           stats.Middle(uses, func(u analysis.Use) *float64 { return u.CPU }),
			Heap:          stats.MiddleCount(uses, func(u analysis.Use) *int64 { return u.Heap }),
			CPUPerRequest: stats.Middle(uses, func(u analysis.Use) *float64 { return u.CPUPerRequest }),
		}
	}
	all := &analysis.Services{Target: of(func(s analysis.Services) analysis.Use { return s.Target }), Total: of(func(s analysis.Services) analysis.Use { return s.Total })}
	for name := range rounds[0].Sides {
		verdict.SetSide(all, name, of(func(s analysis.Services) analysis.Use { return s.Sides[name] }))
	}
	return all
}

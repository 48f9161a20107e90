package judge

import (
	"fmt"
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// combine makes one result of a target's rounds. The worst round decides the status.
func combine(rounds []analysis.Result) analysis.Result {
	worst := slices.Clone(rounds)
	slices.SortStableFunc(worst, func(a, b analysis.Result) int {
		return slices.Index(severity, b.Status) - slices.Index(severity, a.Status)
	})
	r := worst[0]
	if r.Measured() {
		r = medians(rounds)
		takeWorst(&r, rounds)
	}
	r.Checks = worstChecks(worst)
	r.Status, r.Rounds, r.Reasons, r.Counts = worst[0].Status, len(rounds), []analysis.Reason{}, result.Counts{}
	var instances []analysis.Instance
	for _, round := range worst {
		r.Counts.Add(round.Counts)
		for _, reason := range round.Reasons {
			if !hasReason(r, reason.Code) {
				reason.Message = inRounds(len(filter(rounds, func(r analysis.Result) bool { return hasReason(r, reason.Code) })), len(rounds)) + reason.Message
				r.Reasons = append(r.Reasons, reason)
			}
		}
		if round.Instance != nil {
			instances = append(instances, *round.Instance)
		}
	}
	r.Instance = medianInstance(instances)
	return r
}

// every returns a figure of each round, or nil if one lacks it.
func every[R, T any](rounds []R, read func(R) *T) []T {
	var values []T
	for _, r := range rounds {
		value := read(r)
		if value == nil {
			return nil
		}
		values = append(values, *value)
	}
	return values
}

// middle returns the median of a figure, or nil if a round lacks it: the
// median of the others would flatter a target that sometimes falls short.
func middle[R any](rounds []R, read func(R) *float64) *float64 {
	if values := every(rounds, read); values != nil {
		return new(tidy(median(values)))
	}
	return nil
}

func middleCount[R any](rounds []R, read func(R) *int64) *int64 {
	if value := middle(rounds, func(r R) *float64 { return asFloat(read(r)) }); value != nil {
		return new(int64(math.Round(*value)))
	}
	return nil
}

// medians returns the median round, with each figure replaced by its own median.
func medians(rounds []analysis.Result) analysis.Result {
	spreads := map[analysis.Metric]analysis.Spread{}
	for _, metric := range Metrics() {
		if values := every(rounds, reader(metric)); values != nil {
			spreads[metric] = NewSpread(values)
		}
	}
	lead := spreads[rankedBy(rounds[0])].Rounds
	r := rounds[orderOf(lead)[(len(lead)-1)/2]]
	r.Spread = spreads
	r.SustainedRPS = middle(rounds, reader(analysis.SustainedRPS))
	r.SustainedMBps = middle(rounds, func(r analysis.Result) *float64 { return r.SustainedMBps })
	r.BestWindowRPS = middle(rounds, func(r analysis.Result) *float64 { return r.BestWindowRPS })
	r.SLORPS = middle(rounds, func(r analysis.Result) *float64 { return r.SLORPS })
	r.CPUPerRequest = middle(rounds, reader(analysis.CPUPerRequest))
	r.KneeRPS = middle(rounds, func(r analysis.Result) *float64 { return r.KneeRPS })
	r.Curve, r.Spectrum = medianCurve(rounds), medianSpectrum(rounds)
	r.PeakMemory = middleCount(rounds, func(r analysis.Result) *int64 { return r.PeakMemory })
	r.ReplyBytes = middleCount(rounds, func(r analysis.Result) *int64 { return r.ReplyBytes })
	r.Latency = medianPercentiles(every(rounds, func(r analysis.Result) *analysis.Percentiles { return r.Latency }))
	r.Task = medianTask(every(rounds, func(r analysis.Result) *analysis.Task { return r.Task }))
	r.Services = medianServices(every(rounds, func(r analysis.Result) *analysis.Services { return r.Services }))
	if short := slices.DeleteFunc(slices.Clone(rounds), func(r analysis.Result) bool { return r.NoReference == "" }); len(short) > 0 {
		r.NoReference, r.Spectrum = short[0].NoReference, nil
		if len(short) < len(rounds) {
			r.NoReference += fmt.Sprintf(", in %d of %d rounds", len(short), len(rounds))
		}
	}
	return r
}

func medianPercentiles(rounds []analysis.Percentiles) *analysis.Percentiles {
	if rounds == nil {
		return nil
	}
	p := &analysis.Percentiles{}
	for _, level := range levels {
		values := collect(rounds, func(r analysis.Percentiles) float64 { return float64(*level.in(&r)) })
		*level.in(p) = int64(math.Round(median(values)))
		if boundAtMedian(values, func(i int) bool { return slices.Contains(rounds[i].AtLeast, level.name) }) >= 0 {
			p.AtLeast = append(p.AtLeast, level.name)
		}
	}
	for _, r := range rounds {
		p.Clamped += r.Clamped
	}
	return p
}

func medianTask(rounds []analysis.Task) *analysis.Task {
	if rounds == nil {
		return nil
	}
	runs := slices.Concat(collect(rounds, func(t analysis.Task) []float64 { return t.RunsMillis })...)
	return &analysis.Task{
		RunsMillis: runs, MinMillis: slices.Min(runs), MaxMillis: slices.Max(runs),
		MedianMillis: *middle(rounds, func(t analysis.Task) *float64 { return &t.MedianMillis }),
		MBps:         middle(rounds, func(t analysis.Task) *float64 { return t.MBps }),
		CPUMillis:    middle(rounds, func(t analysis.Task) *float64 { return t.CPUMillis }),
		OutputSize:   middleCount(rounds, func(t analysis.Task) *int64 { return t.OutputSize }),
	}
}

func medianInstance(rounds []analysis.Instance) *analysis.Instance {
	if rounds == nil {
		return nil
	}
	return &analysis.Instance{
		StartupMillis: middle(rounds, func(i analysis.Instance) *float64 { return i.StartupMillis }),
		Idle:          *medianServices(collect(rounds, func(i analysis.Instance) analysis.Services { return i.Idle })),
		ImageSize:     middleCount(rounds, func(i analysis.Instance) *int64 { return i.ImageSize }),
	}
}

func medianServices(rounds []analysis.Services) *analysis.Services {
	if rounds == nil {
		return nil
	}
	of := func(pick func(analysis.Services) analysis.Use) analysis.Use {
		uses := collect(rounds, pick)
		return analysis.Use{
			CPU:           middle(uses, func(u analysis.Use) *float64 { return u.CPU }),
			Heap:          middleCount(uses, func(u analysis.Use) *int64 { return u.Heap }),
			CPUPerRequest: middle(uses, func(u analysis.Use) *float64 { return u.CPUPerRequest }),
		}
	}
	all := &analysis.Services{Target: of(func(s analysis.Services) analysis.Use { return s.Target }), Total: of(func(s analysis.Services) analysis.Use { return s.Total })}
	for name := range rounds[0].Sides {
		setSide(all, name, of(func(s analysis.Services) analysis.Use { return s.Sides[name] }))
	}
	return all
}

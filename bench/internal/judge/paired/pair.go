package paired

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// toleratedHeldBack is the share of the rounds in which the rig may have set the pace.
const toleratedHeldBack = 0.2

// unequal is a change that is too large to be the scatter of equal rates, which a rig at its limit gives.
const unequal = 0.25

// Costs lists the figures that are paired at an equal rate.
var Costs = []analysis.Metric{analysis.CPUPerRequest, analysis.PeakMemory}

// Pair returns what the rounds so far show. The tally must have a turn.
func (t *Tally) Pair() analysis.Pair {
	first, last, counted := t.rounds[0].sides()[0], t.rounds[len(t.rounds)-1], t.counted()
	logs := t.LogRatios()
	p := analysis.Pair{
		Base: t.pair.Base, Target: t.pair.Target, Profile: first.Profile, Limits: first.Limits, Ranking: t.pair.Ranking, ByCost: t.pair.ByCost, MinEffect: t.pair.MinEffect,
		Rounds: len(counted), Seconds: t.secondsAfter(last), Reasons: []analysis.Reason{}, Fingerprint: first.Fingerprint, Settings: first.Settings,
		BaseSide: t.sideOf(func(r round) *side { return r.base }), TargetSide: t.sideOf(func(r round) *side { return r.target }),
	}
	// These are of one side, and of its closed loop and not the profile.
	p.Settings.Environment, p.Settings.TLS, p.Settings.ClosedLoop = nil, nil, false
	note := func(code, message string) {
		p.Reasons = append(p.Reasons, analysis.Reason{Code: code, Message: message})
	}
	if mode, why := t.mode(); mode == store.Alternated {
		note(analysis.Alternated, "the two sides took turns instead of running at once, so a finding needs far more time. They did so because "+why)
	}
	if last.stopped() {
		note(analysis.Interrupted, "the run was stopped during this pair")
	}
	if r, found := t.failed(); found {
		failed := r.failure()
		p.Finding, p.Description = analysis.Inconclusive, fmt.Sprintf("%s could not be compared with %s", p.Target, p.Base)
		note(analysis.SideFailed, fmt.Sprintf("%s has no figures: %s", failed.Target, failed.Reasons[0].Message))
		return p
	}
	if failures := failuresOf(counted); failures != "" {
		note(analysis.SomeErrors, failures)
	}
	p.Interval, p.Costs, p.Noise = intervalOf(logs, t.radius()), t.costsOf(counted), noiseOf(counted)
	p.Finding, p.Description = Find(p.Interval, figure.Higher, p.MinEffect), Describe(p.Base, p.Target, p.Interval)
	p.Steps, p.CPU = t.steps(counted, logs), t.sampled.Diff()
	outOfTime := p.Deciding().Finding == analysis.Inconclusive && !last.stopped()
	switch held := heldBack(counted); {
	case p.ByCost:
		logs, p.Description = costLogs(counted, analysis.CPUPerRequest), DescribeCost(p.Base, p.Target, p.Deciding().Interval)
		if held != "" {
			p.Finding = analysis.Inconclusive
		}
	case held == "":
	case p.Finding == analysis.Regressed || p.Finding == analysis.Improved:
		note(analysis.HeldBack, "the true difference may be larger than the measured one: "+held)
	case math.Abs(*p.Change) <= max(p.MinEffect, unequal):
		p.Finding, p.Description = analysis.Inconclusive, Describe(p.Base, p.Target, analysis.Interval{})
		note(analysis.HeldBack, "similar rates prove nothing here: "+held)
		outOfTime = outOfTime && math.Abs(*p.Change) >= p.MinEffect // more time can show only a difference
	}
	if outOfTime {
		p.SecondsNeeded = t.secondsNeeded(counted, logs)
		note(analysis.OutOfTime, undecided(p))
	}
	return p
}

// radius returns the rule for the interval after the latest round.
func (t *Tally) radius() stats.Radius {
	if t.timeUp {
		return stats.LastRadius
	}
	return stats.SequenceRadius
}

// steps keeps running sums, since the pair is judged anew after each of what may be thousands of rounds.
func (t *Tally) steps(rounds []round, logs []float64) (steps []analysis.Step) {
	var sofar stats.Running
	for i, log := range logs {
		sofar.Add(log)
		radius := stats.SequenceRadius
		if i == len(logs)-1 {
			radius = t.radius()
		}
		steps = append(steps, analysis.Step{Seconds: t.secondsAfter(rounds[i]), Round: changeOf(log), Interval: around(sofar.Mean, radius(sofar.Deviation(), sofar.Count))})
	}
	return steps
}

func (t *Tally) secondsAfter(r round) float64 {
	return stats.Round(r.ended.Sub(t.pair.Began).Seconds())
}

// sideOf gives a side the verdict of its worst round.
func (t *Tally) sideOf(pick func(round) *side) analysis.Side {
	standing := t.standing()
	if standing == nil {
		standing = t.rounds[:1]
	}
	var rounds []analysis.Result
	for _, r := range standing {
		if s := pick(r); s != nil && s.ending != store.Unpaired {
			rounds = append(rounds, s.Result)
		}
	}
	if rounds == nil {
		return analysis.Side{Status: analysis.Skipped, Reasons: []analysis.Reason{{Code: analysis.Interrupted, Message: "it was never started"}}, Checks: []analysis.CheckResult{}}
	}
	version := rounds[0].Version // only the trial asks
	// Of equal rounds the latest speaks, since the trial ran under another limit.
	slices.Reverse(rounds)
	r := verdict.Worst(rounds)
	return analysis.Side{
		Kind: r.Kind, Version: version, Runtime: r.Runtime, Images: r.Images, Source: r.Source, Definition: r.Definition,
		Status: r.Status, Reasons: r.Reasons, Checks: r.Checks, Output: r.Output,
	}
}

// costsOf leaves out a round in which a side did not hold the rate, and a figure that most rounds then lack.
func (t *Tally) costsOf(rounds []round) map[analysis.Metric]analysis.Ratio {
	costs := map[analysis.Metric]analysis.Ratio{}
	rounds = seq.Filter(rounds, func(r round) bool { return r.base.Costs != nil })
	for _, metric := range Costs {
		logs := costLogs(rounds, metric)
		if 2*len(logs) > len(rounds) {
			interval := intervalOf(logs, t.radius())
			costs[metric] = analysis.Ratio{Interval: interval, Finding: Find(interval, figure.Named(metric).Better, t.pair.MinEffect)}
		}
	}
	return costs
}

// costLogs returns the logarithm of the target's cost over the base's, for each round in which both held their rate.
func costLogs(rounds []round, metric analysis.Metric) (logs []float64) {
	for _, r := range rounds {
		if base, target := r.base.Costs[metric], r.target.Costs[metric]; base > 0 && target > 0 {
			logs = append(logs, math.Log(target/base))
		}
	}
	return logs
}

// noiseOf measures the machine's noise by what the ratio cancels: how the sides' own rates moved from round to round.
func noiseOf(rounds []round) *float64 {
	if len(rounds) < stats.LeastForSequence {
		return nil
	}
	return new(changeOf(stats.PredictionRadius(seq.Map(rounds, func(r round) float64 { return math.Log(r.base.Rate*r.target.Rate) / 2 }))))
}

// failuresOf counts each side's failed requests, or returns "" if neither had any. The ratios would not show that a change has begun to fail some.
func failuresOf(rounds []round) string {
	var base, target result.Counts
	for _, r := range rounds {
		base.Add(r.base.Counts)
		target.Add(r.target.Counts)
	}
	if base.Errors()+target.Errors() == 0 {
		return ""
	}
	return fmt.Sprintf("%s failed %s of %s requests, and %s failed %s of %s. The finding does not count that against a side unless it breaks the error budget",
		rounds[0].target.Target, phrase.Number(target.Errors()), phrase.Number(target.Scheduled), rounds[0].base.Target, phrase.Number(base.Errors()), phrase.Number(base.Scheduled))
}

// heldBack says why the rates are not shown to be the sides' own, or returns "".
func heldBack(rounds []round) string {
	isHeld := func(s *side) bool { return s.HeldBack != "" }
	held := seq.Filter(rounds, func(r round) bool { return slices.ContainsFunc(r.sides(), isHeld) })
	if float64(len(held)) <= toleratedHeldBack*float64(len(rounds)) {
		return ""
	}
	latest := held[len(held)-1].sides()
	s := latest[slices.IndexFunc(latest, isHeld)]
	return fmt.Sprintf("in %d of %d rounds, something other than a side's own limit may have set its rate. That last happened to %s. %s "+
		"If the rig set the pace, lower the CPU limit of the two sides",
		len(held), len(rounds), s.Target, s.HeldBack)
}

func (t *Tally) secondsNeeded(counted []round, logs []float64) *float64 {
	rounds := roundsNeeded(logs, t.pair.MinEffect)
	if rounds == 0 {
		return nil
	}
	// Before any round has counted, the trial stands for one.
	spent, each := t.secondsAfter(t.rounds[len(t.rounds)-1]), t.secondsAfter(t.rounds[0])
	if len(counted) > 0 {
		each = (spent - each) / float64(len(t.rounds)-1)
	}
	return new(math.Ceil(spent + each*float64(rounds-len(counted))))
}

func undecided(p analysis.Pair) string {
	text := fmt.Sprintf("after %s it is not known whether the change is more or less than %s", phrase.Count(p.Rounds, "round"), phrase.Percent(p.MinEffect))
	if p.SecondsNeeded == nil {
		return text + ". It lies so close to that minimum effect that more time would not tell. Choose another minimum effect"
	}
	return fmt.Sprintf("%s. To find out, allow the pair about %v in all", text, time.Duration(*p.SecondsNeeded)*time.Second)
}

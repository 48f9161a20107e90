package page

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/paired"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// simulatedPair has rounds that scatter around change, and an interval that ends radius from it.
func simulatedPair(base, target string, change, radius, minEffect float64, count int, reasons ...analysis.Reason) analysis.Pair {
	like := Simulated("", 1, 9000, RampSettings(3))
	side := analysis.Side{Kind: like.Kind, Version: like.Version, Status: analysis.OK, Checks: like.Checks[:2]}
	p := analysis.Pair{
		Base: base, Target: target, Profile: like.Profile, Limits: like.Limits, Fingerprint: like.Fingerprint, Settings: like.Settings,
		MinEffect: minEffect, Rounds: count, Seconds: 4 * float64(count+1), Reasons: reasons, BaseSide: side, TargetSide: side,
	}
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= count; n++ {
		step := analysis.Step{Seconds: 4 * float64(n+1), Round: change + 2*radius*(random.Float64()-0.5)}
		step.Change = new(change + (step.Round-change)*float64(count-n)/float64(count*n))
		if n >= 5 {
			wide := radius * math.Pow(float64(count)/float64(n), 1.5)
			step.Low, step.High, p.Noise = new(*step.Change-wide), new(*step.Change+wide), new(0.28)
		}
		p.Steps, p.Interval = append(p.Steps, step), step.Interval
	}
	p.Finding, p.Description = paired.Find(p.Interval, figure.Higher, minEffect), paired.Describe(base, target, p.Interval)
	if p.Reason(analysis.HeldBack) != "" {
		p.Finding, p.Description = analysis.Inconclusive, paired.Describe(base, target, analysis.Interval{})
	}
	return p
}

var (
	outOfTime = analysis.Reason{Code: analysis.OutOfTime, Message: "it is not known whether the change is more or less than the minimum effect; that would take about 2m2s in all"}
	rigBound  = analysis.Reason{Code: analysis.HeldBack, Message: "similar rates prove nothing here: in 8 of 8 rounds a side was not shown to be at its own limit"}
)

// PairInEachState is pairs that were asked for, and no results.
func PairInEachState() analysis.Report {
	cost := func(change, radius float64) analysis.Ratio {
		i := analysis.Interval{Change: &change, Low: new(change - radius), High: new(change + radius)}
		return analysis.Ratio{Interval: i, Finding: paired.Find(i, figure.Lower, 0.05)}
	}
	regressed := simulatedPair("mine@main", "mine@fix_1", -0.082, 0.014, 0.05, 12)
	regressed.Costs = map[analysis.Metric]analysis.Ratio{analysis.CPUPerRequest: cost(0.091, 0.03), analysis.PeakMemory: cost(0.004, 0.02)}
	regressed.BaseSide.Source.Commit, regressed.TargetSide.Source.Commit = strings.Repeat("1a", 20), strings.Repeat("2b", 20)
	regressed.TargetSide.Source.Dirty = true

	improved := simulatedPair("haproxy", "nginx", 0.12, 0.05, 0.05, 6, analysis.Reason{Code: analysis.Alternated, Message: "the two took turns, which is far less exact, because nginx did not run beside the other"})
	improved.Costs = map[analysis.Metric]analysis.Ratio{analysis.CPUPerRequest: cost(-0.1, 0.04), analysis.PeakMemory: cost(4.2, 0.5)}
	improved.TargetSide.Images = []result.Image{{Reference: "nginx:1.28", Digest: "sha256:0123", Size: 70 << 20}}
	improved.TargetSide.Status, improved.TargetSide.Reasons = analysis.Degraded, []analysis.Reason{{Code: "steal", Message: "the hypervisor took 14% of the cores' time"}}

	failed := simulatedPair("haproxy", "caddy", 0, 0, 0.05, 0, analysis.Reason{Code: analysis.SideFailed, Message: "caddy has no figures: it exited: exit status 1: bad directive"})
	failed.Description = "caddy could not be compared with haproxy"
	failed.TargetSide = analysis.Side{
		Status: analysis.Failed, Reasons: []analysis.Reason{{Code: "start_failed", Message: "it exited: exit status 1: bad directive"}}, Output: "loading Caddyfile\nbad directive\n",
	}
	r := ReportOf()
	r.Pairs = []analysis.Pair{
		regressed, improved, simulatedPair("haproxy", "haproxy", 0.003, 0.012, 0.05, 5), simulatedPair("a", "b", -0.03, 0.04, 0.05, 9, outOfTime),
		simulatedPair("a", "few", 0.02, 0.03, 0.05, 3, outOfTime), simulatedPair("a", "held", 0.0077, 0.002, 0.05, 8, rigBound), failed,
	}
	return r
}

// rankedBy ranks one ramp each of haproxy, nginx and caddy, whose rates fall in that order, with the pairs.
func rankedBy(pairs ...analysis.Pair) analysis.Report {
	settings := RampSettings(30)
	r := ReportOf(Simulated("haproxy", 0, 32400, settings), Simulated("nginx", 0, 20000, settings), Simulated("caddy", 0, 9000, settings))
	for _, p := range pairs {
		p.Ranking = true
		r.Pairs = append(r.Pairs, p)
	}
	r.Results = rounds.Rank(r.Results, r.Pairs...)
	return r
}

func caddyIsLast() analysis.Pair { return simulatedPair("caddy", "haproxy", 1.4, 0.2, 0.01, 5) }

// Overturned is a run whose pairs contradict its ramps.
func Overturned() analysis.Report {
	return rankedBy(simulatedPair("nginx", "haproxy", -0.04, 0.02, 0.01, 8), caddyIsLast())
}

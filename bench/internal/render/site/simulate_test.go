package site

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func pastRun(night int, results ...trend.DigestResult) PastRun {
	return PastRun{
		Digest: trend.Digest{Started: time.Date(2026, 1, 1+night, 2, 0, 0, 0, time.UTC), Results: results},
		Page:   fmt.Sprintf("runs/%d.html", night), Data: fmt.Sprintf("runs/%d.json", night), Link: fmt.Sprint("https://ci.example/jobs/", night),
		Workloads: map[string]string{"v1-0123456789abcdef": "GET /1k · 1,000 connections · 200 to 50,000 req/s over 60 s · 1 CPU, 512 MiB"},
	}
}

func pastResult(target, version string, rate float64) trend.DigestResult {
	return trend.DigestResult{
		Subject: analysis.Subject{Target: target, Profile: "c1k", Limits: "one_cpu"}, Kind: spec.Proxy, Fingerprint: "v1-0123456789abcdef",
		Status: analysis.OK, Version: version, Figures: map[analysis.Metric]trend.DigestFigure{analysis.SustainedRPS: {Median: rate}},
	}
}

// eventfulNights is a history in which everything that can happen to a series does.
func eventfulNights(nights int) []PastRun {
	random := rand.New(rand.NewPCG(7, 1))
	figure := func(v, noise float64) trend.DigestFigure {
		v *= 1 + noise*random.NormFloat64()
		return trend.DigestFigure{Median: v, Min: v * (1 - 2*noise*random.Float64()), Max: v * (1 + 2*noise*random.Float64())}
	}
	proxy := func(target, version string, rate float64) trend.DigestResult {
		r := pastResult(target, version, rate)
		r.Figures = map[analysis.Metric]trend.DigestFigure{
			analysis.SustainedRPS: figure(rate, 0.015), analysis.LatencyP50: figure(6e6/rate, 0.03), analysis.LatencyP99: figure(4e7/rate, 0.08),
			analysis.CPUPerRequest: figure(1.1e6/rate, 0.015), analysis.PeakMemory: figure(1e12/rate, 0.005),
		}
		return r
	}
	var runs []PastRun
	for night := range nights {
		left := nights - 1 - night
		if left == 30 || left == 31 {
			continue
		}
		a, b, c := proxy("haproxy", "3.2.4", 38000), proxy("nginx", "1.28.0", 31000), proxy("envoy", "1.35.0", 17000)
		if left < 50 {
			a = proxy("haproxy", "3.3.0", 42500)
		}
		if left < 18 {
			c = proxy("envoy", "1.36.1", 14500)
		}
		if left == 0 {
			b = proxy("nginx", "1.28.0", 25000)
		}
		d, direct := proxy("caddy", "2.11.0", 9000), pastResult("direct", "", 0)
		if left%64 == 0 {
			d.Status, d.Figures, d.Reason = analysis.Invalid, nil, "the origins saw 412 of 1,893,220 successful requests"
		}
		direct.Kind, direct.Figures[analysis.SustainedRPS] = spec.Direct, trend.DigestFigure{Median: 52000, AtLeast: true}
		run := pastRun(night, a, b, c, d, direct)
		for i := range run.Results {
			if night < nights/10 {
				run.Results[i].Fingerprint = "v1-fedcba9876543210"
			}
		}
		runs = append(runs, run)
		if left%7 == 3 {
			weekly := pastRun(night, pastResult("wings", "1.11", 0), pastResult("wings-rs", "0.9", 0))
			for i := range weekly.Results {
				r := &weekly.Results[i]
				r.Profile, r.Suite, r.Scenario, r.Shared, r.Fingerprint = "", "files", "compress", true, "v1-00000000000000ff"
				r.Figures = map[analysis.Metric]trend.DigestFigure{analysis.TaskTime: figure(900/float64(i+1), 0.03), analysis.PeakMemory: figure(6e7/float64(i+1), 0.01)}
			}
			weekly.Started, weekly.Page = weekly.Started.Add(5*time.Hour), fmt.Sprintf("runs/%d-weekly.html", night)
			runs = append(runs, weekly)
		}
	}
	return runs
}

const (
	crash  = "it ended with exit status 1 before it answered"
	caveat = "other processes used 31% of its cores"
)

func withStatus(r trend.DigestResult, status analysis.Status, reason string) trend.DigestResult {
	r.Status, r.Reason = status, reason
	if status != analysis.Degraded {
		r.Figures = nil
	}
	return r
}

// troubledNights has five runs of two targets. Both fail in the third. In the last, which was stopped, a is degraded and b fails.
func troubledNights() (runs []PastRun) {
	for night := range 5 {
		a, b := pastResult("a", "1.0", 1000), pastResult("b", "1.0", 800)
		switch night {
		case 2:
			a, b = withStatus(a, analysis.Failed, crash), withStatus(b, analysis.Failed, crash)
		case 4:
			a, b = withStatus(a, analysis.Degraded, caveat), withStatus(b, analysis.Failed, crash)
		}
		runs = append(runs, pastRun(night, a, b))
	}
	runs[4].Incomplete = "only 2 of 6 turns were begun"
	return runs
}

// longNames is eventfulNights with names that have no place to break.
func longNames() []PastRun {
	runs, long := eventfulNights(20), strings.Repeat("_with_a_long_name", 4)
	for _, run := range runs {
		for i := range run.Results {
			r := &run.Results[i]
			r.Target, r.Version, r.Limits = r.Target+long, r.Version+long, r.Limits+long
		}
	}
	return runs
}

package judge_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// loadMetrics are the five of a profile's result that are compared by their ratio.
var loadMetrics = []analysis.Metric{analysis.SustainedRPS, analysis.LatencyP50, analysis.LatencyP99, analysis.CPUPerRequest, analysis.PeakMemory}

// rated is a result whose only metric is its sustained rate in each round.
func rated(target string, rounds ...float64) analysis.Result {
	return analysis.Result{
		Target: target, Kind: spec.Proxy, Profile: "p", Limits: "l", Fingerprint: "f", Status: analysis.OK, Rounds: len(rounds),
		Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: stats.NewSpread(rounds)},
	}
}

// around returns six rounds with the given median, that lie within 1% of it.
func around(median float64) (rounds []float64) {
	for _, off := range []float64{0.002, -0.01, 0.006, -0.002, 0.01, -0.006} {
		rounds = append(rounds, median*(1+off))
	}
	return rounds
}

func with(r analysis.Result, change func(*analysis.Result)) analysis.Result {
	change(&r)
	return r
}

func heldBack(r *analysis.Result) { r.Bottleneck = new(analysis.AtGenerator) }

func keptUp(r *analysis.Result) { r.Bottleneck = new(analysis.AtNone) }

// having gives a result one more metric.
func having(r analysis.Result, metric analysis.Metric, rounds ...float64) analysis.Result {
	r.Spread = maps.Clone(r.Spread)
	r.Spread[metric] = stats.NewSpread(rounds)
	return r
}

// failing has a steady rate, and the same error rate in each of its six rounds.
func failing(share float64) analysis.Result {
	return having(rated("a", around(100)...), analysis.ErrorRate, slices.Repeat([]float64{share}, 6)...)
}

// on puts a result's target on a model of CPU.
func on(model string, r analysis.Result) analysis.Result {
	r.Settings.Rig.Hosts = []result.Host{{Role: string(spec.TargetRole), Machine: result.Machine{CPUModel: model}}}
	return r
}

func crashed(r *analysis.Result) {
	r.Status, r.Spread, r.Reasons = analysis.Failed, nil, []analysis.Reason{{Code: "crashed", Message: "it exited"}}
}

func moreConnections(r *analysis.Result) { r.Fingerprint, r.Settings.Profile.Connections = "g", 50 }

// night is a run that started some days after the first.
func night(day int, results ...analysis.Result) analysis.Report {
	return analysis.Report{Started: rampStart.AddDate(0, 0, day), Results: results}
}

// noisy makes results with five metrics and six rounds, each with independent noise of 3%.
type noisy struct{ *rand.Rand }

func newNoisy(seed uint64) noisy { return noisy{Rand: rand.New(rand.NewPCG(seed, 7))} }

// result is measured on a machine of the given speed, and is 10% worse in the lost metric, if that is one.
func (n noisy) result(target string, speed float64, lost analysis.Metric) analysis.Result {
	r := rated(target, 0)
	for _, metric := range loadMetrics {
		level, loss := 1000/speed, 1.1
		if figure.Named(metric).Better == figure.Higher {
			level, loss = 1000*speed, 0.9
		}
		if metric == lost {
			level *= loss
		}
		rounds := make([]float64, 6)
		for i := range rounds {
			rounds[i] = level * (1 + 0.03*n.NormFloat64())
		}
		r.Spread[metric] = stats.NewSpread(rounds)
	}
	return r
}

// wantReasons takes "code: part of the message" for each reason, in order.
func wantReasons(t *testing.T, kind string, got []analysis.Reason, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(reason analysis.Reason, text string) bool {
		code, part, _ := strings.Cut(text, ": ")
		return reason.Code == code && strings.Contains(reason.Message, part)
	}) {
		t.Errorf("the %s are %q, want %q", kind, got, want)
	}
}

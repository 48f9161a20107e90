package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func RampSettings(points int) analysis.Settings {
	machine := result.Machine{CPUModel: "AMD EPYC 7R13", Cores: 4, Memory: 16 << 30, OS: "linux", Arch: "amd64", Kernel: "6.12.9"}
	return analysis.Settings{
		Profile: spec.Profile{
			Name: "c1k", Connections: 1000, Timeout: time.Second, Deadline: time.Second, Warmup: 2 * time.Second, StopEarly: true,
			Ramp:      spec.Ramp{From: 200, To: 60000, Duration: time.Duration(points) * time.Second},
			Reference: spec.Reference{Rate: 8000, Band: 0.2}, Objective: spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001},
			Request: spec.Request{Method: "GET", Path: "/1k"}, ErrorBudget: 0.001, Origins: spec.OriginPool{Name: "embedded", Count: 4},
		},
		Limits: spec.Limits{Name: "one_cpu", CPUs: 1, Memory: 4 << 30, CPUPeriod: 100 * time.Millisecond},
		Rig: result.Rig{Shared: true, Hosts: []result.Host{
			{Role: string(spec.GeneratorRole), Machine: machine, CPUs: []int{0, 1}},
			{Role: string(spec.TargetRole), Machine: machine, CPUs: []int{3}},
			{Role: string(spec.OriginRole), Machine: machine, CPUs: []int{2}},
		}},
		Engine: "epoll", Threads: 2,
	}
}

func unmeasured(target string, settings analysis.Settings, status analysis.Status, code, message string) analysis.Result {
	res := analysis.Result{
		Target: target, Kind: spec.Proxy, Profile: settings.Profile.Name, Limits: settings.Limits.Name,
		Fingerprint: "v1-" + settings.Profile.Name, Status: status, Rounds: 1, Settings: settings,
	}
	if code != "" {
		res.Reasons = []analysis.Reason{{Code: code, Message: message}}
	}
	return res
}

// Simulated is a queue that serves capacity requests a second, with noise from a fixed seed.
func Simulated(target string, rank int, capacity float64, settings analysis.Settings) analysis.Result {
	random := rand.New(rand.NewPCG(uint64(capacity), 1))
	noise := func(spread float64) float64 { return 1 + spread*(random.Float64()-0.5) }
	res := unmeasured(target, settings, analysis.OK, "", "")
	res.Counts.Failed = map[result.Class]int64{}
	ramp, service := settings.Profile.Ramp, 90+4e6/capacity
	for t := 0.5; t < ramp.Duration.Seconds(); t++ {
		offered := ramp.From + (ramp.To-ramp.From)*t/ramp.Duration.Seconds()
		use := offered / capacity
		if use > 1.45 {
			break
		}
		p := analysis.Point{Seconds: t, Offered: offered, Achieved: offered}
		p50 := service / (1.02 - min(use, 1)) * noise(0.12)
		p99 := p50 * (3 + 4*use) * noise(0.6)
		if use > 1 {
			p.Achieved = capacity * (1 - 0.12*(use-1)) * noise(0.04)
			p.Errors = (offered - p.Achieved) * 0.04 * noise(0.8)
			p.Shed = offered - p.Achieved - p.Errors
			p50 = min(p50+(use-1)*8e6, 1e6) * noise(0.05)
			p99, p.AtLeast = min(p50*3, 1.9e6)*noise(0.1), use > 1.2
		}
		p.P50, p.P99 = new(int64(p50)), new(int64(p99))
		p.CPU, p.Memory = new(min(math.Sqrt(use)*0.3+use*0.7, 1)*noise(0.02)), new(int64(9e11/(capacity+2000)*(1+0.5*min(use, 1.1))))
		res.Curve = append(res.Curve, p)
		res.Counts.Add(result.Counts{
			Scheduled: int64(p.Achieved) + int64(p.Errors) + int64(p.Shed), OK: int64(p.Achieved), Reconnects: int64(p.Errors),
			Failed:   map[result.Class]int64{result.Timeout: int64(p.Errors), result.Shed: int64(p.Shed)},
			Statuses: map[int]int64{200: int64(p.Achieved)},
		})
	}
	res.Rank, res.Version = &rank, "1.28.0"
	res.SustainedRPS, res.BestWindowRPS, res.SLORPS, res.KneeRPS = new(capacity), new(capacity*1.021), new(capacity*0.96), new(capacity*1.01)
	res.Bottleneck, res.BottleneckEvidence = new(analysis.AtTarget), "The target used 99% of its CPU limit at the knee; the generator used 46% and the origins 38%."
	res.PeakMemory, res.Steal = new(int64(1.35e12/(capacity+2000))), new(0.004)
	if capacity < settings.Profile.Reference.Rate {
		res.NoReference = "did not hold the reference rate of 8,000 req/s"
	} else {
		res.Latency, res.CPUPerRequest = &analysis.Percentiles{P50: int64(service * 1.5), P99: int64(service * 6)}, new(1.2e6/capacity)
		for i, q := range []float64{0, 0.5, 0.75, 0.9, 0.95, 0.99, 0.995, 0.999, 0.9999} {
			res.Spectrum = append(res.Spectrum, analysis.Quantile{Q: q, Micros: int64(service * (1 + 0.3*float64(i*i)*noise(0.2)))})
		}
	}
	for _, declared := range check.All() {
		c := analysis.CheckResult{Check: spec.Check(declared.Name), Outcome: analysis.Passed, Evidence: "All replies were as the rule requires."}
		if c.Check == "upload" || c.Check == "access_log" {
			c.Outcome, c.Evidence = analysis.NotChecked, "The profile does not ask for it."
		}
		res.Checks = append(res.Checks, c)
	}
	return res
}

func simulatedBaseline(capacity float64, settings analysis.Settings) analysis.Result {
	res := Simulated("direct", 0, capacity, settings)
	res.Kind, res.Rank, res.Version, res.CPUPerRequest, res.PeakMemory, res.KneeRPS = spec.Direct, nil, "", nil, nil, nil
	res.SustainedRPS, res.BestWindowRPS, res.SLORPS = new(59500.0), new(59500.0), new(59500.0)
	res.Bottleneck, res.BottleneckEvidence, res.Checks = new(analysis.AtNone), "The ramp ended with every request answered.", nil
	for i := range res.Curve {
		res.Curve[i].CPU, res.Curve[i].Memory = nil, nil
	}
	return res
}

func ReportOf(results ...analysis.Result) analysis.Report {
	return analysis.Report{Schema: 1, Started: time.Date(2026, 3, 14, 9, 26, 0, 0, time.UTC), Results: results}
}

// EveryStatus is a run in which everything that can happen to a target does.
func EveryStatus() analysis.Report {
	settings := RampSettings(120)
	settings.Profile.Relax = []spec.Check{"reuse"}
	first, second := Simulated("haproxy", 1, 38420, settings), Simulated("nginx", 2, 31150, settings)
	first.Version, first.Hold = "3.2.4", &analysis.Hold{OfferedRPS: 36500, AchievedRPS: 36500, Held: true}
	second.Hold = &analysis.Hold{OfferedRPS: 29600, AchievedRPS: 27010}

	degraded := Simulated("envoy", 3, 17300, settings)
	degraded.Status, degraded.Bottleneck = analysis.Degraded, new(analysis.AtGenerator)
	degraded.Reasons = []analysis.Reason{{Code: "steal", Message: "the hypervisor took 14% of the cores' time around the knee"}}
	degraded.BottleneckEvidence, degraded.Latency.AtLeast = "Sends were 41 ms late with connections free.", []string{"p99"}

	slow := Simulated("go-reference", 4, 6480, settings)
	slow.Checks[6] = analysis.CheckResult{Check: "reuse", Outcome: analysis.Relaxed, Evidence: "1.2 requests per upstream connection."}

	// It keeps its figures, to prove that the status alone hides them.
	invalid := Simulated("nginx-cache", 0, 55555, settings)
	invalid.Status, invalid.Rank = analysis.Invalid, nil
	invalid.Reasons = []analysis.Reason{{Code: "cache", Message: "the origins saw 412 of 1,893,220 successful requests"}}
	invalid.Checks[2] = analysis.CheckResult{Check: "cache", Outcome: analysis.Broken, Evidence: "The origins saw 412 of 1,893,220 successful requests."}
	invalid.Counts.Breaches = map[result.Breach]int64{result.WrongProof: 1892808}

	failed := unmeasured("caddy", settings, analysis.Failed, "start_failed", "exited with status 1 before it answered")
	failed.Output = "loading Caddyfile\nError: line 7: unrecognized directive: revers_proxy\n"
	skipped := unmeasured("traefik", settings, analysis.Skipped, "missing_program", "traefik is not installed")
	return ReportOf(first, second, degraded, slow, simulatedBaseline(95000, settings), invalid, failed, skipped)
}

// everyColumn is a ramp with slow origins, new connections and events, whose ranking is as wide as one gets.
func everyColumn() analysis.Report {
	r := ReportOf(EveryStatus().Results[:3]...)
	for i := range r.Results {
		res := &r.Results[i]
		res.ErrorRate, res.Other = new(0.00042), map[analysis.Metric]analysis.Value{
			"added_p50_us": {Value: 1400}, "added_p99_us": {Value: 12400, AtLeast: true}, "connect_p50_us": {Value: 1200},
			analysis.EventFailed: {Value: 1200}, "event_idle_races": {},
		}
	}
	return r
}

func manyTargets(targets, points int) analysis.Report {
	r := ReportOf()
	for i := range targets {
		r.Results = append(r.Results, Simulated(fmt.Sprintf("proxy-%02d", i+1), i+1, 58000-16000*float64(i)/float64(targets), RampSettings(points)))
	}
	return r
}

func uploads() analysis.Report {
	settings := RampSettings(30)
	settings.Profile.Name, settings.Profile.Connections = "upload", 8
	settings.Profile.Ramp.From, settings.Profile.Ramp.To, settings.Profile.Reference.Rate = 2, 100, 10
	settings.Profile.Request = spec.Request{Method: "POST", Path: "/upload", BodySize: 16 << 20}
	r := ReportOf(Simulated("nginx", 1, 61.5, settings), Simulated("haproxy", 2, 24, settings))
	for i := range r.Results {
		r.Results[i].SustainedMBps = new(*r.Results[i].SustainedRPS * (16 << 20) / 1e6)
	}
	return r
}

// plainLoad is what bench load makes: a constant rate, or a closed loop if rate is 0.
func plainLoad(rate float64) analysis.Report {
	settings := analysis.Settings{External: true, ClosedLoop: rate == 0, Engine: "epoll", Threads: 1, Profile: spec.Profile{
		Connections: 64, Timeout: time.Second, Request: spec.Request{Method: "GET", Path: "/"},
		Ramp: spec.Ramp{From: rate, To: rate, Duration: 10 * time.Second},
	}}
	res := unmeasured("http://localhost:8080/", settings, analysis.OK, "", "")
	res.SustainedRPS, res.Bottleneck = new(5000.0), new(analysis.AtNone)
	res.Latency, res.Counts = &analysis.Percentiles{P50: 210, P99: 1400}, result.Counts{Scheduled: 50000, OK: 50000, Statuses: map[int]int64{200: 50000}}
	res.Spectrum = []analysis.Quantile{{Q: 0.5, Micros: 210}, {Q: 0.9, Micros: 480}, {Q: 0.99, Micros: 1400}}
	for i := range int64(10) {
		res.Curve = append(res.Curve, analysis.Point{Seconds: float64(i) + 0.5, Offered: rate, Achieved: 5000, P50: new(200 + i%3*10), P99: new(1200 + i%4*150)})
	}
	return ReportOf(res)
}

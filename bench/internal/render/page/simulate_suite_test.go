package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// roundOffsets is how far each round lies from the median.
var roundOffsets = []float64{0, -0.03, 0.02, -0.01, 0.04, 0.01, -0.02}

// inRounds spreads a result's figures over an odd number of rounds, of which they are the medians.
func inRounds(res analysis.Result, rounds int) analysis.Result {
	figures := map[analysis.Metric]float64{
		analysis.SustainedRPS: orZero(res.SustainedRPS), analysis.CPUPerRequest: orZero(res.CPUPerRequest), analysis.PeakMemory: orZero(res.PeakMemory),
	}
	if res.Latency != nil {
		figures[analysis.LatencyP50], figures[analysis.LatencyP99] = float64(res.Latency.P50), float64(res.Latency.P99)
	}
	if res.Task != nil {
		figures[analysis.TaskTime] = res.Task.MedianMillis
	}
	res.Rounds, res.Spread = rounds, map[analysis.Metric]analysis.Spread{}
	for metric, median := range figures {
		if median == 0 {
			continue
		}
		s := analysis.Spread{Median: median}
		for _, off := range roundOffsets[:rounds] {
			s.Rounds = append(s.Rounds, median*(1+off))
		}
		s.Min, s.Max = slices.Min(s.Rounds), slices.Max(s.Rounds)
		if rounds >= 6 {
			s.Low, s.High = new(median*0.98), new(median*1.02)
		}
		res.Spread[metric] = s
	}
	return res
}

// closeRace has two targets that tie, and one behind them.
func closeRace(rounds int) analysis.Report {
	settings := RampSettings(120)
	r := ReportOf(Simulated("haproxy", 1, 38000, settings), Simulated("nginx", 1, 37000, settings), Simulated("caddy", 3, 14000, settings))
	r.Results[0].Tied, r.Results[1].Tied = []string{"nginx"}, []string{"haproxy"}
	for i, res := range r.Results {
		r.Results[i] = inRounds(res, rounds)
	}
	return r
}

func simulatedScenarios() []spec.Scenario {
	closed := &spec.ScenarioLoad{Connections: 32, Ramp: spec.Ramp{Duration: 10 * time.Second}, Warmup: time.Second, Timeout: 5 * time.Second}
	ramp := &spec.ScenarioLoad{Connections: 64, Ramp: spec.Ramp{From: 200, To: 12000, Duration: 40 * time.Second}, Timeout: time.Second}
	return []spec.Scenario{
		{Name: "account", Description: "The signed-in user's own record.", Request: spec.Request{Method: "GET", Path: "/account"}, Load: closed},
		{Name: "settings", Unlike: "some answer with a page, others with JSON", Request: spec.Request{Method: "GET", Path: "/"}, Load: closed},
		{Name: "download", Request: spec.Request{Method: "GET", Path: "/small.bin"}, Reply: spec.Reply{Status: 200, Fixture: "small.bin"}, Load: ramp},
		{Name: "compress", Request: spec.Request{Method: "POST", Path: "/compress"}, Fixtures: []string{"tree"}, Task: &spec.Task{
			Runs: 5, Timeout: time.Minute, Credit: "tree", Check: spec.DiskCheck{Paths: []string{"*.zip"}, ArchiveOf: "tree"},
		}},
	}
}

// scenarioResult is an application that serves pace requests a second on one CPU.
func scenarioResult(target string, pace float64, scenario spec.Scenario, cpus float64) analysis.Result {
	settings := RampSettings(0)
	settings.Limits.Name, settings.Limits.CPUs, settings.Scenario = fmt.Sprintf("cpu%g", cpus), cpus, &scenario
	settings.Profile = spec.Profile{Request: scenario.Request, Reference: spec.Reference{Rate: 500}}
	res := unmeasured(target, settings, analysis.OK, "", "")
	rate, heap := math.Round(pace*math.Pow(cpus, 0.9)), int64(2e11/pace*math.Sqrt(cpus))
	if load := scenario.Load; load != nil {
		settings.Profile.Ramp, settings.Profile.Connections = load.Ramp, load.Connections
		res = Simulated(target, 0, rate, settings)
		p50 := int64(32e6 / rate)
		res.Latency, res.ReplyBytes = &analysis.Percentiles{P50: p50, P90: p50 * 2, P95: p50 * 3, P99: p50 * 5}, new(int64(4096))
		res.Counts = result.Counts{Scheduled: int64(10 * rate), OK: int64(10 * rate)}
		if load.Ramp.To == 0 {
			res.Curve, res.KneeRPS = nil, nil
		}
	} else {
		ms := 4e6 / rate
		res.Task = &analysis.Task{
			RunsMillis: []float64{ms, ms * 0.95, ms * 1.1, ms * 0.98, ms * 1.02}, MedianMillis: ms, MinMillis: ms * 0.95, MaxMillis: ms * 1.1,
			MBps: new(1e5 / ms), CPUMillis: new(4e6 / pace), OutputSize: new(int64(48 << 20)),
		}
	}
	res.Kind, res.Rank, res.Version, res.Fingerprint = spec.Service, nil, "1.11.3", "v1-"+scenario.Name+"-"+res.Limits
	res.Suite, res.Scenario, res.CPUPerRequest, res.PeakMemory = "files", scenario.Name, new(1e6/pace), &heap
	res.Services = withDatabase(analysis.Use{CPU: new(cpus * 0.97), Heap: &heap, CPUPerRequest: res.CPUPerRequest}, target == "ash")
	res.Instance = &analysis.Instance{
		StartupMillis: new(9e6 / rate), ImageSize: new(int64(1e12 / pace)),
		Idle: *withDatabase(analysis.Use{CPU: new(0.004), Heap: new(heap / 2)}, target == "ash"),
	}
	return res
}

// withDatabase adds a side service that uses half as much as the target, if it has one.
func withDatabase(own analysis.Use, has bool) *analysis.Services {
	if !has {
		return &analysis.Services{Target: own, Total: own}
	}
	times := func(factor float64) analysis.Use {
		use := analysis.Use{CPU: new(*own.CPU * factor), Heap: new(int64(float64(*own.Heap) * factor))}
		if own.CPUPerRequest != nil {
			use.CPUPerRequest = new(*own.CPUPerRequest * factor)
		}
		return use
	}
	return &analysis.Services{Target: own, Sides: map[string]analysis.Use{"database": times(0.5)}, Total: times(1.5)}
}

func withoutFigures(res analysis.Result, status analysis.Status, code, message string) analysis.Result {
	res.Figures, res.Status, res.Reasons = analysis.Figures{}, status, []analysis.Reason{{Code: code, Message: message}}
	if status != analysis.Invalid {
		res.Checks, res.Counts = nil, result.Counts{}
	}
	return res
}

// mishap has everything that can happen in a suite happen once.
func mishap(res analysis.Result) analysis.Result {
	switch at := res.Target + " " + res.Scenario + " " + res.Limits; {
	case res.Limits == "cpu4":
		res = withoutFigures(res, analysis.Skipped, "skipped", "4 CPUs need 5 cores, and the host has 4")
		res.Instance = nil
	case res.Target == "cedar" && res.Scenario == "compress":
		res = withoutFigures(res, analysis.Skipped, "skipped", "it cannot write zip")
	case at == "cedar account cpu2":
		res = withoutFigures(res, analysis.Invalid, "errors", "940 of 1,000 requests were refused: 940 with status 429")
		res.Counts = result.Counts{Scheduled: 1000, OK: 60, Failed: map[result.Class]int64{result.Status: 940}, Statuses: map[int]int64{200: 60, 429: 940}}
		res.Checks = []analysis.CheckResult{{Check: "errors", Outcome: analysis.Broken, Evidence: res.Reasons[0].Message}}
	case at == "ash compress cpu2":
		res = withoutFigures(res, analysis.Failed, "crashed", "exited with status 2")
		res.Output = "packing tree\nfatal: out of memory\n"
	case at == "birch download cpu2":
		res.Status, res.Reasons = analysis.Degraded, []analysis.Reason{{Code: "steal", Message: "the hypervisor took 14% of the cores' time"}}
	case at == "ash account cpu1":
		res.Counts = result.Counts{Scheduled: 10000, OK: 9993, Failed: map[result.Class]int64{result.Status: 5, result.Timeout: 2}, Statuses: map[int]int64{200: 9993, 502: 5}}
	}
	return res
}

// everyScenario is a sweep of three applications over three sets of limits.
func everyScenario(rounds int) analysis.Report {
	r := ReportOf()
	for _, cpus := range []float64{2, 1, 4} {
		for _, scenario := range simulatedScenarios() {
			var table []analysis.Result
			for target, pace := range map[string]float64{"ash": 1000, "birch": 4200, "cedar": 2600} {
				if target == "cedar" && scenario.Name == "download" {
					pace *= 2
				}
				table = append(table, inRounds(mishap(scenarioResult(target, pace, scenario, cpus)), rounds))
			}
			// Whatever costs least is fastest, and what has no figure comes last.
			cost := func(res analysis.Result) float64 { return cmp.Or(orZero(res.CPUPerRequest), math.Inf(1)) }
			slices.SortFunc(table, func(a, b analysis.Result) int {
				return cmp.Or(cmp.Compare(cost(a), cost(b)), cmp.Compare(a.Target, b.Target))
			})
			for i := range table {
				if table[i].Measured() && scenario.Unlike == "" {
					table[i].Rank = new(i + 1)
				}
			}
			r.Results = append(r.Results, table...)
		}
	}
	return r
}

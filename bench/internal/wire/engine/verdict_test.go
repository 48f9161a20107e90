package engine

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const errorBudget = 0.01

var verdictSeeds = flag.Uint64("seeds", 2, "how many sets of simulated targets to judge")

// simulatedTurn plays a turn's loads against one server on one clock, with the follow-ups that analysis asks for.
func simulatedTurn(turn store.Turn, server model.Server) store.Turn {
	var clock time.Duration
	begun := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	main := stage.OfProfile(*turn.Profile)
	main.Schedule.Closed = main.Schedule.To == 0
	for next, due := main, true; due; next, due = judge.NextStage(turn, main) {
		cfg := Config{Schedule: next.Schedule, Connections: next.Connections, Timeout: next.Timeout}
		for _, e := range turn.Profile.Mix {
			cfg.Mix = append(cfg.Mix, Entry{Weight: e.Weight, Request: protocol.Request{URL: "http://sim" + e.Path}})
		}
		o := simulate(cfg, func() *sim {
			network := playing(server)
			network.clock = clock
			return network
		})
		o.Start, o.Connected, o.Threads = begun.Add(clock), next.Connections, 1
		clock += o.Elapsed
		turn.Stages = append(turn.Stages, store.Stage{Plan: next, Load: o.Load})
	}
	turn.Ending = store.Completed
	return turn
}

func judged(turn store.Turn) analysis.Result {
	var b judge.Builder
	b.Add(turn)
	return b.Report().Results[0]
}

func profileTurn(ramp spec.Ramp, connections int) store.Turn {
	return store.Turn{Target: "t", Kind: spec.Service, Round: 1, Limits: spec.Limits{Name: "l", CPUs: 1}, Profile: &spec.Profile{
		Connections: connections, Timeout: time.Second, Ramp: ramp, ErrorBudget: errorBudget, Reference: spec.Reference{Rate: max(ramp.From, 1), Band: 0.2},
	}}
}

// workloads are the ways in which a load reaches the engine.
var workloads = map[string]func(*store.Turn){
	"profile":    func(*store.Turn) {},
	"hold":       func(turn *store.Turn) { turn.Profile.Hold = 3 * time.Second },
	"bench load": func(turn *store.Turn) { turn.External, turn.Limits = true, spec.Limits{} },
	"scenario": func(turn *store.Turn) {
		turn.Scenario = &store.Scenario{Suite: "s", Definition: spec.Scenario{Name: "s", Load: &spec.ScenarioLoad{Ramp: turn.Profile.Ramp, ErrorBudget: errorBudget}}}
	},
}

func lossy(server model.Server, share float64, random *rand.Rand) model.Server {
	return func(at time.Duration) (time.Duration, int) {
		if random.Float64() < share {
			return at, 502
		}
		return server(at)
	}
}

func pausing(server model.Server, length, every, phase time.Duration) model.Server {
	return func(at time.Duration) (time.Duration, int) {
		if into := (at + phase) % every; into < length {
			at += length - into
		}
		return server(at)
	}
}

func unavailable(at time.Duration) (time.Duration, int) { return at, 503 }

// simulatedTarget is a server, and what the truth about it is.
type simulatedTarget struct {
	server      model.Server
	connections int
	// capacity is the most that it can be measured to do, and bottleneck why.
	capacity   float64
	bottleneck analysis.Bottleneck
	// fault is the status that it has earned under any load, if it is not healthy.
	fault analysis.Status
}

// simulatedTargets makes each kind of target for a load that reaches c requests a second and lasts for length.
var simulatedTargets = map[string]func(c float64, length time.Duration, random *rand.Rand) simulatedTarget{
	"healthy": func(c float64, _ time.Duration, _ *rand.Rand) simulatedTarget {
		return simulatedTarget{model.Queue(c), 50, c, analysis.AtTarget, ""}
	},
	"shedding": func(c float64, _ time.Duration, _ *rand.Rand) simulatedTarget {
		return simulatedTarget{model.Refuse(c), 50, c, analysis.AtTarget, ""}
	},
	"connection-bound": func(c float64, _ time.Duration, _ *rand.Rand) simulatedTarget {
		return simulatedTarget{model.Delay(time.Duration(20 / c * float64(time.Second))), 20, c, analysis.AtConnections, ""}
	},
	"pausing": func(_ float64, _ time.Duration, random *rand.Rand) simulatedTarget {
		server := pausing(model.Delay(10*time.Millisecond), 300*time.Millisecond, 2*time.Second, time.Duration(random.Int64N(int64(2*time.Second))))
		return simulatedTarget{server, 50, math.Inf(1), analysis.AtNone, ""}
	},
	"lossy": func(c float64, _ time.Duration, random *rand.Rand) simulatedTarget {
		return simulatedTarget{server: lossy(model.Queue(c), 0.05+0.6*random.Float64(), random), connections: 50, fault: analysis.Invalid}
	},
	"lossy after a while": func(_ float64, length time.Duration, random *rand.Rand) simulatedTarget {
		well := model.Delay(10 * time.Millisecond)
		server := model.Switch(well, time.Duration((0.2+0.3*random.Float64())*float64(length)), lossy(well, 0.08+0.4*random.Float64(), random))
		return simulatedTarget{server: server, connections: 50, fault: analysis.Invalid}
	},
	"hanging a share": func(_ float64, _ time.Duration, random *rand.Rand) simulatedTarget {
		return simulatedTarget{server: failingLate(15+random.IntN(25), time.Hour), connections: 10, fault: analysis.Invalid}
	},
	"hanging": func(c float64, length time.Duration, random *rand.Rand) simulatedTarget {
		server := model.Switch(model.Queue(c), time.Duration((0.1+0.85*random.Float64())*float64(length)), model.Delay(time.Hour))
		return simulatedTarget{server: server, connections: 50, fault: analysis.Failed}
	},
	"refusing for good": func(c float64, length time.Duration, random *rand.Rand) simulatedTarget {
		server := model.Switch(model.Queue(c), time.Duration((0.1+0.85*random.Float64())*float64(length)), unavailable)
		return simulatedTarget{server: server, connections: 50, fault: analysis.Failed}
	},
}

func failedShare(l result.Load) float64 {
	total := result.Merge(l.Windows...)
	return float64(failures(total.Counts)) / float64(total.Scheduled)
}

func bestSecond(l result.Load) (best float64) {
	for at := 0; at+10 < len(l.Windows); at++ {
		var ok int64
		for _, w := range l.Windows[at : at+10] {
			ok += w.OK
		}
		best = max(best, float64(ok))
	}
	return best
}

func TestVerdictsOnSimulatedTargets(t *testing.T) {
	seeds := *verdictSeeds
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		draw := rand.New(rand.NewPCG(seed, 12))
		c, length := math.Round(300+300*draw.Float64()), time.Duration(8+draw.IntN(5))*time.Second
		rate := func(low, high float64) float64 { return math.Round(c * (low + (high-low)*draw.Float64())) }
		light, heavy := rate(0.3, 0.8), rate(1.3, 2)
		loads := map[string]spec.Ramp{
			"a ramp past its limit": {From: rate(0, 0.3), To: rate(1.6, 2.2)}, "a ramp within it": {From: rate(0, 0.2), To: rate(0.6, 0.9)},
			"a ramp above it": {From: heavy, To: 2 * heavy}, "a rate within it": {From: light, To: light}, "a rate above it": {From: heavy, To: heavy}, "a closed loop": {},
		}
		for kind, makeTarget := range simulatedTargets {
			for shape, ramp := range loads {
				for workload, adjust := range workloads {
					ramp.Duration = length
					target := makeTarget(c, length, rand.New(rand.NewPCG(seed, 13)))
					// Refusals take no time, so a closed loop would never end on the simulated clock.
					prompt := func(at time.Duration) (time.Duration, int) {
						answer, status := target.server(at)
						return max(answer, at+time.Duration(status/500)*20*time.Millisecond), status
					}
					turn := profileTurn(ramp, target.connections)
					adjust(&turn)
					if turn.Profile.Hold > 0 && ramp.From == ramp.To {
						continue
					}
					turn = simulatedTurn(turn, prompt)
					if r := judged(turn); wrongVerdict(turn, target, r) != "" {
						t.Errorf("seed %d, %s under %s (%s, capacity %g, %+v): %s, but it is %s for %v",
							seed, kind, shape, workload, c, ramp, wrongVerdict(turn, target, r), r.Status, r.Reasons)
					}
				}
			}
		}
	}
}

// wrongVerdict says what a result gets wrong about a target, or returns "".
func wrongVerdict(turn store.Turn, target simulatedTarget, r analysis.Result) string {
	ramp := turn.Profile.Ramp
	overBudget := ramp.From == ramp.To && failedShare(turn.Stages[0].Load) > errorBudget
	switch {
	case target.fault == analysis.Failed && r.Status != analysis.Failed:
		return "it never came back"
	case target.fault != "" && r.Measured() && !onlyDoubted(r):
		return "it lost requests at rates that it could serve"
	case overBudget && r.Status == analysis.OK:
		return "it failed over the budget at the rate that was asked"
	case target.fault != "" || overBudget && target.bottleneck == analysis.AtTarget:
		return ""
	case !r.Measured():
		return "it is healthy"
	case *r.SustainedRPS > bestSecond(turn.Stages[0].Load) && ramp.To > 0:
		return fmt.Sprintf("it never delivered %g in a second", *r.SustainedRPS)
	case slices.ContainsFunc(turn.Stages, func(hold store.Stage) bool {
		return hold.Plan.Kind == stage.Hold && failedShare(hold.Load) > errorBudget && hold.Offered.To <= *r.SustainedRPS
	}):
		return fmt.Sprintf("a hold refuted %g", *r.SustainedRPS)
	case ramp.To > 0 && ramp.To < target.capacity && *r.Bottleneck != analysis.AtNone:
		return fmt.Sprintf("it reached no limit, so %q is wrong", r.BottleneckEvidence)
	case ramp.To > 0 && ramp.To < target.capacity || math.IsInf(target.capacity, 1):
		return ""
	case math.Abs(*r.SustainedRPS/target.capacity-1) > 0.03:
		return fmt.Sprintf("its capacity is not %g", *r.SustainedRPS)
	case *r.Bottleneck != target.bottleneck:
		return fmt.Sprintf("the bottleneck is %s, so %q is wrong", target.bottleneck, r.BottleneckEvidence)
	}
	return ""
}

// onlyDoubted reports whether a result says that its load left no way to tell loss from overload.
func onlyDoubted(r analysis.Result) bool {
	return slices.ContainsFunc(r.Reasons, func(reason analysis.Reason) bool { return reason.Code == "overloaded_throughout" })
}

func TestPausesAreNoLimitWhereverTheRampEnds(t *testing.T) {
	for phase := time.Duration(0); phase < 2*time.Second; phase += 50 * time.Millisecond {
		turn := profileTurn(spec.Ramp{From: 50, To: 500, Duration: 8 * time.Second}, 50)
		r := judged(simulatedTurn(turn, pausing(model.Delay(time.Millisecond), 300*time.Millisecond, 2*time.Second, phase)))
		if r.Status != analysis.OK || *r.Bottleneck != analysis.AtNone {
			t.Errorf("with pauses from %v: %s for %v, %s", phase, r.Status, r.Reasons, r.BottleneckEvidence)
		}
	}
}

func TestAFailedHoldStepsDown(t *testing.T) {
	const rampEnd = 10 * time.Second
	// busyRefuser serves only what comes at least 9 ms after the last request.
	busyRefuser := func() model.Server {
		var last time.Duration
		return func(at time.Duration) (time.Duration, int) {
			gap := at - last
			last = at
			if gap < 9*time.Millisecond {
				return at, 503
			}
			return at, 200
		}
	}
	for name, c := range map[string]struct {
		afterRamp model.Server
		status    analysis.Status
		code      string
		low, high float64
	}{
		"a little slower":        {model.Refuse(950), analysis.OK, "stepped_down", 920, 950},
		"half as fast":           {model.Refuse(500), analysis.OK, "stepped_down", 440, 500},
		"serves only light load": {busyRefuser(), analysis.Failed, "hold_failed", 0, 0},
		"only refuses":           {model.Switch(model.Delay(0), rampEnd+3*time.Second, unavailable), analysis.Failed, "no_recovery", 0, 0},
	} {
		turn := profileTurn(spec.Ramp{From: 100, To: 2000, Duration: rampEnd}, 50)
		turn.Profile.Hold = 4 * time.Second
		r := judged(simulatedTurn(turn, model.Switch(model.Refuse(1000), rampEnd, c.afterRamp)))
		switch {
		case r.Status != c.status || len(r.Reasons) != 1 || r.Reasons[0].Code != c.code || !strings.Contains(r.Reasons[0].Message, "503"):
			t.Errorf("%s: %s for %v", name, r.Status, r.Reasons)
		case c.high == 0 && r.SustainedRPS != nil:
			t.Errorf("%s: it has a rate of %g", name, *r.SustainedRPS)
		case c.high > 0 && (*r.SustainedRPS < c.low || *r.SustainedRPS > c.high || !r.Hold.Held || r.Hold.OfferedRPS != *r.SustainedRPS || r.Hold.RefutedRPS <= *r.SustainedRPS):
			t.Errorf("%s: it sustains %g, with the hold %+v", name, *r.SustainedRPS, r.Hold)
		}
	}
}

func TestATargetHasFifteenSecondsToComeBack(t *testing.T) {
	for outage, want := range map[time.Duration]analysis.Status{12 * time.Second: analysis.OK, 18 * time.Second: analysis.Failed} {
		ramp := spec.Ramp{From: 100, To: 1000, Duration: 8 * time.Second}
		server := model.Switch(model.Delay(0), 5*time.Second, model.Switch(unavailable, ramp.Duration+outage, model.Delay(0)))
		turn := simulatedTurn(profileTurn(ramp, 50), server)
		if r := judged(turn); r.Status != want || len(r.Reasons) != 1 {
			t.Errorf("back after %v: %s for %v", outage, r.Status, r.Reasons)
		}
		turn.Stages = turn.Stages[:1]
		if r := judged(turn); r.Status != analysis.Degraded || r.Reasons[0].Code != "recovery_unknown" {
			t.Errorf("with no light load on record: %s for %v", r.Status, r.Reasons)
		}
	}
}

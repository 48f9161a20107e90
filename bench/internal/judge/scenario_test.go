package judge_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// stackSample is an application, and a database that uses half as much, after the given CPU time.
func stackSample(at, cpu time.Duration, memory int64) store.Sample {
	return store.Sample{
		Role: spec.TargetRole, Time: rampStart.Add(at), Usage: store.Usage{CPU: cpu, Memory: memory},
		Sides: map[string]store.Usage{"db": {CPU: cpu / 2, Memory: memory / 2}},
	}
}

// scenarioTurn is an application that uses a tenth of a core when idle, apart from one burst.
func scenarioTurn(target string, scenario spec.Scenario) store.Turn {
	turn := honestTurn(target, unlimited)
	turn.Kind, turn.Profile, turn.Samples, turn.Evidence.Origins = spec.Service, nil, nil, nil
	turn.Stages = []store.Stage{{Plan: stage.OfScenario(scenario)}}
	turn.Images = []result.Image{{Service: "db", Size: 7}, {Size: 900}}
	turn.Scenario = &store.Scenario{Suite: "files", Definition: scenario, Startup: 1500 * time.Millisecond}
	for i, cpu := range []int{0, 100, 200, 1100} {
		turn.Scenario.Idle = append(turn.Scenario.Idle, stackSample(time.Duration(i-9)*time.Second, time.Duration(cpu)*time.Millisecond, 1000))
	}
	return turn
}

// loadTurn answers 1,000 req/s in a closed loop of 2 s, with a whole core.
func loadTurn(target string, changes ...edit) store.Turn {
	ramp := spec.Ramp{Duration: 2 * time.Second}
	turn := scenarioTurn(target, spec.Scenario{
		Name: "list", Request: spec.Request{Method: "GET", Path: "/"}, Load: &spec.ScenarioLoad{Connections: 4, Ramp: ramp, ErrorBudget: 0.01},
	})
	turn.Stages[0].Plan.Requests[0].Path = "/" + target + "/captured-secret"
	turn.Stages[0].Load = result.Load{Start: rampStart, Offered: turn.Main().Plan.Schedule, Threads: 1, Connected: 4, Elapsed: ramp.Duration}
	for i := range 20 {
		w := result.Window{Index: i, Counts: result.Counts{Scheduled: 100, BytesIn: 5000}}
		answer(&w, 100)
		turn.Stages[0].Windows = append(turn.Stages[0].Windows, w)
	}
	for at := time.Duration(0); at <= ramp.Duration; at += 250 * time.Millisecond {
		turn.Samples = append(turn.Samples, stackSample(at, at, 4000))
	}
	for _, change := range changes {
		change(&turn)
	}
	return turn
}

// taskTurn has a run for each time, in which it uses a whole core.
func taskTurn(target string, millis ...int) store.Turn {
	turn := scenarioTurn(target, spec.Scenario{Name: "pack", Task: &spec.Task{Runs: len(millis) - 1, Check: spec.DiskCheck{Paths: []string{"out"}}}})
	for i, ms := range millis {
		at, took := time.Duration(i)*time.Minute, time.Duration(ms)*time.Millisecond
		turn.Stages[0].Runs = append(turn.Stages[0].Runs, store.TaskRun{
			Start: rampStart.Add(at), Elapsed: took, Status: 200, Credited: 10e6, Output: 777,
			Before: stackSample(at, at, 2000), After: stackSample(at+took, at+took, 3000),
		})
	}
	return turn
}

func wantSame[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestALoadScenario(t *testing.T) {
	r := resultOf(loadTurn("a"))
	wantVerdict(t, r, analysis.OK)
	wantFigure(t, "the rate", r.SustainedRPS, 1000, 0)
	wantFigure(t, "CPU per request", r.CPUPerRequest, 900, 0)
	use := func(cpu float64, heap int64, perRequest *float64) analysis.Use {
		return analysis.Use{CPU: &cpu, Heap: &heap, CPUPerRequest: perRequest}
	}
	wantSame(t, &analysis.Services{
		Target: use(1, 4000, new(900.0)), Sides: map[string]analysis.Use{"db": use(0.5, 2000, new(450.0))}, Total: use(1.5, 6000, new(1350.0)),
	}, r.Services)
	wantSame(t, &analysis.Instance{StartupMillis: new(1500.0), ImageSize: new(int64(900)), Idle: analysis.Services{
		Target: use(0.1, 1000, nil), Sides: map[string]analysis.Use{"db": use(0.05, 500, nil)}, Total: use(0.15, 1500, nil),
	}}, r.Instance)
	if text, _ := json.Marshal(r); strings.Contains(string(text), "captured-secret") || r.Latency.P95 != 1000 || *r.ReplyBytes != 50 {
		t.Errorf("got %s", text)
	}
}

func TestOnlyATargetClearlyUnderItsLimitIsSaidToWait(t *testing.T) {
	allowed := func(cpus float64) analysis.Result {
		return resultOf(loadTurn("a", func(turn *store.Turn) { turn.Limits.CPUs, turn.Evidence.Confinement = cpus, nil }))
	}
	wantReasons(t, "reasons", allowed(1.2).Reasons)
	wantReasons(t, "reasons", allowed(2).Reasons, "under_cpu_limit: 1.00 of its 2 CPUs, so something other than its CPU limit set the pace (its busiest side service, db, used 0.50 CPUs)")
}

func TestARefusalIsNeverThroughput(t *testing.T) {
	for status, hint := range map[int]string{429: "a rate limiter", 302: "a login page", 404: "not served"} {
		refusing := func(windows int, n int64) analysis.Result {
			return resultOf(loadTurn("a", func(turn *store.Turn) {
				for i := range windows {
					refuse(&turn.Stages[0].Windows[i], status, n)
				}
			}))
		}
		few, some, all := refusing(1, 10), refusing(20, 10), refusing(20, 100)
		wantVerdict(t, few, analysis.OK, "refused")
		wantFigure(t, "the rate", few.SustainedRPS, 995, 0)
		wantVerdict(t, some, analysis.Invalid, "errors")
		wantVerdict(t, all, analysis.Invalid, "errors")
		for _, r := range []analysis.Result{few, some, all} {
			wantText(t, r.Reasons[0].Message, fmt.Sprint("with status ", status))
			wantText(t, r.Reasons[0].Message, hint)
		}
	}
}

func TestARateLimiterMakesNoKnee(t *testing.T) {
	r := resultOf(loadTurn("a", func(turn *store.Turn) {
		turn.Stages[0].Load = honestTurn("a", unlimited).Main().Load
		for i := 100; i < rampWindows; i++ {
			refuse(&turn.Stages[0].Windows[i], 429, turn.Stages[0].Windows[i].OK-1000)
		}
	}))
	wantVerdict(t, r, analysis.Invalid, "errors")
}

func TestAnInstructionIsNoUpload(t *testing.T) {
	turn := taskTurn("a", 1, 200)
	for i := range turn.Stages[0].Runs {
		turn.Stages[0].Runs[i].Credited = int64(len(`{"files":["delete-me"]}`))
	}
	if speed := resultOf(turn).Task.MBps; speed != nil {
		t.Errorf("it has %v MB/s", *speed)
	}
}

func TestAResultSaysWhetherTheTargetChangedTheRequest(t *testing.T) {
	for sent, want := range map[[2]string]analysis.Route{
		{"GET", "/"}: "", {"GET", "/?page=1"}: "", {"GET", "/api/"}: analysis.PrefixedRoute, {"GET", "/api/system"}: analysis.OwnRoute, {"PUT", "/"}: analysis.OwnRoute,
	} {
		r := resultOf(loadTurn("a", func(turn *store.Turn) {
			turn.Stages[0].Plan.Requests[0].Request = spec.Request{Method: sent[0], Path: sent[1]}
		}))
		if r.Settings.Route != want {
			t.Errorf("%v is %q, not %q", sent, r.Settings.Route, want)
		}
	}
}

func TestATask(t *testing.T) {
	r := resultOf(taskTurn("a", 9000, 200, 100, 400))
	wantSame(t, &analysis.Task{
		RunsMillis: []float64{200, 100, 400}, MedianMillis: 200, MinMillis: 100, MaxMillis: 400,
		MBps: new(50.0), CPUMillis: new(180.0), OutputSize: new(int64(777)),
	}, r.Task)
	if r.Status != analysis.OK || r.SustainedRPS != nil || *r.PeakMemory != 3000 || *r.Services.Total.CPUPerRequest != 270e3 {
		t.Errorf("got %+v", r)
	}
	wantRanking(t, reportOn(taskTurn("a", 1, 500, 600), taskTurn("b", 1, 100, 200), taskTurn("c", 1, 150, 250)), " l b #1", " l c #1", " l a #1")
	rounds := reportOn(taskTurn("a", 1, 100), taskTurn("a", 1, 300), taskTurn("a", 1, 900))[0]
	wantSame(t, []float64{100, 300, 900}, rounds.Spread[analysis.TaskTime].Rounds)
}

func TestATaskThatDidNotDoItsWork(t *testing.T) {
	refused, cheat := taskTurn("a", 1, 1), taskTurn("a", 1, 1)
	refused.Stages[0].Runs[1].Status, refused.Stages[0].Runs[1].Failure = 429, "status 429"
	cheat.Stages[0].Runs[0].Unmet = "out is missing"
	wantVerdict(t, resultOf(refused), analysis.Failed, "task_failed")
	wantText(t, resultOf(refused).Reasons[0].Message, "run 2 of 2 failed: status 429 (a rate limiter")
	wantVerdict(t, resultOf(cheat), analysis.Invalid, "proof")
	wantVerdict(t, resultOf(taskTurn("a", 1)), analysis.Failed, "too_short")
}

func TestScenarioFingerprints(t *testing.T) {
	// Stored results are compared by it.
	const golden = "v1-de1c6e086de2b57b"
	described := func(turn *store.Turn) {
		turn.Scenario.Definition.Description, turn.Scenario.Definition.Tags = "d", []string{"t"}
	}
	if a, b := resultOf(loadTurn("a")), resultOf(loadTurn("b", described)); a.Fingerprint != golden || rounds.TableOf(a) != rounds.TableOf(b) {
		t.Errorf("targets with paths of their own have %s and %s, want %s", a.Fingerprint, b.Fingerprint, golden)
	}
	for field, change := range map[string]edit{
		"scenario.load.connections": func(turn *store.Turn) { turn.Scenario.Definition.Load.Connections++ },
		"scenario.reply.contains":   func(turn *store.Turn) { turn.Scenario.Definition.Reply.Contains = "x" },
		"fixtures.f.file.size": func(turn *store.Turn) {
			turn.Scenario.Fixtures = []spec.Fixture{{Name: "f", File: &spec.Content{Size: 1}}}
		},
		"limits.cpu_period": func(turn *store.Turn) { turn.Limits.CPUPeriod *= 2 },
	} {
		_, err := compare.Runs(night(0, resultOf(loadTurn("a"))), night(0, resultOf(loadTurn("a", change))), 0.05)
		wantError(t, err, field)
	}
}

func TestARepeatStandsInForEveryScenarioOfALostInstance(t *testing.T) {
	lost := taskTurn("a", 1)
	lost.Ending = store.LinkLost
	turns := []store.Turn{loadTurn("a"), lost, loadTurn("a"), taskTurn("a", 1, 2)}
	turns[0].Instance, turns[1].Instance, turns[2].Repeats, turns[3].Repeats = "first", "first", "first", "first"
	for _, r := range reportOn(turns...) {
		wantReasons(t, "reasons", r.Reasons, "repeated")
		if r.Rounds != 1 || r.Status != analysis.OK {
			t.Errorf("%s is %s after %d rounds", r.Scenario, r.Status, r.Rounds)
		}
	}
}

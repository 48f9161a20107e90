package judge_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func manual(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryCheckIsDeclaredWhole(t *testing.T) {
	orders := map[int]bool{0: true}
	for _, c := range check.All() {
		if c.Title == "" || c.Rule == "" || c.Advice == "" || c.Test == nil || orders[c.Order] || check.Named(c.Name) != c {
			t.Errorf("%s lacks a part, or shares its name or its order: %+v", c.Name, c)
		}
		orders[c.Order] = true
		wantText(t, manual(t, "reasons.md"), "| `"+c.Name+"` |")
	}
}

// everyKindOfResult has three rounds each of a ramp of uploads that collapses, of a load scenario, of a task, and of a reload before slow origins.
func everyKindOfResult() (rounds [][]analysis.Result, combined []analysis.Result) {
	turns := make([][]store.Turn, 4)
	for _, n := range []int{1, 3, 2} {
		ramp := honestTurn("a", unlimited)
		ramp.Profile.Request.BodySize, ramp.Profile.RequestsPerConnection = 1000, 10
		for i := range ramp.Stages[0].Windows {
			ramp.Stages[0].Windows[i].Connect = ramp.Stages[0].Windows[i].Latency
		}
		for i := 90 + 10*n; i < rampWindows; i++ {
			answer(&ramp.Stages[0].Windows[i], int64(100*n))
		}
		reconcile(&ramp)
		load := loadTurn("a", func(turn *store.Turn) { turn.Scenario.Startup *= time.Duration(n) })
		reload := edited("a", unlimited, reloaded(2))
		reload.Profile.Origins.Delay = time.Millisecond
		for i := range reload.Stages[0].Windows {
			reload.Stages[0].Windows[i].Added = repeated(time.Duration(n)*time.Microsecond, 100)
		}
		losing(&reload, 50, 50+n, 1)
		for kind, turn := range []store.Turn{ramp, load, taskTurn("a", 900, 100*n, 110*n, 120*n), reload} {
			turns[kind] = append(turns[kind], turn)
		}
	}
	for _, kind := range turns {
		rounds = append(rounds, []analysis.Result{resultOf(kind[0]), resultOf(kind[1]), resultOf(kind[2])})
		combined = append(combined, reportOn(kind...)[0])
	}
	return rounds, combined
}

func TestEveryFigureIsDeclaredWhole(t *testing.T) {
	t.Parallel()
	rounds, combined := everyKindOfResult()
	orders := map[int]bool{0: true}
	for _, f := range figure.All() {
		t.Run(string(f.Name), func(t *testing.T) {
			partOfBlock := strings.HasPrefix(f.Path, "services.") || strings.HasPrefix(f.Path, "instance.")
			if f.Title == "" || f.Help == "" || f.Unit == "" || f.Better == 0 || f.For == 0 || (f.Derive == nil) != partOfBlock ||
				f.InPoints() && f.Better != figure.Lower || orders[f.Order] || figure.Named(f.Name) != f {
				t.Errorf("it lacks a part, or shares its name or its order: %+v", f)
			}
			orders[f.Order] = true
			if !strings.Contains(manual(t, "compare.md"), "`"+string(f.Name)+"`") {
				t.Error("it is not in docs/compare.md")
			}
			kind := slices.IndexFunc(combined, func(r analysis.Result) bool { return f.In(r) != nil && f.Applies(r) })
			if kind < 0 {
				t.Fatal("no result has it: add one that does to everyKindOfResult")
			}
			wantCombined(t, f, rounds[kind], combined[kind])
			wantJudged(t, f, combined[kind])
		})
	}
}

// wantCombined reads the result back from its JSON.
func wantCombined(t *testing.T, f *figure.Figure, rounds []analysis.Result, combined analysis.Result) {
	var stored analysis.Result
	if text, err := json.Marshal(combined); err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatalf("the result does not survive JSON: %v", err)
	}
	values := []float64{f.In(rounds[0]).Value, f.In(rounds[1]).Value, f.In(rounds[2]).Value}
	wantSame(t, values, stored.Spread[f.Name].Rounds)
	slices.Sort(values)
	want := values[1]
	if f.WorstRound {
		want = values[1-f.Better]
	}
	wantSame(t, want, f.In(stored).Value)
}

func wantJudged(t *testing.T, f *figure.Figure, r analysis.Result) {
	scale := max(10*f.Floor, 1) // a change of 0.4 times this is above the floor
	at := func(day int, level float64) analysis.Report {
		return night(day, having(r, f.Name, around(scale*level)...))
	}
	good, bad := 0.5-0.2*float64(-f.Better), 0.5+0.2*float64(-f.Better)
	gate := analysis.Gate{MaxRegression: 0.05, Metrics: []analysis.Metric{f.Name}}
	wantRuling(t, compare.Gate(gate, at(1, bad), new(at(0, good)), nil), "regressed: "+f.Title)
	wantRuling(t, compare.Gate(gate, at(1, good), new(at(0, bad)), nil))
	c, err := compare.Runs(at(0, bad), at(0, good), 0.05, f.Name)
	if err != nil || len(c.Changes) != 1 || c.Changes[0].Finding != analysis.Improved {
		t.Errorf("a gain gives %+v, %v", c, err)
	}
	gate = analysis.Gate{Thresholds: []analysis.Threshold{{Metric: f.Name, Min: new(0.4 * scale)}}}
	wantRuling(t, compare.Gate(gate, at(0, 0.3), nil, nil), "threshold: under the minimum")
	wantRuling(t, compare.Gate(gate, at(0, 0.7), nil, nil))
}

func TestWhatIsJudgedByDefaultNeverGrows(t *testing.T) {
	wantSame(t, "sustained_rps, p50_us, p99_us, cpu_per_request_us, peak_memory_bytes, task_ms, error_rate", figure.Names(
		// No earlier run had events, so their figures change no gate's verdict.
		slices.DeleteFunc(figure.Select(), func(f *figure.Figure) bool { return f.Part == figure.OfEvent })))
}

// asReleased is six rounds of a ramp as the first release wrote them, with the spread of the sustained rate alone.
func asReleased(sustained float64, slo *float64, bottleneck analysis.Bottleneck) analysis.Result {
	r := rated("a", around(sustained)...)
	r.SustainedRPS, r.SustainedMBps, r.SLORPS, r.Bottleneck = &sustained, new(sustained/1000), slo, &bottleneck
	r.Settings.Profile.Ramp.To, r.Settings.Profile.Ramp.Duration = 20000, 20*time.Second
	if bottleneck != analysis.AtNone {
		r.KneeRPS = &sustained
	}
	return r
}

func gateOn(metric analysis.Metric) analysis.Gate {
	return analysis.Gate{MaxRegression: 0.05, Metrics: []analysis.Metric{metric}}
}

func TestAnObjectiveThatIsNoLongerMetFails(t *testing.T) {
	met, missed := asReleased(9000, new(8000.0), analysis.AtTarget), asReleased(9000, nil, analysis.AtTarget)
	const lost = "regressed: SLO rate fell 100%, from 8,000 req/s"
	wantRuling(t, compare.Gate(gateOn("slo_rps"), night(1, missed), new(night(0, met)), nil), lost)
	wantRuling(t, compare.Gate(gateOn("slo_rps"), night(2, missed), nil, []analysis.Report{night(0, met)}), lost)
	wantRuling(t, compare.Gate(gateOn("slo_rps"), night(1, met), new(night(0, missed)), nil), "?from_zero: rose from 0")
	wantRuling(t, compare.Gate(analysis.Gate{MaxRegression: 0.05}, night(0, missed), new(night(-1, met)), nil))
	threshold := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: "slo_rps", Min: new(1.0)}}}
	wantRuling(t, compare.Gate(threshold, night(0, missed), nil, nil), "threshold: objective at every rate")
	if c, err := compare.Runs(night(0, met), night(0, missed), 0.05, "slo_rps"); err != nil || c.Passed() {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestOneRoundThatMissedTheObjectiveHidesNoLoss(t *testing.T) {
	// Each round meets the objective up to a window of its ramp.
	rounds := func(day int, windows ...int) analysis.Report {
		var turns []store.Turn
		for _, from := range windows {
			turn := honestTurn("a", 15000)
			for i := from; i < rampWindows; i++ {
				turn.Stages[0].Windows[i].Latency = repeated(time.Second, 1)
			}
			turns = append(turns, turn)
		}
		return night(day, reportOn(turns...)...)
	}
	baseline := rounds(0, 100, 101, 0, 102, 103, 104, 105, 106)
	if r := baseline.Results[0]; r.SLORPS != nil || r.Spread["slo_rps"].Rounds[2] != 0 {
		t.Fatalf("the figure is %v, of the rounds %v", r.SLORPS, r.Spread["slo_rps"].Rounds)
	}
	wantRuling(t, compare.Gate(gateOn("slo_rps"), rounds(1, 50, 51, 52, 53, 54, 55), &baseline, nil), "regressed: fell")
	wantRuling(t, compare.Gate(gateOn("slo_rps"), rounds(1, 0, 0, 0, 0), &baseline, nil), "regressed: fell 100%")
	threshold := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: "slo_rps", Min: new(1.0)}}}
	wantRuling(t, compare.Gate(threshold, baseline, nil, nil), "threshold: objective at every rate")
}

func TestABestWindowThatIsAbsentIsNoLoss(t *testing.T) {
	had, lacks := rated("a", 330), rated("a", 330)
	had.BestWindowRPS = new(329.0)
	wantRuling(t, compare.Gate(gateOn("best_window_rps"), night(1, lacks), new(night(0, had)), nil), "?no_figure: though it had one before", "?nothing_judged")
}

func TestAQuietServiceThatStartsToSpinFails(t *testing.T) {
	idling := func(cores float64) analysis.Result {
		return having(rated("a", around(100)...), "idle_cpu_cores", slices.Repeat([]float64{cores}, 4)...)
	}
	wantRuling(t, compare.Gate(gateOn("idle_cpu_cores"), night(1, idling(0.2)), new(night(0, idling(0))), nil), "regressed: from 0 cores to 0.2 cores")
	wantRuling(t, compare.Gate(gateOn("idle_cpu_cores"), night(1, idling(0.004)), new(night(0, idling(0.001))), nil))
}

func TestTheObjectiveIsALowerBoundOnlyWhereTheLoadOrTheRigEnded(t *testing.T) {
	for _, c := range []struct {
		slo        float64
		bottleneck analysis.Bottleneck
		want       bool
	}{{19500, analysis.AtNone, true}, {18000, analysis.AtNone, false}, {17500, analysis.AtGenerator, true}, {9000, analysis.AtGenerator, false}, {19500, analysis.AtTarget, false}} {
		if got := figure.Named("slo_rps").AtLeast(asReleased(19500, &c.slo, c.bottleneck)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestFiguresWhoseRoundsTheFirstReleaseDidNotKeep(t *testing.T) {
	old, now := asReleased(9000, new(8000.0), analysis.AtTarget), asReleased(6000, new(5000.0), analysis.AtTarget)
	now.Spread["slo_rps"], now.Spread["knee_rps"] = stats.NewSpread(around(5000)), stats.NewSpread(around(6000))
	wantRuling(t, compare.Gate(gateOn("slo_rps"), night(1, now), new(night(0, old)), nil), "?too_few: judge its folder instead")
	wantRuling(t, compare.Gate(gateOn("slo_rps"), night(9, now), nil, repeatedly(6, old)), "regressed: fell 37.5%")
	wantRuling(t, compare.Gate(gateOn("sustained_mb_per_s"), night(1, now), new(night(0, old)), nil), "regressed: from 9 MB/s to 6 MB/s")
	keptUp := asReleased(19500, new(19500.0), analysis.AtNone)
	wantRuling(t, compare.Gate(gateOn("knee_rps"), night(1, now), new(night(0, keptUp)), nil), "regressed: from at least 19,500 req/s to 6,000")
	wantRuling(t, compare.Gate(gateOn("knee_rps"), night(1, keptUp), new(night(0, now)), nil))
}

func TestTheStatusThatARouteExpectsIsNoRefusal(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Profile.Expect.Status = 200
	turn.Stages[0].Plan = stage.OfProfile(*turn.Profile)
	turn.Stages[0].Plan.Requests[0].Expect.Status = 302
	turn.Stages[0].Windows = slices.Clone(turn.Stages[0].Windows)
	for i, w := range turn.Stages[0].Windows {
		turn.Stages[0].Windows[i].Statuses = map[int]int64{302: w.OK}
	}
	r := resultOf(turn)
	wantVerdict(t, r, analysis.OK)
	wantSame(t, 200, r.Settings.Profile.Expect.Status) // as its fingerprint has it
	wantSame(t, 0, r.Counts.Failed[result.Status])
}

func TestEveryClassOfFailureIsNamedInWords(t *testing.T) {
	for _, class := range result.Classes() {
		counts := result.Counts{Failed: map[result.Class]int64{class: 3}, Statuses: map[int]int64{500: 3}}
		wantText(t, check.Facts{}.DescribeErrors(counts), string(class))
	}
}

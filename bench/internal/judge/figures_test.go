package judge_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAccidentsDoNotMoveTheRates(t *testing.T) {
	stall := func(turn *store.Turn, from, to int) {
		var owed int64
		for i := from; i < to; i++ {
			w := &turn.Stages[0].Windows[i]
			owed += w.OK
			answer(w, 0)
			w.Failed = nil
		}
		answer(&turn.Stages[0].Windows[to], turn.Stages[0].Windows[to].OK+owed)
	}
	for name, accident := range map[string]func(*store.Turn){
		"none":                           func(*store.Turn) {},
		"start-up lag":                   func(turn *store.Turn) { stall(turn, 0, 15) },
		"one dip":                        func(turn *store.Turn) { stall(turn, 65, 72) },
		"a catch-up burst past the knee": func(turn *store.Turn) { stall(turn, 145, 170) },
		"a partial last window": func(turn *store.Turn) {
			last := result.Window{Index: rampWindows, Partial: true}
			answer(&last, 60000)
			turn.Stages[0].Windows = append(turn.Stages[0].Windows, last)
		},
	} {
		t.Run(name, func(t *testing.T) {
			turn := honestTurn("a", 10000)
			accident(&turn)
			reconcile(&turn)
			r := resultOf(turn)
			wantVerdict(t, r, analysis.OK)
			wantFigure(t, "sustained", r.SustainedRPS, 10000, 0.01)
			wantFigure(t, "knee", r.KneeRPS, 10000, 0.03)
			wantFigure(t, "best window", r.BestWindowRPS, 10000, 0)
			if len(r.Curve) != rampWindows/5 {
				t.Errorf("the curve has %d points", len(r.Curve))
			}
		})
	}
}

func TestKeepingUpShowsNoShortfall(t *testing.T) {
	r := resultOf(honestTurn("a", unlimited))
	for _, p := range r.Curve {
		if p.Achieved != p.Offered || p.Shed != 0 || p.Errors != 0 {
			t.Errorf("at %g s: %+v", p.Seconds, p)
		}
	}
	wantFigure(t, "sustained", r.SustainedRPS, 19500, 0)
	wantFigure(t, "best window", r.BestWindowRPS, 19500, 0)
	if r.KneeRPS != nil || r.Hold != nil || r.SustainedMBps != nil {
		t.Errorf("figures that were not measured: %+v", r.Figures)
	}
}

func TestTheRateAtACollapseWasDeliveredForASecond(t *testing.T) {
	for knee := 100; knee < 110; knee++ {
		turn := honestTurn("a", unlimited)
		for i := knee; i < rampWindows; i++ {
			answer(&turn.Stages[0].Windows[i], 200)
		}
		reconcile(&turn)
		r := resultOf(turn)
		wantFigure(t, "sustained", r.SustainedRPS, float64(result.Merge(turn.Stages[0].Windows[knee-10:knee]...).OK), 0)
		wantFigure(t, "the rate after the collapse", r.CollapsedToRPS, 2000, 0)
	}
	if after := resultOf(honestTurn("a", 10000)).CollapsedToRPS; after != nil {
		t.Errorf("a plateau is a collapse to %g", *after)
	}
}

func TestFiguresCarryNoNoiseOfArithmetic(t *testing.T) {
	for _, results := range [][]analysis.Result{
		reportOn(roundsAt("a", 9130, 9770)...), reportOn(loadTurn("a"), loadTurn("a")), reportOn(taskTurn("a", 1, 7, 11), taskTurn("a", 1, 3, 13)),
	} {
		results[0].Spectrum = nil // its steps are powers of a root of ten
		text, _ := json.Marshal(results)
		if noise := regexp.MustCompile(`.{0,30}\d\.\d{7,}`).Find(text); noise != nil {
			t.Errorf("got %s", noise)
		}
	}
}

func TestTheFirstThreeSecondsAreNoBestWindow(t *testing.T) {
	if best := resultOf(honestTurn("a", 2500)).BestWindowRPS; best != nil {
		t.Errorf("got %g", *best)
	}
}

func TestTheObjective(t *testing.T) {
	slow := func(w *result.Window) { w.Latency = repeated(200*time.Millisecond, w.OK) }
	for name, spoil := range map[string]func(*result.Window){
		"slow replies": slow,
		"errors":       func(w *result.Window) { refuse(w, 503, 10) },
		"timeouts below the objective": func(w *result.Window) {
			var r result.Recorder
			for range w.OK {
				r.RecordAtLeast(50 * time.Millisecond)
			}
			w.Latency = r.Take()
		},
	} {
		turn := honestTurn("a", 10000)
		for i := 80; i < rampWindows; i++ {
			spoil(&turn.Stages[0].Windows[i])
		}
		wantFigure(t, "with "+name+" from 8,000 req/s, slo_rps", resultOf(turn).SLORPS, 7500, 0.03)
	}
	turn := honestTurn("a", 10000)
	for i := range turn.Stages[0].Windows {
		slow(&turn.Stages[0].Windows[i])
	}
	if rate := resultOf(turn).SLORPS; rate != nil {
		t.Errorf("an objective that was never met gives %g", *rate)
	}
}

func TestFiguresAtTheReferenceRate(t *testing.T) {
	turn := honestTurn("a", 10000)
	// One window in the band's twenty is slow. A mean of their p99s would be 1.05 ms.
	for i, took := range map[int]time.Duration{39: time.Second, 50: 2 * time.Millisecond, 60: time.Second} {
		turn.Stages[0].Windows[i].Latency = repeated(took, turn.Stages[0].Windows[i].OK)
	}
	r := resultOf(turn)
	if l := r.Latency; l == nil || l.P50 != 1000 || l.P99 != 2000 || l.Max != 2000 || r.NoReference != "" {
		t.Errorf("latency is %+v (%s)", l, r.NoReference)
	}
	if last := r.Spectrum[len(r.Spectrum)-1]; last.Micros != 2000 || last.Q > 0.99991 {
		t.Errorf("the spectrum of 10,000 samples ends at %+v", last)
	}
	wantFigure(t, "CPU per request", r.CPUPerRequest, 0.96e6/5000, 0)
}

func TestNoFigureAtARateThatWasNotHeld(t *testing.T) {
	r := resultOf(honestTurn("a", 3000))
	if r.Latency != nil || r.CPUPerRequest != nil || r.Spectrum != nil {
		t.Errorf("got %+v", r.Figures)
	}
	wantText(t, r.NoReference, "did not hold the reference rate of 5,000 req/s, which is measured while the ramp rises from 4,000 to 6,000")
}

func TestCPUGoesByTheSamplesOwnStamps(t *testing.T) {
	turn := honestTurn("a", 10000)
	for _, p := range resultOf(turn).Curve {
		wantFigure(t, "CPU", p.CPU, 0.96, 0)
	}
	turn.Samples = slices.DeleteFunc(turn.Samples, func(s store.Sample) bool { return s.Time.Sub(rampStart) > 3*time.Second })
	if r := resultOf(turn); r.CPUPerRequest != nil || r.Curve[20].CPU != nil {
		t.Error("there are CPU figures for a time without samples")
	}
}

func TestStealThatWasNotReadIsAbsent(t *testing.T) {
	turn := honestTurn("a", 10000)
	wantFigure(t, "steal", resultOf(turn).Steal, 0, 0)
	for i := range turn.Samples {
		turn.Samples[i].Cores = store.CoreTimes{}
	}
	if steal := resultOf(turn).Steal; steal != nil {
		t.Errorf("got %g", *steal)
	}
}

func TestMemoryPastTheKneeDoesNotCount(t *testing.T) {
	turn := honestTurn("a", 10000)
	sampled(&turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) { s.Memory <<= elapsed / (7 * time.Second) })
	if peak := resultOf(turn).PeakMemory; *peak != 2<<20 {
		t.Errorf("got %d", *peak)
	}
}

func TestUploadsAreRatedInBytes(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Profile.Request.Body = make([]byte, 2000)
	wantFigure(t, "MB/s", resultOf(turn).SustainedMBps, 20, 0)
}

func TestSummarizeNamesLowerBounds(t *testing.T) {
	var r result.Recorder
	r.Add(repeated(time.Millisecond, 995))
	for range 5 {
		r.RecordAtLeast(2 * result.MaxLatency)
	}
	if p := judge.Summarize(r.Take()); p.P99 != 1000 || p.Clamped != 5 || !slices.Equal(p.AtLeast, []string{"p999", "max"}) {
		t.Errorf("got %+v", p)
	}
	if p := judge.Summarize(result.Histogram{}); p != nil {
		t.Errorf("no samples give %+v", p)
	}
}

func TestACondensedRampGivesTheSameFigures(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Stages[0].Offered.Duration, turn.Samples = 2000*time.Second, nil
	turn.Profile.Ramp = stage.RampOf(turn.Stages[0].Offered)
	var condenser store.Condenser
	reply := repeated(time.Millisecond, 1)
	for i := range 20_000 {
		scheduled := int64(i / 10)
		ok := min(scheduled, 1000)
		condenser.Add(result.Window{Index: i, Counts: result.Counts{Scheduled: scheduled, Sent: ok, OK: ok}, Latency: reply, Service: reply})
	}
	condenser.Fill(&turn.Stages[0].Load)
	reconcile(&turn)
	r := resultOf(turn)
	wantFigure(t, "sustained", r.SustainedRPS, 10000, 0.001)
	wantFigure(t, "best window", r.BestWindowRPS, 10000, 0.001)
	wantFigure(t, "knee", r.KneeRPS, 10000, 0.06)
	wantFigure(t, "a point of the curve", &r.Curve[500].Achieved, r.Curve[500].Offered, 0.001)
}

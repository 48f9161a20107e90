package judge_test

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// crowd has other processes take a share of the target's core.
func crowd(turn *store.Turn, share float64) {
	sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
		busy := s.CPU + time.Duration(share*float64(elapsed))
		s.Cores = store.CoreTimes{Busy: busy, Idle: elapsed - busy, Interrupts: time.Second}
	})
}

func TestTheRigsFaultsDegrade(t *testing.T) {
	siblings := func(turn *store.Turn, share float64) {
		turn.Rig.Hosts[1].Siblings = []int{5}
		sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
			busy := time.Duration(share * float64(elapsed))
			s.Siblings = store.CoreTimes{Busy: busy, Idle: elapsed - busy}
		})
	}
	for name, c := range map[string]struct {
		edit          edit
		code, message string
	}{
		"other processes":       {func(turn *store.Turn) { crowd(turn, 0.4) }, "cores_busy", "took 40% of the time on the target's cores"},
		"a little housekeeping": {edit: func(turn *store.Turn) { crowd(turn, 0.03) }},
		"its own packets": {edit: func(turn *store.Turn) {
			crowd(turn, 0.4)
			sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) { s.Cores.Interrupts += elapsed * 4 / 10 })
		}},
		"its own side service": {edit: func(turn *store.Turn) {
			crowd(turn, 0.4)
			sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
				s.Sides = map[string]store.Usage{"db": {CPU: elapsed * 4 / 10}}
			})
		}},
		"a busy sibling":  {func(turn *store.Turn) { siblings(turn, 0.8) }, "cores_busy", "sibling hyperthreads of the target's cores 80% busy"},
		"an idle sibling": {edit: func(turn *store.Turn) { siblings(turn, 0.02) }},
		"the generator on a sibling": {func(turn *store.Turn) {
			siblings(turn, 0.8)
			turn.Rig.Shared, turn.Rig.Hosts[0].CPUs = true, []int{5}
		}, "cores_shared", "sibling hyperthread"},
		"both threads of one core": {func(turn *store.Turn) {
			turn.Rig.Hosts[1].CPUs, turn.Rig.Hosts[1].PhysicalCores = []int{1, 5}, 1
		}, "cores_shared", "hyperthreads of only 1 physical core"},
		"a workdir in RAM": {func(turn *store.Turn) { turn.Evidence.WorkdirInMemory = true }, "workdir_in_memory", "TMPDIR"},
		"a late generator": {func(turn *store.Turn) {
			for i := 45; i < 50; i++ {
				turn.Stages[0].Windows[i].Lag = repeated(20*time.Millisecond, turn.Stages[0].Windows[i].OK)
			}
		}, "generator_late", "20ms late"},
	} {
		t.Run(name, func(t *testing.T) {
			turn := honestTurn("a", 10000)
			work(&turn, spec.TargetRole, 0.5)
			c.edit(&turn)
			r := resultOf(turn)
			if c.code == "" {
				wantVerdict(t, r, analysis.OK)
				return
			}
			wantVerdict(t, r, analysis.Degraded, c.code)
			if len(r.Reasons) > 0 {
				wantText(t, r.Reasons[0].Message, c.message)
			}
		})
	}
}

func TestABusyMachineDoesNotExcuseATargetThatAlwaysFails(t *testing.T) {
	turn := honestTurn("a", 10000)
	refusing(502, 0.12)(&turn)
	steal(&turn, 0, 20)
	wantVerdict(t, resultOf(turn), analysis.Invalid, "errors")
}

func TestAFailedCleanUpLeavesTheResultStanding(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Warnings = []string{"remove x: not permitted"}
	wantVerdict(t, resultOf(turn), analysis.OK, "cleanup")
}

func TestTheWorstRoundStands(t *testing.T) {
	turns := roundsAt("a", 9000, 10000, 11000)
	for i := range turns {
		turns[i].Profile.Relax = []spec.Check{"keep_alive"}
	}
	turns[0].Stages[0].Connected = 50
	turns[2].Evidence.Sockets = nil
	work(&turns[2], spec.TargetRole, 0.5)
	r := reportOn(turns...)[0]
	if got := cell(r, "keep_alive"); got.Outcome != analysis.Relaxed || cell(r, "socket").Outcome != analysis.NotChecked {
		t.Errorf("the checks are %+v", r.Checks)
	}
	wantText(t, cell(r, "keep_alive").Evidence, "in 1 of 3 rounds: only 50 of 100")
	if *r.Bottleneck != analysis.AtUnknown {
		t.Errorf("the bottleneck is %s", *r.Bottleneck)
	}
}

func TestCurvesOfRoundsAgreeWithTheirFigures(t *testing.T) {
	turns := roundsAt("a", 10000, 10000, 10000, 10000)
	for i, micros := range []int{2000, 100, 600, 400} {
		for j := range turns[i].Stages[0].Windows {
			w := &turns[i].Stages[0].Windows[j]
			w.Latency = repeated(time.Duration(micros)*time.Microsecond, w.OK)
		}
	}
	r := reportOn(turns...)[0]
	if r.Latency.P99 != 500 || *r.Curve[10].P99 != 500 || r.Spectrum[20].Micros != 500 {
		t.Errorf("p99 is %d in the table, %d on the curve and %d in the spectrum", r.Latency.P99, *r.Curve[10].P99, r.Spectrum[20].Micros)
	}
}

func TestOneRoundsErrorsAreNotAveragedAway(t *testing.T) {
	turns := roundsAt("a", 10000, 10000, 10000)
	refusing(503, 0.008)(&turns[1])
	report := analysis.Report{Results: reportOn(turns...)}
	wantFigure(t, "the error rate", report.Results[0].ErrorRate, 0.007, 0.15)
	gate := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: analysis.ErrorRate, Max: new(0.001)}}}
	wantRuling(t, compare.Gate(gate, report, nil, nil), "threshold: over the maximum")
}

func TestATargetThatSlowedAfterItsWarmUpIsBlamed(t *testing.T) {
	turn := honestTurn("a", 10000)
	work(&turn, spec.TargetRole, 0.5)
	turn.Profile.Warmup, turn.Stages[0].Warmup = time.Second, result.Counts{Scheduled: 20000, Sent: 20000, OK: 20000}
	turn.Evidence.Origins = nil
	wantText(t, resultOf(turn).BottleneckEvidence, "in the warm-up, the same connections carried 19,900 req/s")
}

func TestARoundThatTheGeneratorHeldBackOutweighsAnUnknownLimit(t *testing.T) {
	turns := roundsAt("a", 9000, 10000, 11000)
	for i := range turns {
		work(&turns[i], spec.TargetRole, 0.5)
	}
	work(&turns[2], spec.GeneratorRole, 0.98)
	if r := reportOn(turns...)[0]; *r.Bottleneck != analysis.AtGenerator {
		t.Errorf("the bottleneck is %s", *r.Bottleneck)
	}
}

package judge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestBottlenecks(t *testing.T) {
	busy := func(role spec.Role) edit { return func(turn *store.Turn) { work(turn, role, 0.98) } }
	serving := func(before, after time.Duration) edit {
		return func(turn *store.Turn) {
			for i := range turn.Stages[0].Windows {
				w := &turn.Stages[0].Windows[i]
				w.Service = repeated(map[bool]time.Duration{true: before, false: after}[i < 100], w.OK)
			}
		}
	}
	sharing := func(generator, origin float64) edit {
		return func(turn *store.Turn) {
			turn.Rig.Shared, turn.Rig.Hosts[2].CPUs = true, turn.Rig.Hosts[0].CPUs
			for role, cpus := range map[spec.Role]float64{spec.GeneratorRole: generator, spec.OriginRole: origin} {
				work(turn, role, cpus)
				sampled(turn, role, func(s *store.Sample, elapsed time.Duration) { s.Cores = store.CoreTimes{Busy: elapsed} })
			}
		}
	}
	for _, c := range []struct {
		want     analysis.Bottleneck
		evidence string
		edit     edit
	}{
		{analysis.AtTarget, "used 0.98 of its 1 CPU,", busy(spec.TargetRole)},
		{analysis.AtTarget, "throttled in 80%", func(turn *store.Turn) {
			sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
				s.Periods, s.ThrottledPeriods = 10*elapsed.Milliseconds(), 8*elapsed.Milliseconds()
			})
		}},
		{analysis.AtUnknown, "could not tell what limited the rate", unchanged},
		{analysis.AtTarget, "took 10ms at the limit, and 1ms without", serving(time.Millisecond, 10*time.Millisecond)},
		{analysis.AtConnections, "Use more than 100 connections", serving(10*time.Millisecond, 10*time.Millisecond)},
		{analysis.AtUnknown, "took 10ms at the limit, and 7.5ms without", serving(7500*time.Microsecond, 10*time.Millisecond)},
		{analysis.AtUnknown, "went to other work", func(turn *store.Turn) { crowd(turn, 0.5) }},
		{analysis.AtTarget, "with status 503", func(turn *store.Turn) {
			for i := 100; i < rampWindows; i++ {
				w := &turn.Stages[0].Windows[i]
				answer(w, w.Scheduled)
				refuse(w, 503, w.Scheduled-1000)
			}
		}},
		{analysis.AtGenerator, "20ms late", func(turn *store.Turn) {
			work(turn, spec.TargetRole, 0.98)
			for i := 100; i < rampWindows; i++ {
				turn.Stages[0].Windows[i].Lag = repeated(20*time.Millisecond, 1000)
			}
		}},
		{analysis.AtGenerator, "generator ran out of CPU: it used 0.98", busy(spec.GeneratorRole)},
		{analysis.AtGenerator, "generator ran out of CPU: it used 0.60", sharing(0.6, 0.4)},
		{analysis.AtOrigin, "origins ran out of CPU: they used 0.98", busy(spec.OriginRole)},
		{analysis.AtOrigin, "origins ran out of CPU: they used 0.60", sharing(0.4, 0.6)},
		{analysis.AtOrigin, "origins used 0.30", func(turn *store.Turn) { turn.Kind = spec.Direct }},
		{analysis.AtNetwork, "96% of its speed", func(turn *store.Turn) {
			sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
				s.Links = []store.Link{{Name: "eth0", Sent: 120 * elapsed.Microseconds(), Speed: 1e9}}
			})
		}},
		{analysis.AtNone, "kept up", func(turn *store.Turn) { *turn = honestTurn("a", unlimited) }},
	} {
		wantBottleneck(t, c.edit, c.want, c.evidence)
	}
}

// wantBottleneck changes the turn of a target that is half busy at its knee.
func wantBottleneck(t *testing.T, change edit, want analysis.Bottleneck, evidence string) {
	t.Helper()
	turn := honestTurn("a", 10000)
	work(&turn, spec.TargetRole, 0.5)
	change(&turn)
	r := resultOf(turn)
	wantText(t, r.BottleneckEvidence, evidence)
	if r.Bottleneck == nil || *r.Bottleneck != want {
		t.Errorf("%q does not blame %s (%v)", r.BottleneckEvidence, want, r.Reasons)
	}
}

func baseline(capacity float64) store.Turn {
	turn := honestTurn("direct", capacity)
	turn.Kind = spec.Direct
	work(&turn, spec.TargetRole, 0)
	work(&turn, spec.GeneratorRole, 0.98)
	return turn
}

func TestATargetNearTheBaselineIsNotBlamed(t *testing.T) {
	for ceiling, want := range map[float64]analysis.Bottleneck{10500: analysis.AtGenerator, 14000: analysis.AtTarget, unlimited: analysis.AtTarget} {
		if r := reportOn(baseline(ceiling), honestTurn("a", 10000))[0]; *r.Bottleneck != want {
			t.Errorf("under a ceiling of %g: %s (%s), want %s", ceiling, *r.Bottleneck, r.BottleneckEvidence, want)
		}
	}
}

func TestALowerLimitIsAdvisedOnlyWhereItCanHelp(t *testing.T) {
	const advice = "lower the target's CPU limit"
	for kind, want := range map[spec.Kind]bool{spec.Proxy: true, spec.Direct: false} {
		turn := honestTurn("a", 10000)
		work(&turn, spec.TargetRole, 0.5)
		work(&turn, spec.GeneratorRole, 0.98)
		turn.Kind = kind
		if got := resultOf(turn).BottleneckEvidence; strings.Contains(got, advice) != want {
			t.Errorf("%s: %s", kind, got)
		}
	}
}

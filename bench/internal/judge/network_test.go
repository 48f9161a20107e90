package judge_test

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// throttled gives a role's host an interface that carries a million packets a second, and one counter.
func throttled(role spec.Role, allowance string, count func(elapsed time.Duration) int64) edit {
	return func(turn *store.Turn) {
		sampled(turn, role, func(s *store.Sample, elapsed time.Duration) {
			s.Links = []store.Link{{Name: "ens5", Packets: elapsed.Microseconds(), Exceeded: map[string]int64{allowance + "_allowance_exceeded": count(elapsed)}}}
		})
	}
}

func TestAllowances(t *testing.T) {
	const earlier = 5_000_000
	perSecond := func(n float64) func(time.Duration) int64 {
		return func(elapsed time.Duration) int64 { return earlier + int64(n*elapsed.Seconds()) }
	}
	atFullCPU := func(change edit) edit {
		return func(turn *store.Turn) { work(turn, spec.TargetRole, 0.98); change(turn) }
	}
	const unexplained = "" // whatever the other rules say of a target that is half busy
	for name, c := range map[string]struct {
		want     analysis.Bottleneck
		evidence string
		edit     edit
	}{
		"the target's packets":   {analysis.AtNetwork, "the target's host, which was over its allowance of packets a second", throttled(spec.TargetRole, "pps", perSecond(500))},
		"a generator's way in":   {analysis.AtNetwork, "a generator's host, which was over its allowance of incoming", throttled(spec.GeneratorRole, "bw_in", perSecond(500))},
		"an origin's way out":    {analysis.AtNetwork, "more network bandwidth", throttled(spec.OriginRole, "bw_out", perSecond(500))},
		"a few lost connections": {analysis.AtNetwork, "connection tracking", throttled(spec.TargetRole, "conntrack", perSecond(50))},
		"heavily, at full CPU":   {analysis.AtNetwork, "pps_allowance_exceeded", atFullCPU(throttled(spec.TargetRole, "pps", perSecond(20000)))},
		"slightly, at full CPU":  {analysis.AtTarget, "0.98", atFullCPU(throttled(spec.TargetRole, "pps", perSecond(500)))},
		"short bursts":           {analysis.AtUnknown, unexplained, throttled(spec.TargetRole, "pps", perSecond(50))},
		"before the turn":        {analysis.AtUnknown, unexplained, throttled(spec.TargetRole, "pps", perSecond(0))},
		"not the load's packets": {analysis.AtUnknown, unexplained, throttled(spec.TargetRole, "linklocal", perSecond(20000))},
		"long before the knee": {analysis.AtUnknown, unexplained, throttled(spec.TargetRole, "pps", func(elapsed time.Duration) int64 {
			return min(elapsed, 3*time.Second).Microseconds()
		})},
		"a device that stops answering for a while": {analysis.AtUnknown, unexplained, throttled(spec.TargetRole, "pps", func(elapsed time.Duration) int64 {
			if elapsed > 3*time.Second && elapsed < 13*time.Second {
				return 0
			}
			return earlier
		})},
		"a host that direct does not cross": {analysis.AtOrigin, "origins", func(turn *store.Turn) {
			turn.Kind = spec.Direct
			throttled(spec.TargetRole, "pps", perSecond(20000))(turn)
		}},
	} {
		t.Run(name, func(t *testing.T) { wantBottleneck(t, c.edit, c.want, c.evidence) })
	}
}

func TestSlowRepliesOverANetworkOfUnknownSpeed(t *testing.T) {
	over := func(link store.Link, megabits int64) edit {
		return func(turn *store.Turn) {
			for i := range turn.Stages[0].Windows {
				w := &turn.Stages[0].Windows[i]
				w.Service = repeated(map[bool]time.Duration{true: time.Millisecond, false: 10 * time.Millisecond}[i < 100], w.OK)
			}
			sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) {
				link.Name, link.Sent = "eth0", megabits*elapsed.Microseconds()/8
				s.Links = []store.Link{link}
			})
		}
	}
	wantBottleneck(t, over(store.Link{}, 400), analysis.AtUnknown, "carried 400 Mbit/s")
	wantBottleneck(t, over(store.Link{}, 40), analysis.AtTarget, "10ms")
	wantBottleneck(t, over(store.Link{Speed: 1e9}, 400), analysis.AtTarget, "10ms")
	wantBottleneck(t, over(store.Link{Exceeded: map[string]int64{"pps_allowance_exceeded": 0}}, 400), analysis.AtTarget, "10ms")

	// A baseline far above it clears only the generator and the origins.
	proxy := honestTurn("a", 10000)
	work(&proxy, spec.TargetRole, 0.5)
	over(store.Link{}, 400)(&proxy)
	if r := reportOn(baseline(unlimited), proxy)[0]; *r.Bottleneck != analysis.AtUnknown {
		t.Errorf("beside direct, the bottleneck is %s: %s", *r.Bottleneck, r.BottleneckEvidence)
	}
}

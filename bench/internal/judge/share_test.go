package judge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestWhatAShareSaysOfWaiting(t *testing.T) {
	// It works for the first 14 s of 20, so that most samples show it busy.
	stalls := func(turn *store.Turn) {
		sampled(turn, spec.TargetRole, func(s *store.Sample, elapsed time.Duration) { s.CPU = min(elapsed, 14*time.Second) })
	}
	for name, c := range map[string]struct {
		edit              func(*store.Turn)
		mayWait, heldBack string
	}{
		"always busy":                {func(*store.Turn) {}, "", ""},
		"a stall":                    {stalls, "used only 0.69 of its 1 CPU", ""},
		"requests that outlast load": {func(turn *store.Turn) { turn.Stages[0].Elapsed = time.Minute }, "very late, or never", "long after the round"},
	} {
		turn := honestTurn("a", unlimited)
		c.edit(&turn)
		share := verdict.Measure(turn).Share()
		says := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
		if !says(share.MayWait, c.mayWait) || !says(share.HeldBack, c.heldBack) {
			t.Errorf("%s: got %+v", name, share)
		}
	}
}

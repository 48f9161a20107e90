package verdict

import (
	"math"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestWaitingForABusyRigIsNotATargetsOwn(t *testing.T) {
	for _, c := range []struct {
		idle, rig float64
		own       bool
	}{
		{0.02, 0.3, false}, {0.08, 0.3, true}, {0.08, 0.7, true},
		{0.08, 0.79, false}, // as HAProxy does beside a rig of one core
		{0.3, 0.85, true}, {0.5, 0.95, false},
	} {
		if got := waitsByItself(c.idle, c.rig); got != c.own {
			t.Errorf("idle for %g beside a rig at %g: got %t", c.idle, c.rig, got)
		}
	}
}

// Both use nearly all of half a CPU, as nginx does with and without a rate limit just under its capacity.
func TestATargetAtItsQuotaCanStillSleep(t *testing.T) {
	const ms = time.Millisecond
	for queued, asleep := range map[time.Duration]float64{50 * ms: 0.02, 13 * ms: 0.39} {
		var r readings
		var s store.Sample
		for range 10 {
			s.Time, s.CPU, s.Queued = s.Time.Add(100*ms), s.CPU+48*ms, s.Queued+queued
			r = append(r, s)
		}
		if ofQuota, ofCore := r.unwanted(0.5), r.unwanted(1); ofQuota != 0 || math.Abs(ofCore-asleep) > 1e-9 {
			t.Errorf("queued for %v in 100ms: it did not want %v of its quota and %v of its core", queued, ofQuota, ofCore)
		}
	}
}

func TestALongQueueIsNoStuckRequest(t *testing.T) {
	for connections, stuck := range map[int]bool{10: true, 10_000: false} {
		load := result.Load{Offered: result.Schedule{Duration: 2 * time.Second}, Elapsed: 7 * time.Second, Connected: connections}
		if got := leftStuck(load, 1, 2000); got != stuck {
			t.Errorf("5s late on %d connections at 2,000 req/s: got %t", connections, got)
		}
	}
}

package verdict

import "testing"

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

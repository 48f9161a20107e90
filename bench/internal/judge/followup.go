package judge

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// FollowUp is a constant load that a verdict still needs: a light one, or a hold.
type FollowUp struct {
	Light       bool
	Rate        float64
	Duration    time.Duration
	Connections int
}

// NextLoad returns what must follow the loads of a turn that is under way, until nothing does.
func NextLoad(turn store.Turn) (next FollowUp, due bool) {
	capacity, found := capacityOf(turn)
	if !found {
		return next, false
	}
	m := measure(turn, capacity)
	if next, due = m.nextLight(); due {
		return next, true
	}
	_, tries := m.latestLoad()
	down := len(tries) > 0 && !m.served(tries[len(tries)-1])
	void := m.voidWhateverFollows() || m.breaks(spec.CheckErrors)
	if down || void {
		return next, false
	}
	next = FollowUp{Rate: m.nextHoldRate(), Duration: m.Profile.Hold, Connections: m.Profile.Connections}
	return next, next.Rate > 0
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func Hung(turn store.Turn) string {
	capacity, _ := capacityOf(turn)
	m := measure(turn, capacity)
	if last, failed := m.failedLight(); failed && len(last.Total.Statuses) == 0 {
		return m.describeNoRecovery(last)
	}
	return ""
}

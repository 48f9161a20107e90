package judge

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// NextStage returns the light load or the hold that must follow the stages of a turn that is
// under way, until its verdict needs none. It takes their requests from main, which the turn holds only masked.
func NextStage(turn store.Turn, main stage.Stage) (next stage.Stage, due bool) {
	capacity, found := capacityOf(turn)
	if !found {
		return next, false
	}
	m := measure(turn, capacity)
	if next, due = m.nextLight(main); due {
		return next, true
	}
	_, tries := m.latestLoad()
	down := len(tries) > 0 && !m.served(tries[len(tries)-1])
	void := m.voidWhateverFollows() || m.breaks(spec.CheckErrors)
	if down || void {
		return next, false
	}
	rate := m.nextHoldRate()
	return main.Hold(rate), rate > 0
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func Hung(turn store.Turn) string {
	capacity, _ := capacityOf(turn)
	m := measure(turn, capacity)
	if last, failed := m.failedLight(); failed && len(last.total.Statuses) == 0 {
		return m.describeNoRecovery(last)
	}
	return ""
}

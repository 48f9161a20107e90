package verdict

import (
	"fmt"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// confirmingShare of a hold's requests must be answered while it lasts.
const confirmingShare = 0.97

// stepsDown gives the rate of each hold after one that failed: a share of what that
// one delivered, but no less than a share of its rate, since a collapse delivers
// far less than the target can hold. The last step is large, so that it settles the matter.
var stepsDown = []struct{ ofDelivered, ofOffered float64 }{{0.98, 0.9}, {0.9, 0.5}, {0.5, 0.5}}

// holdFailure says why a hold failed, or returns "" if it held.
func (m Measured) holdFailure(hold result.Load) string {
	s, all := capacity.NewSeries(hold), capacity.Sum(hold.Windows)
	switch {
	case all.OK == 0 || m.failsBudget(all):
		return fmt.Sprintf("%s of %s requests failed: %s", phrase.Number(all.Failures()), phrase.Number(all.Scheduled), m.Facts.DescribeErrors(all))
	case !s.KeptPace(confirmingShare):
		return fmt.Sprintf("it answered only %s req/s", phrase.Number(capacity.Delivered(hold)))
	}
	return capacity.MostlySilent(hold)
}

// failedHolds returns the holds that failed, in order. They are all but at most the last.
func (m Measured) failedHolds() []result.Load {
	return seq.Filter(m.holds, func(hold result.Load) bool { return m.holdFailure(hold) != "" })
}

func (m Measured) failedRates() []float64 {
	return seq.Map(m.failedHolds(), func(hold result.Load) float64 { return hold.Offered.To })
}

// lastHold returns the last hold, if there is one, and whether it held.
func (m Measured) lastHold() (result.Load, bool) {
	if len(m.holds) == 0 {
		return result.Load{}, false
	}
	last := m.holds[len(m.holds)-1]
	return last, m.holdFailure(last) == ""
}

// Sustained returns the ramp's capacity, or the lower rate that held after that did not.
func (m Measured) Sustained() float64 {
	if hold, held := m.lastHold(); held {
		return min(m.Capacity.RPS, hold.Offered.To)
	}
	return m.Capacity.RPS
}

func (m Measured) holdOutcome() *analysis.Hold {
	if len(m.holds) == 0 {
		return nil
	}
	hold, held := m.lastHold()
	outcome := &analysis.Hold{OfferedRPS: hold.Offered.To, AchievedRPS: stats.Round(capacity.Delivered(hold)), Held: held}
	if failed := m.failedRates(); len(failed) > 0 {
		outcome.RefutedRPS = failed[len(failed)-1]
	}
	return outcome
}

// nextHoldRate returns the rate to hold next, or 0 if there is none to try.
func (m Measured) nextHoldRate() float64 {
	last, held := m.lastHold()
	rate := m.Capacity.RPS
	if held || len(m.holds) > len(stepsDown) {
		return 0
	} else if len(m.holds) > 0 {
		step := stepsDown[len(m.holds)-1]
		rate = max(step.ofDelivered*min(capacity.Delivered(last), last.Offered.To), step.ofOffered*last.Offered.To)
	}
	rate = stats.Round(rate)
	if rate*m.Profile.Hold.Seconds() < 1 {
		return 0
	}
	return rate
}

// noteHolds fails a result whose every hold failed, and explains a rate that was stepped down.
func noteHolds(r *analysis.Result, m Measured) {
	failed := m.failedHolds()
	if len(failed) == 0 {
		return
	}
	lowest := failed[len(failed)-1]
	rates := strings.Join(seq.Map(m.failedRates(), phrase.Number[float64]), " or ")
	why := fmt.Sprintf("At %s req/s, %s", phrase.Number(lowest.Offered.To), m.holdFailure(lowest))
	if hold, held := m.lastHold(); held {
		Note(r, analysis.OK, "stepped_down", fmt.Sprintf("the target held %s req/s for %v, but not %s req/s, so the lower rate is its sustained rate. %s",
			phrase.Number(hold.Offered.To), hold.Offered.Duration, rates, why))
	} else {
		Note(r, analysis.Failed, "hold_failed", fmt.Sprintf("the target could not hold %s req/s for %v, so it has no sustained rate. %s", rates, lowest.Offered.Duration, why))
	}
}

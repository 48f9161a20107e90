package judge

import (
	"fmt"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// confirmingShare of a hold's requests must be answered while it lasts.
const confirmingShare = 0.97

// stepsDown gives the rate of each hold after one that failed: a share of what that
// one delivered, but no less than a share of its rate, since a collapse delivers
// far less than the target can hold. The last step is large, so that it settles the matter.
var stepsDown = []struct{ ofDelivered, ofOffered float64 }{{0.98, 0.9}, {0.9, 0.5}, {0.5, 0.5}}

// refutation says why a hold failed, or returns "" if it held.
func (m measured) refutation(hold result.Load) string {
	s, all := newSeries(hold), sum(hold.Windows)
	switch failed := all.Failures(); {
	case all.OK == 0 || m.overBudget(failed, all) && !m.relaxed(spec.CheckErrors):
		return fmt.Sprintf("%s of %s requests failed: %s", number(failed), number(all.Scheduled), m.describeErrors(all))
	case !s.keptPace(confirmingShare):
		return fmt.Sprintf("it answered only %s req/s", number(delivered(hold)))
	}
	return mostlySilent(hold)
}

// delivered returns the mean rate of ok while a load lasted.
func delivered(l result.Load) float64 {
	if s := newSeries(l); s.length() > 0 {
		return s.rate(0, s.length())
	}
	return ratio(float64(sum(l.Windows).OK), l.Offered.Duration.Seconds())
}

// refutedHolds returns the holds that failed, in order. They are all but at most the last.
func (m measured) refutedHolds() []result.Load {
	return filter(m.holds, func(hold result.Load) bool { return m.refutation(hold) != "" })
}

func (m measured) refutedRates() []float64 {
	return collect(m.refutedHolds(), func(hold result.Load) float64 { return hold.Offered.To })
}

// standingHold returns the hold that held, if there is one.
func (m measured) standingHold() (result.Load, bool) {
	if len(m.holds) == 0 {
		return result.Load{}, false
	}
	last := m.holds[len(m.holds)-1]
	return last, m.refutation(last) == ""
}

// sustained returns the ramp's capacity, or the lower rate that held after that did not.
func (m measured) sustained() float64 {
	if hold, held := m.standingHold(); held {
		return min(m.capacity.RPS, hold.Offered.To)
	}
	return m.capacity.RPS
}

func (m measured) lastHold() *analysis.Hold {
	hold, held := m.standingHold()
	if hold.Start.IsZero() {
		return nil
	}
	outcome := &analysis.Hold{OfferedRPS: hold.Offered.To, AchievedRPS: round(delivered(hold)), Held: held}
	if refuted := m.refutedRates(); len(refuted) > 0 {
		outcome.RefutedRPS = refuted[len(refuted)-1]
	}
	return outcome
}

// nextHoldRate returns the rate to hold next, or 0 if there is none to try.
func (m measured) nextHoldRate() float64 {
	last, held := m.standingHold()
	rate := m.capacity.RPS
	if held || len(m.holds) > len(stepsDown) {
		return 0
	} else if len(m.holds) > 0 {
		step := stepsDown[len(m.holds)-1]
		rate = max(step.ofDelivered*min(delivered(last), last.Offered.To), step.ofOffered*last.Offered.To)
	}
	if rate = round(rate); rate*m.Profile.Hold.Seconds() < 1 {
		return 0
	}
	return rate
}

// noteHolds fails a result whose every hold failed, and explains a rate that was stepped down.
func noteHolds(r *analysis.Result, m measured) {
	refuted := m.refutedHolds()
	if len(refuted) == 0 {
		return
	}
	lowest := refuted[len(refuted)-1]
	rates := strings.Join(collect(m.refutedRates(), number[float64]), " or ")
	if hold, held := m.standingHold(); held {
		note(r, analysis.OK, "stepped_down", fmt.Sprintf("it held %s req/s for %v, but not %s; at the last of these, %s", number(hold.Offered.To), hold.Offered.Duration, rates, m.refutation(lowest)))
	} else {
		note(r, analysis.Failed, "hold_failed", fmt.Sprintf("it held no rate for %v, of %s req/s; at the last of these, %s", lowest.Offered.Duration, rates, m.refutation(lowest)))
	}
}

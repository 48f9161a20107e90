package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// recoveryLimit is how long after a load a light one may still begin. It
	// outlasts the 10 s for which proxies commonly shun an upstream that has failed.
	recoveryLimit = 15 * time.Second
	// A light load is lightShare of the sustained rate, and at most lightRate.
	lightShare = 0.1
	lightRate  = 200
	// briefLight is enough after a load that ended well.
	briefLight = 200 * time.Millisecond
	// longestLight bounds the wait for the one request of a very low rate.
	longestLight = 3 * time.Second
)

// light is a light load, with its windows added up.
type light struct {
	result.Load
	total result.Window
	// holds counts those before it.
	holds int
}

// latestLoad returns the main load or the last hold, and the light loads after it.
func (m Measured) latestLoad() (latest result.Load, after []light) {
	latest = m.Main().Load
	if len(m.holds) > 0 {
		latest = m.holds[len(m.holds)-1]
	}
	return latest, seq.Filter(m.lights, func(l light) bool { return l.holds == len(m.holds) })
}

// lastSecond adds up the end of a load and its drain, from far enough back to hold a request.
func lastSecond(l result.Load) (c result.Counts) {
	for i := len(l.Windows) - 1; i >= 0 && (c.Scheduled == 0 || len(l.Windows)-i <= capacity.GridOf(l).Second()+1); i-- {
		c.Add(l.Windows[i].Counts)
	}
	return c
}

func endedWell(l result.Load) bool {
	end := lastSecond(l)
	return end.OK > 0 && end.Failures() == 0
}

func endOf(l result.Load) time.Time { return l.Start.Add(l.Elapsed) }

func (m Measured) served(l light) bool {
	return l.total.OK > 0 && !m.failsBudget(l.total.Counts)
}

// stillFaulty reports whether a light load only shows a fault that has voided
// the result already: the target serves but loses requests, or it rejects them as wrong.
func (m Measured) stillFaulty(l light) bool {
	_, refused := m.refusals(l.total.Counts)
	return (l.total.OK > 0 || refused == l.total.Scheduled) && check.Errors.Test(m.Facts).Outcome == check.Broken
}

// alreadyInvalid reports whether the target has had no success, or has claimed a false one.
func (m Measured) alreadyInvalid() bool {
	return m.Facts.Total.OK == 0 || slices.ContainsFunc(check.All(), func(c *check.Check) bool { return c.StopsLoad && m.breaks(c) })
}

// needsNoLight reports whether the turn's verdict is known without a light load, or its user has asked for exact counts.
func (m Measured) needsNoLight(latest result.Load) bool {
	counted := m.External || m.main.Offered.Requests > 0
	return m.Kind == spec.Direct || m.alreadyInvalid() || counted && endedWell(latest)
}

// nextLight returns the light load that is due, if one is.
func (m Measured) nextLight(main stage.Stage) (stage.Stage, bool) {
	latest, tries := m.latestLoad()
	if m.needsNoLight(latest) {
		return stage.Stage{}, false
	}
	rate := min(lightShare*m.Sustained(), lightRate)
	length := longestLight
	switch n := len(tries); {
	case n > 0 && m.served(tries[n-1]):
		return m.nextSurvey(main)
	case n > 0 && (m.stillFaulty(tries[n-1]) || endOf(tries[n-1].Load).Sub(endOf(latest)) >= recoveryLimit):
		return stage.Stage{}, false
	case n == 0 && endedWell(latest):
		length = briefLight
	case rate*longestLight.Seconds() > 1:
		length = max(time.Second, time.Duration(float64(time.Second)/rate))
	}
	requests := max(math.Floor(rate*length.Seconds()), 1)
	return main.Light(requests/length.Seconds(), length, min(main.Connections, int(requests))), true
}

// failedLight returns the last light load, if the target never served one after its latest load.
func (m Measured) failedLight() (light, bool) {
	latest, tries := m.latestLoad()
	if len(tries) == 0 {
		return light{}, false
	}
	last := tries[len(tries)-1]
	return last, !m.served(last) && !m.stillFaulty(last) && endOf(last.Load).Sub(endOf(latest)) >= recoveryLimit
}

func (m Measured) describeNoRecovery(last light) string {
	latest, _ := m.latestLoad()
	c, loaded := last.total.Counts, capacity.Sum(latest.Windows)
	text := fmt.Sprintf("the target did not recover from the load. In a light load %v later, %s of %s requests still failed: %s",
		endOf(last.Load).Sub(endOf(latest)).Round(time.Second), phrase.Number(c.Scheduled-c.OK), phrase.Number(c.Scheduled), m.Facts.DescribeErrors(c))
	if loaded.Errors() > 0 {
		text += fmt.Sprintf(". Of the %s requests of the load itself, these failed: %s", phrase.Number(loaded.Scheduled), m.Facts.DescribeErrors(loaded))
	}
	return text
}

// noteRecovery fails a target that did not come back. A stored turn may have no light load to tell.
func noteRecovery(r *analysis.Result, m Measured) {
	latest, tries := m.latestLoad()
	switch last, failed := m.failedLight(); {
	case failed:
		Note(r, analysis.Failed, string(store.NoRecovery), m.describeNoRecovery(last))
	case len(tries) == 0 && !m.needsNoLight(latest) && lastSecond(latest).OK == 0, len(tries) > 0 && !m.served(last) && !m.stillFaulty(last):
		Note(r, analysis.Degraded, "recovery_unknown", "the load ended with failures, and no light load after it shows that the target recovered. Run it again")
	case len(tries) > 1 && m.served(last) && !m.served(tries[0]):
		first := tries[slices.IndexFunc(tries, m.served)]
		Note(r, analysis.OK, "slow_recovery", fmt.Sprintf("after the load, the target needed %v before it could serve a light load again", phrase.Duration(first.Start.Sub(endOf(latest)))))
	}
}

// NextStage returns the light load or the hold that must follow the turn's stages, if its verdict needs one.
func (m Measured) NextStage(main stage.Stage) (next stage.Stage, due bool) {
	if !m.enough {
		return next, false
	}
	if light, due := m.nextLight(main); due {
		return light, true
	}
	_, tries := m.latestLoad()
	down := len(tries) > 0 && !m.served(tries[len(tries)-1])
	if down || m.alreadyInvalid() || m.breaks(check.Errors) {
		return next, false
	}
	rate := m.nextHoldRate()
	return main.Hold(rate), rate > 0
}

// Hung says why a target that no longer answers at all is of no further use, or returns "".
func (m Measured) Hung() string {
	if last, failed := m.failedLight(); failed && len(last.total.Statuses) == 0 {
		return m.describeNoRecovery(last)
	}
	return ""
}

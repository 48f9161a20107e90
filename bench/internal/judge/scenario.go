package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// capacityOf finds what a turn showed. There is nothing if it was too short.
func capacityOf(turn store.Turn) (c Capacity, found bool) {
	if isTask(turn) {
		return c, len(turn.Main().Runs) > 1
	}
	c, found = Sustained(turn.Main().Load)
	if turn.Scenario == nil || !turn.Main().Offered.Closed {
		return c, found
	}
	// An application may answer a few requests a second, in bursts, so the median second would be too coarse.
	if found && turn.Main().Offered.Requests == 0 {
		if mean := delivered(turn.Main().Load); mean > 0 {
			c.RPS = mean
		}
		return c, true
	}
	c.RPS, c.Behind = ratio(float64(sum(turn.Main().Windows).OK), turn.Main().Elapsed.Seconds()), true
	return c, len(turn.Main().Windows) > 0 && turn.Main().Elapsed > 0
}

// scenarioFigures returns the figures of a load scenario.
func (m measured) scenarioFigures() analysis.Figures {
	f := m.rates()
	if m.Profile.Request.BodySize == 0 {
		f.SustainedMBps = nil // a small document is no upload, and each target has its own
	}
	if all := sum(m.main.Windows); all.OK > 0 {
		f.ReplyBytes = new(all.BytesIn / all.OK)
	}
	from, to := m.referenceSpan()
	timed := m.windows[from:min(to, len(m.windows))]
	start, end, ok := m.at(from), m.at(to), sum(timed).OK
	if m.steady() {
		timed = m.main.Windows // the slowest replies come in the drain
	}
	if samples := m.usage[theTarget]; end.Sub(start) < time.Second && len(timed) == len(m.main.Windows) && len(samples) > 1 {
		// Samples are too far apart to cut so short a load out of them.
		start, end, ok = samples[0].Time, samples[len(samples)-1].Time, m.total.OK
	}
	if f.Services = m.servicesOver(start, end, ok); f.Services != nil {
		f.CPUPerRequest, f.PeakMemory = f.Services.Target.CPUPerRequest, f.Services.Target.Heap
	}
	if f.NoReference = m.noReference(); f.NoReference == "" {
		setLatency(&f, latencyOf(timed))
	}
	if f.Latency == nil {
		f.CPUPerRequest = nil
	}
	return f
}

// scenarioCheck applies a fairness check to a scenario.
func (m measured) scenarioCheck(check spec.Check) finding {
	switch task := isTask(m.Turn); {
	case check == spec.CheckSocket || check == spec.CheckLimits:
	case task && check == spec.CheckProof:
		return m.checkRuns()
	case task && check == spec.CheckErrors:
		return passed("none of %d runs failed", len(m.main.Runs))
	case task:
		return unchecked("it does not apply to a task")
	}
	found := rules[check](m)
	switch {
	case found.outcome == analysis.Broken && (check == spec.CheckKeepAlive || check == spec.CheckProtocol):
		found.outcome = analysis.Relaxed // an application is measured as it ships
	case found.outcome == analysis.NotChecked && check == spec.CheckProof && m.total.OK > 0:
		if found = unchecked("the scenario checks only the status"); expectsContent(m.Scenario.Definition.Reply) {
			found = passed("no success was seen to differ from the expected body")
		}
	}
	return found
}

// noteScenario says what a reader of a load scenario's figures must know.
func noteScenario(r *analysis.Result, m measured) {
	if refused, n := m.unexplained(); n > 0 {
		note(r, analysis.OK, "refused", "not counted as throughput: "+m.describeErrors(refused))
	}
	if !m.capacity.Behind || m.Limits.CPUs == 0 {
		return
	}
	used, found := m.usage[theTarget].over(m.at(m.capacity.knee), m.at(m.capacity.settled))
	// A target that its quota holds back still leaves some of it unused, in the periods in which it waits.
	const clearlyUnder = 0.75
	if !found || m.atCPULimit(used) || used.cpu >= clearlyUnder*m.Limits.CPUs {
		return
	}
	busiest, most := "", 0.0
	for _, name := range slices.Sorted(maps.Keys(r.Services.Sides)) {
		if cpu := r.Services.Sides[name].CPU; cpu != nil && *cpu > most {
			busiest, most = fmt.Sprintf("its busiest side service, %s, used %.2f", name, *cpu), *cpu
		}
	}
	note(r, analysis.OK, "under_cpu_limit", withNote(fmt.Sprintf("it used %.2f of its %g CPUs, so something else set its pace", used.cpu, m.Limits.CPUs), busiest))
}

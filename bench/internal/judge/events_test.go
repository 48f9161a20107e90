package judge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// constantRate makes a turn 1,000 req/s throughout, at a cost in cores.
func constantRate(cpus float64) edit {
	return func(turn *store.Turn) {
		turn.Profile.Ramp.From, turn.Profile.Ramp.To, turn.Profile.Reference.Rate = 1000, 1000, 1000
		turn.Stages[0].Offered = stage.ScheduleOf(turn.Profile.Ramp)
		for i := range turn.Stages[0].Windows {
			turn.Stages[0].Windows[i].Scheduled = 100
			answer(&turn.Stages[0].Windows[i], 100)
		}
		work(turn, spec.TargetRole, cpus)
		reconcile(turn)
	}
}

// reloaded has a reload at 5 s, after which replies name a generation, or none for 0.
func reloaded(generation int) edit {
	return func(turn *store.Turn) {
		constantRate(0.1)(turn)
		const at = 5 * time.Second
		s := &turn.Stages[0]
		turn.Profile.Events = []spec.Event{{Name: "deploy", Action: spec.Reload, At: at}}
		s.Plan = stage.OfProfile(*turn.Profile)
		s.Events, s.Elapsed = []store.Event{{Name: "deploy", Action: spec.Reload, At: at}}, turn.Profile.Ramp.Duration
		switch generation {
		case 1:
			s.Generations = []result.Generation{{Number: 1, Last: s.Elapsed}}
		case 2:
			s.Generations = []result.Generation{{Number: 1, Last: at}, {Number: 2, First: at + 150*time.Millisecond, Last: s.Elapsed}}
		}
		if generation > 0 {
			surveyed(turn, result.Generation{Number: generation, Replies: 200})
		}
	}
}

// surveyed adds a light load of one request on each of 200 connections, just after the last stage.
func surveyed(turn *store.Turn, seen ...result.Generation) {
	const connections = 200
	last := turn.Stages[len(turn.Stages)-1]
	light := store.Stage{Plan: last.Plan.Light(connections, time.Second, connections)}
	light.Start, light.Elapsed, light.Connected, light.Generations = last.Start.Add(last.Elapsed), time.Second, connections, seen
	light.Windows = []result.Window{{Counts: result.Counts{Scheduled: connections, Sent: connections, OK: connections}}}
	turn.Stages = append(turn.Stages, light)
	for i := range turn.Evidence.Origins {
		turn.Evidence.Origins[i].Requests += connections / 4
	}
}

// losing has each window of a stretch refuse n requests.
func losing(turn *store.Turn, from, to int, n int64) {
	for i := from; i < to; i++ {
		refuse(&turn.Stages[0].Windows[i], 503, n)
	}
}

func TestAnEventExplainsOnlyItsOwnFailures(t *testing.T) {
	for name, c := range map[string]struct {
		from, to       int
		lost, recovery float64
		reasons        []string
	}{
		"none":                   {},
		"at the reload":          {from: 50, to: 55, lost: 250, recovery: 500},
		"for 4 s after it":       {from: 50, to: 90, lost: 2000, recovery: 4000},
		"just before it":         {from: 45, to: 50, reasons: []string{"errors"}},
		"after it has recovered": {from: 100, to: 105, reasons: []string{"errors"}},
		"from it on, for good":   {from: 50, to: rampWindows, reasons: []string{"errors"}},
	} {
		t.Run(name, func(t *testing.T) {
			turn := edited("a", unlimited, reloaded(2))
			losing(&turn, c.from, c.to, 50)
			r := resultOf(turn)
			if c.reasons != nil {
				wantVerdict(t, r, analysis.Invalid, c.reasons...)
				return
			}
			wantVerdict(t, r, analysis.OK)
			e := r.Events[0]
			wantSame(t, []float64{c.lost, c.recovery, 150, c.lost / 20000}, []float64{float64(e.Failed), *e.Recovery, *e.Reload, *r.ErrorRate})
		})
	}
}

func TestAResetIsARaceOnlyIfItCrossedAnIdleCloseUnread(t *testing.T) {
	for name, c := range map[string]struct{ idleCloses, forwarded, lost, races, maybe int64 }{
		"no idle connection was closed": {lost: 3},
		"some were":                     {idleCloses: 20, lost: 1, races: 2, maybe: 1},
		"the origins saw all three":     {idleCloses: 20, forwarded: 3, lost: 3},
	} {
		turn := edited("a", unlimited, reloaded(2))
		w := &turn.Stages[0].Windows[51]
		w.OK, w.Failed[result.Reset], w.Unread, w.ClosedAtOnce, w.IdleCloses, w.Reconnects = 97, 3, 2, 1, c.idleCloses, c.idleCloses+3
		turn.Evidence.Origins[0].Requests -= 3 - c.forwarded
		if e := resultOf(turn).Events[0]; e.Failed != c.lost || e.IdleRaces != c.races || e.MaybeRaces != c.maybe || e.Closed != c.idleCloses+3 {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestALossToAnEventIsGated(t *testing.T) {
	run := func(generation int, lost int64) analysis.Report {
		var turns []store.Turn
		for range 4 {
			turn := edited("a", unlimited, reloaded(generation))
			losing(&turn, 50, 51, lost)
			turns = append(turns, turn)
		}
		return analysis.Report{Started: rampStart.Add(time.Duration(lost) * time.Hour), Results: reportOn(turns...)}
	}
	nothing := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: "event_failed.deploy", Max: new(0.0)}}}
	wantRuling(t, compare.Gate(nothing, run(2, 0), nil, nil))
	wantRuling(t, compare.Gate(nothing, run(2, 1), nil, nil), "threshold: is 1 request")
	wantRuling(t, compare.Gate(nothing, run(0, 0), nil, nil), "?reload_unproven: Bench-Generation")
	wantRuling(t, compare.Gate(analysis.Gate{}, run(2, 3), new(run(2, 0)), nil), "regressed: loss to events")

	late := edited("a", unlimited, reloaded(2))
	losing(&late, 100, 101, 10)
	wantRuling(t, compare.Gate(nothing, night(0, resultOf(late)), nil, nil), "?failures_between_events: no event explains")

	const misspelt = "event_failed.depoly"
	nothing.Thresholds[0].Metric = misspelt
	wantRuling(t, compare.Gate(nothing, run(2, 0), nil, nil), "threshold: matches no result")
	wantRuling(t, compare.Gate(nothing, run(2, 0), nil, nil), "threshold: the run has deploy")
	wantRuling(t, compare.Gate(analysis.Gate{Metrics: []analysis.Metric{misspelt}}, run(2, 3), new(run(2, 0)), nil), "bad_gate: the run has deploy")
	if _, err := compare.Runs(run(2, 0), run(2, 3), 0.05, analysis.PeakMemory, misspelt); err == nil || !strings.Contains(err.Error(), "the run has deploy") {
		t.Errorf("comparing by a misspelt event gives %v", err)
	}
}

func TestAConstantRateIsRankedByCost(t *testing.T) {
	var turns []store.Turn
	for round := range 4 {
		for name, cpus := range map[string]float64{"dear": 0.3, "thrifty": 0.1} {
			turn := edited(name, unlimited, constantRate(cpus+0.001*float64(round)))
			turn.Round = round + 1
			turns = append(turns, turn)
		}
	}
	wantRanking(t, reportOn(turns...), "p l thrifty #1", "p l dear #2")
}

func TestTicksThatKeepStepWithAConstantRateAccuseNobody(t *testing.T) {
	crowded := func(share float64, poisson bool) analysis.Result {
		turn := edited("a", unlimited, constantRate(0.1))
		turn.Stages[0].Offered.Poisson = poisson
		crowd(&turn, share)
		return resultOf(turn)
	}
	wantVerdict(t, crowded(0.5, false), analysis.OK)
	wantVerdict(t, crowded(0.85, false), analysis.Degraded, "cores_busy")
	wantVerdict(t, crowded(0.5, true), analysis.Degraded, "cores_busy")
}

// Each request takes 60 ms, whatever the load, and so 1,000 req/s take over 60 connections.
func TestTooFewConnectionsForAConstantRateAreNeverTheTargetsFault(t *testing.T) {
	for _, connections := range []int{30, 54} {
		turn := edited("a", unlimited, constantRate(0.1))
		turn.Profile.Connections, turn.Profile.Warmup = connections, 300*time.Millisecond
		s := &turn.Stages[0]
		s.Connected, s.Warmup = connections, result.Counts{Scheduled: 300, Sent: 300, OK: 300, Waited: 250}
		for i := range s.Windows {
			w := &s.Windows[i]
			answer(w, int64(connections*100/60))
			w.Service, w.Failed, w.Waited = repeated(60*time.Millisecond, w.OK), nil, w.OK
		}
		reconcile(&turn)
		turn.Evidence.Origins[0].Requests += 300
		wantVerdict(t, resultOf(turn), analysis.Degraded, "load_not_delivered")
	}
}

// One origin of four takes 500 ms longer for 15 s, in which 60 connections carry 410 of the 1,000 req/s.
func TestASlowOriginThatTakesEveryConnectionIsNotTheTargetsFault(t *testing.T) {
	slowed := func(otherwise time.Duration) analysis.Result {
		turn := edited("a", unlimited, constantRate(0.1))
		slow := spec.Event{Name: "slow", Action: spec.SlowOrigin, At: 2 * time.Second, Duration: 15 * time.Second, Delay: 500 * time.Millisecond}
		turn.Profile.Connections, turn.Profile.Events = 60, []spec.Event{slow}
		s := &turn.Stages[0]
		s.Plan, s.Connected, s.Elapsed = stage.OfProfile(*turn.Profile), 60, turn.Profile.Ramp.Duration
		s.Events = []store.Event{{Name: slow.Name, Action: slow.Action, At: slow.At, Took: slow.Duration}}
		for i := range s.Windows {
			w := &s.Windows[i]
			w.Service = repeated(otherwise, w.OK)
			if 20 <= i && i < 170 {
				answer(w, 41)
				w.Service, w.Failed, w.Waited = repeated(145*time.Millisecond, w.OK), nil, w.OK
			}
		}
		s.Windows[169].Failed = map[result.Class]int64{result.Shed: 59}
		s.Windows[0].Service = repeated(20*time.Millisecond, s.Windows[0].OK)
		reconcile(&turn)
		return resultOf(turn)
	}
	r := slowed(20 * time.Millisecond)
	wantVerdict(t, r, analysis.Degraded, "load_not_delivered")
	wantSame(t, *r.Bottleneck, analysis.AtConnections)
	nothingLost := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: analysis.EventFailed, Max: new(0.0)}}}
	wantRuling(t, compare.Gate(nothingLost, night(0, r), nil, nil), "?load_not_delivered: the rig carried only")
	// This target has a queue of its own.
	wantVerdict(t, slowed(100*time.Millisecond), analysis.Invalid, "errors")
}

func TestAnEntryWithoutARequestIsACaveat(t *testing.T) {
	turn := edited("a", unlimited, constantRate(0.1))
	turn.Profile.Mix = []spec.MixEntry{{Name: "usual", Weight: 1}, {Name: "rare", Weight: 0.001}}
	for i, w := range turn.Stages[0].Windows {
		turn.Stages[0].Windows[i].Entries = []result.Window{w, {}}
	}
	r := resultOf(turn)
	wantVerdict(t, r, analysis.Degraded, "entry_not_sent")
	gate := analysis.Gate{Thresholds: []analysis.Threshold{{Metric: "error_rate.rare", Max: new(0.0)}, {Metric: "p99_us.usual", Max: new(1100.0)}}}
	wantRuling(t, compare.Gate(gate, night(0, r), nil, nil), "threshold: none of its requests was tried")
}

package paired

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// roundTime is how long each simulated round takes.
const roundTime = 1500 * time.Millisecond

func tallyOf(minEffect float64) *Tally {
	return &Tally{pair: store.Pair{Began: time.Unix(0, 0), Base: "old", Target: "new", MinEffect: minEffect}}
}

func ran(name string, share verdict.Share) *side {
	settings := analysis.Settings{Profile: spec.Profile{Connections: 100, Reference: spec.Reference{Rate: 2000}}}
	return &side{analysis.Result{Target: name, Kind: spec.Proxy, Status: analysis.OK, Settings: settings}, share, store.Completed}
}

func ended(name string, status analysis.Status, ending store.Ending) *side {
	s := ran(name, verdict.Share{})
	s.Status, s.Reasons, s.ending = status, []analysis.Reason{{Code: string(ending), Message: "its cause"}}, ending
	return s
}

// play adds the round that is due, and reports whether one was.
func (t *Tally) play(sides func(Round) (base, target *side)) bool {
	next, due := t.Next(time.Minute)
	if due {
		base, target := sides(next)
		t.rounds = append(t.rounds, round{next.Number, next.Mode, base, target, t.pair.Began.Add(time.Duration(next.Number+1) * roundTime)})
	}
	return due
}

// playUpTo has time for some rounds after the trial.
func (t *Tally) playUpTo(rounds int, sides func(Round) (base, target *side)) analysis.Pair {
	for due := true; due && len(t.rounds) <= rounds; {
		due = t.play(sides)
	}
	_, t.timeUp = t.Next(time.Minute)
	return t.Pair()
}

// drifting is a machine whose speed wanders over a factor of two, and on which each instance has luck of its own.
func drifting(seed uint64, change, luck float64, edit func(*verdict.Share)) func(Round) (base, target *side) {
	random, level := rand.New(rand.NewPCG(seed, 7)), 0.0
	return func(Round) (base, target *side) {
		level = min(max(level+0.2*random.NormFloat64(), -math.Ln2), 0)
		share := func(gain float64) verdict.Share {
			s := verdict.Share{Rate: 10_000 * gain * math.Exp(level+luck*random.NormFloat64()), CPU: 0.5}
			if edit != nil {
				edit(&s)
			}
			return s
		}
		return ran("old", share(1)), ran("new", share(1+change))
	}
}

func TestFindingsOnADriftingMachine(t *testing.T) {
	const tries, rounds, luck = 200, 80, 0.02
	for _, c := range []struct {
		name              string
		change, minEffect float64
		// Of the tries, at least least must end in want, and none but most in a finding of a change that is not want.
		want        analysis.Finding
		least, most int
		// meanRounds bounds how soon they end.
		meanRounds float64
	}{
		{"no change, to 1%", 0, 0.01, analysis.Inconclusive, 0, tries / 20, rounds},
		{"no change, to 5%", 0, 0.05, analysis.Unchanged, 195, 2, 15},
		{"3% slower", -0.03, 0.01, analysis.Regressed, 198, 0, 20},
		{"3% slower, to 5%", -0.03, 0.05, analysis.Unchanged, 160, 30, 45},
		{"20% slower", -0.2, 0.05, analysis.Regressed, tries, 0, 5.5},
		{"20% faster", 0.2, 0.05, analysis.Improved, tries, 0, 5.5},
	} {
		var found, wrong, missed, played int
		var estimate float64
		for seed := range uint64(tries) {
			p := tallyOf(c.minEffect).playUpTo(rounds, drifting(seed, c.change, luck, nil))
			switch p.Finding {
			case c.want:
				found++
			case analysis.Regressed, analysis.Improved:
				wrong++
			}
			if c.change < *p.Low || c.change > *p.High {
				missed++
			}
			played, estimate = played+p.Rounds, estimate+*p.Change/tries
		}
		if mean := float64(played) / tries; found < c.least || wrong > c.most || missed > tries/20 || mean > c.meanRounds || math.Abs(estimate-c.change) > 0.01 {
			t.Errorf("%s: %d found, %d wrong, %d intervals without the truth; %.1f rounds and an estimate of %.4f on average", c.name, found, wrong, missed, mean, estimate)
		}
	}
}

func TestOnlyAPairThatTheClockEndedGetsTheNarrowerInterval(t *testing.T) {
	width := func(i analysis.Interval) float64 { return *i.High - *i.Low }
	costly := func(s *verdict.Share) { s.Costs = map[analysis.Metric]float64{analysis.CPUPerRequest: 1e6 / s.Rate} }
	tally := tallyOf(0.01)
	timed := tally.playUpTo(80, drifting(1, 0, 0.035, costly))
	tally.timeUp = false
	stopped := tally.Pair()
	for _, i := range [][2]analysis.Interval{
		{timed.Interval, stopped.Interval}, {timed.Steps[79].Interval, stopped.Steps[79].Interval}, {timed.Costs[analysis.CPUPerRequest].Interval, stopped.Costs[analysis.CPUPerRequest].Interval},
	} {
		if share := width(i[0]) / width(i[1]); math.Abs(share-0.63) > 0.03 {
			t.Errorf("the last look's interval is %.3f of the sequence's", share)
		}
	}
	if width(timed.Steps[78].Interval) != width(stopped.Steps[78].Interval) {
		t.Error("an earlier look has changed")
	}
}

func TestEqualRatesUnderTheRigsLimitProveNothing(t *testing.T) {
	held := func(s *verdict.Share) { s.HeldBack = "The generator used 1.00 CPUs." }
	p := tallyOf(0.05).playUpTo(80, drifting(1, 0, 0.005, held))
	if p.Finding != analysis.Inconclusive || !strings.Contains(p.Reason(analysis.HeldBack), "The generator used") || p.SecondsNeeded != nil || p.Rounds > 10 {
		t.Errorf("it is %s after %d rounds: %v", p.Finding, p.Rounds, p.Reasons)
	}
	if p = tallyOf(0.05).playUpTo(80, drifting(1, -0.3, 0.005, held)); p.Finding != analysis.Regressed || p.Reason(analysis.HeldBack) == "" {
		t.Errorf("a loss is %s: %v", p.Finding, p.Reasons)
	}
	if p = tallyOf(0.05).playUpTo(3, drifting(1, -0.7, 0.005, held)); p.RigBound() || p.Reason(analysis.OutOfTime) == "" {
		t.Errorf("a loss with too few rounds is %s: %v", p.Finding, p.Reasons)
	}
	for change, timeHelps := range map[float64]bool{-0.1: true, -0.01: false} {
		if p = tallyOf(0.05).playUpTo(3, drifting(1, change, 0.005, held)); !p.RigBound() || (p.SecondsNeeded != nil) != timeHelps || (p.Reason(analysis.OutOfTime) != "") != timeHelps {
			t.Errorf("a change of %v with too few rounds is %s: %v", change, p.Finding, p.Reasons)
		}
	}
}

func TestASideThatMayWaitIsLoadedAsLongAsInItsTrial(t *testing.T) {
	for ramp, want := range map[time.Duration]time.Duration{time.Second: shortestTrial, 3 * time.Second: 1500 * time.Millisecond, time.Hour: longestTrial} {
		tally := tallyOf(0.05)
		trial, _ := tally.Next(ramp)
		tally.play(func(Round) (base, target *side) {
			return ran("old", verdict.Share{Rate: 10_000}), ran("new", verdict.Share{Rate: 10_000, MayWait: "stalled"})
		})
		if next, _ := tally.Next(ramp); trial.Saturated != want || next.Saturated != want {
			t.Errorf("with a ramp of %v, the trial is %+v and the next round %+v", ramp, trial, next)
		}
	}
}

func TestTheTimeNeededIsEnoughAndNotFarTooMuch(t *testing.T) {
	var decided int
	var usedShares []float64
	for seed := range uint64(60) {
		if early := tallyOf(0.01).playUpTo(30, drifting(seed, -0.03, 0.06, nil)); early.SecondsNeeded != nil {
			again := tallyOf(0.01).playUpTo(int(*early.SecondsNeeded/roundTime.Seconds()), drifting(seed+100, -0.03, 0.06, nil))
			if again.Finding == analysis.Regressed {
				decided++
			}
			usedShares = append(usedShares, again.Seconds / *early.SecondsNeeded)
		}
	}
	if advised := len(usedShares); advised < 20 || decided < advised*9/10 || stats.Median(usedShares) < 1.0/3 {
		t.Errorf("of %d pairs that got the time needed, %d were decided, and the median used %.2f of it", advised, decided, stats.Median(usedShares))
	}
}

func TestAnUnfairSchedulerIsNoChange(t *testing.T) {
	p := tallyOf(0.05).playUpTo(20, func(Round) (base, target *side) {
		return ran("old", verdict.Share{Rate: 3000, CPU: 0.3, Crowded: true}), ran("new", verdict.Share{Rate: 2000, CPU: 0.2, Crowded: true})
	})
	if p.Finding != analysis.Unchanged || *p.Change != 0 {
		t.Errorf("it is %s by %v", p.Finding, *p.Change)
	}
}

func TestFailuresWithinTheBudgetAreCountedBesideTheFinding(t *testing.T) {
	for failed, want := range map[int64]string{0: "", 3: "new failed 15 of 5,000 requests, and old failed 0 of 2,500."} {
		p := tallyOf(0.05).playUpTo(5, func(Round) (base, target *side) {
			base, target = ran("old", verdict.Share{Rate: 500}), ran("new", verdict.Share{Rate: 1000})
			base.Counts, target.Counts = result.Counts{Scheduled: 500}, result.Counts{Scheduled: 1000, Failed: map[result.Class]int64{result.Status: failed}}
			return base, target
		})
		if got := p.Reason(analysis.SomeErrors); p.Finding != analysis.Improved || !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("with %d failures a round, it is %s with %q", failed, p.Finding, got)
		}
	}
}

func TestWhatGoesWrongInARound(t *testing.T) {
	fine := func(name string) *side { return ran(name, verdict.Share{Rate: 10_000, CPU: 0.5}) }
	for name, c := range map[string]struct {
		// In round at, the sides are base and target.
		at           int
		base, target *side
		finding      analysis.Finding
		reason, text string
		rounds       int
	}{
		"a side that waits":                {0, fine("old"), ran("new", verdict.Share{Rate: 10_000, MayWait: "slept"}), analysis.Unchanged, analysis.Alternated, "new slept", 5},
		"one that waits beside a full rig": {0, fine("old"), ran("new", verdict.Share{Rate: 7000, Asleep: 0.3, BusyRig: true}), analysis.Unchanged, analysis.Alternated, "new was idle far more often", 5},
		"one that waits in a fast moment":  {0, fine("old"), ran("new", verdict.Share{Rate: 12_000, Asleep: 0.3}), analysis.Unchanged, analysis.Alternated, "new was idle far more often", 5},
		"two that may wait":                {0, ran("old", verdict.Share{Rate: 10_000, MayWait: "slept"}), ran("new", verdict.Share{Rate: 10_000, MayWait: "spun"}), analysis.Unchanged, analysis.Alternated, "old slept, new spun", 5},
		"one that a full rig starves":      {0, fine("old"), ran("new", verdict.Share{Rate: 12_000, Asleep: 0.3, BusyRig: true}), analysis.Unchanged, "", "", 5},
		"a side that is not there":         {0, ended("old", analysis.Skipped, store.Skipped), fine("new"), analysis.Inconclusive, analysis.SideFailed, "old has no figures", 0},
		"a port that both want":            {3, ended("old", analysis.Skipped, store.Unpaired), ended("new", analysis.Failed, store.StartFailed), analysis.Unchanged, analysis.Alternated, "new did not run beside", 5},
		"one ends the other at once":       {1, ended("old", analysis.Failed, store.Crashed), fine("new"), analysis.Unchanged, analysis.Alternated, "old did not run beside", 5},
		"a later crash":                    {4, fine("old"), ended("new", analysis.Failed, store.Crashed), analysis.Inconclusive, analysis.SideFailed, "new has no figures: its cause", 3},
		"a later cheat":                    {4, fine("old"), ended("new", analysis.Invalid, store.Completed), analysis.Inconclusive, analysis.SideFailed, "new has no figures", 3},
		"a lost link":                      {1, ended("old", analysis.Failed, store.LinkLost), ended("new", analysis.Failed, store.LinkLost), analysis.Unchanged, "", "", 5},
		"a link lost in the trial":         {0, ended("old", analysis.Failed, store.LinkLost), nil, analysis.Unchanged, "", "", 5},
	} {
		p := tallyOf(0.05).playUpTo(20, func(r Round) (base, target *side) {
			if r.Number == c.at {
				return c.base, c.target
			}
			return fine("old"), fine("new")
		})
		failed := c.reason == analysis.SideFailed
		if p.Finding != c.finding || p.Rounds != c.rounds || !strings.Contains(p.Reason(c.reason), c.text) || len(p.Reasons) > 1 || p.Measured() == failed || (p.Change == nil) != failed {
			t.Errorf("%s: it is %s after %d rounds: %v; the sides are %s and %s", name, p.Finding, p.Rounds, p.Reasons, p.BaseSide.Status, p.TargetSide.Status)
		}
	}
}

func TestSlowSidesGetLongerRoundsAndALowerRate(t *testing.T) {
	for rates, want := range map[[2]float64]Round{
		{50_000, 20_000}: {1, store.Together, 600 * time.Millisecond, 500 * time.Millisecond, 1000},
		{1200, 1000}:     {1, store.Together, 4 * time.Second, 700 * time.Millisecond, 150},
		{4000, 300}:      {1, store.Together, 2 * time.Second, longestSteady, 45},
		{1, 1}:           {1, store.Together, longestSaturated, longestSteady, 1},
	} {
		tally := tallyOf(0.05)
		tally.play(func(Round) (base, target *side) {
			return ran("old", verdict.Share{Rate: rates[0]}), ran("new", verdict.Share{Rate: rates[1]})
		})
		if got, _ := tally.Next(time.Minute); got != want {
			t.Errorf("at %v req/s the round is %+v, want %+v", rates, got, want)
		}
	}
}

func TestFindAndDescribe(t *testing.T) {
	for _, c := range []struct {
		change, low, high float64
		want              analysis.Finding
		text              string
	}{
		{0.04, 0.02, 0.06, analysis.Inconclusive, "b is 4% faster than a, between 2% and 6%"},
		{0.06, 0.01, 0.11, analysis.Improved, "b is 6% faster than a, between 1% and 11%"},
		{-0.06, -0.11, -0.01, analysis.Regressed, "b is 6% slower than a, between 1% and 11%"},
		{-0.06, -0.13, 0.01, analysis.Inconclusive, "b is between 13% slower and 1% faster than a"},
		{-0.03, -0.04, -0.02, analysis.Unchanged, "b is 3% slower than a, between 2% and 4%"},
	} {
		i := analysis.Interval{Change: &c.change, Low: &c.low, High: &c.high}
		if got, text := Find(i, figure.Higher, 0.05), Describe("a", "b", i); got != c.want || text != c.text {
			t.Errorf("%v to %v is %s: %s", c.low, c.high, got, text)
		}
	}
	if more := (analysis.Interval{Change: new(0.1), Low: new(0.05), High: new(0.15)}); Find(more, figure.Lower, 0.05) != analysis.Regressed {
		t.Error("a higher cost is no regression")
	}
}

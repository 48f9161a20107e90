package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestFaultsAtAwkwardMoments(t *testing.T) {
	const second = time.Second
	source := new(rand.PCG)
	random := rand.New(source)
	well := model.Delay(5 * time.Millisecond)
	during := func(from, to time.Duration, faulty model.Server) model.Server {
		return model.Switch(well, from, model.Switch(faulty, to, well))
	}
	scattered := func(at time.Duration) (time.Duration, int) {
		return at + time.Duration(random.Int64N(int64(2*second))), 200
	}
	closed, ramp := spec.Ramp{Duration: 6 * second}, spec.Ramp{From: 100, To: 2000, Duration: 8 * second}
	steady := func(rate float64) spec.Ramp { return spec.Ramp{From: rate, To: rate, Duration: 5 * second} }
	patient := func(turn *store.Turn) { turn.Profile.Timeout = 10 * second }
	holding := func(turn *store.Turn) { turn.Profile.Timeout, turn.Profile.Hold = 10*second, 4*second }
	for name, c := range map[string]struct {
		ramp        spec.Ramp
		connections int
		server      model.Server
		adjust      func(*store.Turn)
		status      analysis.Status
		says        string
	}{
		"a closed loop that hangs":       {closed, 2, during(second, 6500*time.Millisecond, model.Delay(time.Hour)), nil, analysis.Invalid, ""},
		"a closed loop that freezes":     {closed, 4, model.Stall(well, second, 5500*time.Millisecond), patient, analysis.Invalid, "no request succeeded for"},
		"a closed loop that stalls":      {closed, 4, model.Stall(well, 4*second, 5*second), patient, analysis.OK, "queued inside the target"},
		"a constant load that freezes":   {steady(200), 50, model.Stall(well, second, 4500*time.Millisecond), patient, analysis.Invalid, "no request succeeded for"},
		"a rate that the drain makes up": {steady(500), 50, model.Queue(300), patient, analysis.Invalid, "only 300 of the 500 req/s"},
		"slow and scattered replies":     {steady(100), 500, scattered, patient, analysis.OK, ""},
		"slower for good":                {steady(200), 20, model.Switch(well, second, model.Delay(400*time.Millisecond)), nil, analysis.Invalid, "unfinished"},
		"losses behind few connections":  {steady(2000), 20, lossy(model.Delay(20*time.Millisecond), 0.017, random), nil, analysis.Invalid, "of 5,"},
		"an outage on a ramp":            {ramp, 50, during(5*second, 7010*time.Millisecond, unavailable), nil, analysis.Invalid, "status 503"},
		"15% lost from halfway":          {ramp, 50, during(4*second, 8*second, lossy(well, 0.15, random)), nil, analysis.Invalid, "status 502"},
		"30% lost from halfway":          {ramp, 50, during(4*second, 8*second, lossy(well, 0.3, random)), nil, analysis.Invalid, "status 502"},
		"a pause that ends the ramp":     {ramp, 50, model.Stall(well, 7200*time.Millisecond, 900*time.Millisecond), nil, analysis.OK, "too late to tell"},
		"a hold that is mostly silent":   {spec.Ramp{From: 100, To: 400, Duration: 8 * second}, 2000, model.Stall(well, 8700*time.Millisecond, 2800*time.Millisecond), holding, analysis.OK, "stepped_down"},
		"a hold that gives out":          {ramp, 50, during(11300*time.Millisecond, 12200*time.Millisecond, model.Queue(100)), holding, analysis.OK, "stepped_down"},
		"a hold of scattered replies":    {spec.Ramp{From: 200, To: 220, Duration: 20 * second}, 1000, scattered, func(turn *store.Turn) { holding(turn); turn.Profile.Hold = 20 * second }, analysis.OK, "Held:true"},
	} {
		source.Seed(3, 4) // the cases come in any order
		turn := profileTurn(c.ramp, c.connections)
		if c.adjust != nil {
			c.adjust(&turn)
		}
		r := judged(simulatedTurn(turn, c.server))
		if said := fmt.Sprintf("%v %s %+v", r.Reasons, r.BottleneckEvidence, r.Hold); r.Status != c.status || !strings.Contains(said, c.says) {
			t.Errorf("%s: it is %s, with %s", name, r.Status, said)
		}
	}
}

// failingLate fails every nth request, at any rate, but only after a while. It answers the others at once.
func failingLate(nth int, after time.Duration) model.Server {
	count := 0
	return func(at time.Duration) (time.Duration, int) {
		count++
		if count%nth == 0 {
			return at + after, 504
		}
		return at + time.Millisecond, 200
	}
}

func TestRequestsThatHangAreNotExcusedByTheKneeThatTheyMake(t *testing.T) {
	for name, c := range map[string]struct {
		nth            int
		after, timeout time.Duration
		status         analysis.Status
		says           string
	}{
		"with the usual timeout":           {50, time.Hour, time.Second, analysis.Invalid, "with a timeout"},
		"that time out past the knee":      {50, time.Hour, 3 * time.Second, analysis.Invalid, "with a timeout"},
		"that time out after the ramp":     {50, time.Hour, 10 * time.Second, analysis.Invalid, "with a timeout"},
		"that a proxy gives up on":         {50, 3 * time.Second, 10 * time.Second, analysis.Invalid, "with status 504"},
		"that are few enough for a figure": {150, time.Hour, 5 * time.Second, analysis.OK, ""},
	} {
		turn := profileTurn(spec.Ramp{From: 100, To: 1000, Duration: 6 * time.Second}, 10)
		turn.Profile.Timeout = c.timeout
		r := judged(simulatedTurn(turn, failingLate(c.nth, c.after)))
		// The requests after the last that failed are too few to hold another.
		if truth := 1 / float64(c.nth); r.Status != c.status || !strings.Contains(fmt.Sprint(r.Reasons), c.says) || *r.ErrorRate > truth || *r.ErrorRate < 0.8*truth {
			t.Errorf("%s: it is %s for %v, with an error rate of %g where %g is true", name, r.Status, r.Reasons, *r.ErrorRate, truth)
		}
	}
}

func TestARampTooSteepToShowASteadyLossIsNotOK(t *testing.T) {
	for _, nth := range []int{20, 40, 60} {
		for _, to := range []float64{2000, 20_000, 50_000} {
			for _, timeout := range []time.Duration{time.Second, 5 * time.Second, 15 * time.Second} {
				turn := profileTurn(spec.Ramp{From: 100, To: to, Duration: 10 * time.Second}, 10)
				turn.Profile.Timeout = timeout
				if r := judged(simulatedTurn(turn, failingLate(nth, time.Hour))); r.Measured() && !onlyDoubted(r) {
					t.Errorf("one in %d hangs for %v on a ramp to %g, but it is %s for %v", nth, timeout, to, r.Status, r.Reasons)
				}
			}
		}
	}
}

func TestACollapseFromTheFirstSecondIsDoubted(t *testing.T) {
	turn := profileTurn(spec.Ramp{From: 1000, To: 5000, Duration: 10 * time.Second}, 100)
	r := judged(simulatedTurn(turn, model.Switch(model.Refuse(500), time.Second, model.Refuse(200))))
	if !onlyDoubted(r) || !strings.Contains(fmt.Sprint(r.Reasons), "It may sustain more") {
		t.Errorf("it is %s for %v", r.Status, r.Reasons)
	}
}

// Traefik does this: it stumbles at its knee, and then serves more than before, since a backlog lets it work in batches.
func TestTimeoutsOfRequestsFromPastTheKneeAreOverload(t *testing.T) {
	const knee = 5 * time.Second
	server := model.Switch(model.Delay(time.Millisecond), knee, model.Stall(model.Queue(1300), knee, 1200*time.Millisecond))
	r := judged(simulatedTurn(profileTurn(spec.Ramp{From: 100, To: 2400, Duration: 12 * time.Second}, 200), server))
	if r.Status != analysis.OK || *r.ErrorRate != 0 || *r.KneeRPS > 0.9*(*r.SustainedRPS) {
		t.Errorf("it is %s for %v, with an error rate of %g", r.Status, r.Reasons, *r.ErrorRate)
	}
}

func TestLateFailuresCountAgainstTheirEntryOfAMix(t *testing.T) {
	turn := profileTurn(spec.Ramp{From: 100, To: 1000, Duration: 6 * time.Second}, 20)
	turn.Profile.Timeout = 10 * time.Second
	turn.Profile.Mix = []spec.MixEntry{{Name: "a", Weight: 1, Request: spec.Request{Path: "/a"}}, {Name: "b", Weight: 1, Request: spec.Request{Path: "/b"}}}
	r := judged(simulatedTurn(turn, failingLate(25, 4*time.Second)))
	if said := fmt.Sprint(r.Reasons); r.Status != analysis.Invalid || !strings.Contains(said, "of mix entry") || !strings.Contains(said, "with status 504") {
		t.Errorf("it is %s for %v", r.Status, r.Reasons)
	}
}

func TestARampStopsEarlyOnlyOnceItsTimeoutHasPassed(t *testing.T) {
	turn := profileTurn(spec.Ramp{From: 100, To: 1000, Duration: 20 * time.Second}, 10)
	turn.Profile.Timeout = 8 * time.Second
	l := simulatedTurn(turn, model.Switch(model.Delay(0), 2*time.Second, model.Delay(time.Hour))).Stages[0].Load
	for seconds, want := range map[int]bool{7: false, 9: false, 10: true} {
		sofar := l
		sofar.Windows = l.Windows[:10*seconds]
		if judge.Collapsed(sofar, turn.Profile.Timeout) != want {
			t.Errorf("after %d s, collapsed is not %v", seconds, want)
		}
	}
}

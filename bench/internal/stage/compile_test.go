package stage

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAWarmUpUsesEveryConnectionOnceUnlessThatIsTooMuch(t *testing.T) {
	for name, c := range map[string]struct {
		schedule        result.Schedule
		reference, want float64
	}{
		"from nothing":            {result.Schedule{To: 9000}, 0, 500},
		"a ramp that starts high": {result.Schedule{From: 800, To: 9000}, 0, 800},
		"a low ramp":              {result.Schedule{To: 90}, 0, 90},
		"a low reference rate":    {result.Schedule{To: 9000}, 200, 200},
	} {
		if got := WarmupFor(c.schedule, 2*time.Second, 1000, c.reference); got != constant(c.want, 2*time.Second) {
			t.Errorf("%s gets %+v, want a rate of %g", name, got, c.want)
		}
	}
}

func TestAClosedLoopIsSaidSo(t *testing.T) {
	s := OfScenario(spec.Scenario{Load: &spec.ScenarioLoad{Connections: 2, Requests: 60, Warmup: time.Second}})
	if s.Schedule != (result.Schedule{Closed: true, Requests: 60}) || s.Warmup != (result.Schedule{Closed: true, Duration: time.Second}) {
		t.Errorf("it runs %+v after %+v", s.Schedule, s.Warmup)
	}
}

func TestWhatFollowsARampSendsTheSameRequestsInTheSameWay(t *testing.T) {
	main := OfProfile(spec.Profile{
		Name: "p", Connections: 100, Threads: 2, Timeout: time.Second, Deadline: time.Minute, TLS: "1.3", Warmup: time.Second, Hold: 5 * time.Second, StopEarly: true,
		Ramp: spec.Ramp{To: 900, Duration: time.Minute, Poisson: true, Seed: 7}, Request: spec.Request{Path: "/p"},
	})
	hold := Stage{
		Kind: Hold, Phase: result.Holding, Pause: pauseBeforeHold, Warmup: constant(80, time.Second), Capture: Capture{Samples: true},
		Schedule: result.Schedule{From: 80, To: 80, Duration: 5 * time.Second, Poisson: true, Seed: 7},
		Protocol: "http1", TLS: "1.3", Connections: 100, Threads: 2, Timeout: time.Second, Deadline: time.Minute, Requests: main.Requests,
	}
	light := hold
	light.Kind, light.Phase, light.Schedule, light.Connections = Light, result.Recovering, constant(8, time.Second), 8
	light.Pause, light.Warmup, light.Capture = 0, result.Schedule{}, Capture{}
	if diff := cmp.Diff([]Stage{hold, light}, []Stage{main.Hold(80), main.Light(8, time.Second, 8)}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

package control

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// fakeApplication has a step that captures a token, one that can fail, and a route that uses the token.
type fakeApplication struct {
	stepFailure, exit string
	failed            bool
}

func (*fakeApplication) PrepareApplication(context.Context, agent.ApplicationOrder) (agent.PreparedApplication, error) {
	return agent.PreparedApplication{Application: programs.Application{Steps: []string{"login", "seed"}}}, nil
}

func (*fakeApplication) Version(context.Context) (string, error) { return "1.2", nil }

func (f *fakeApplication) RunStep(_ context.Context, name string) (agent.StepResult, error) {
	if name == "login" {
		return agent.StepResult{Session: programs.Session{Captured: map[string]string{"token": "sesame"}}}, nil
	}
	f.failed = f.stepFailure != ""
	return agent.StepResult{Failure: f.stepFailure}, nil
}

func (*fakeApplication) Route(_ context.Context, order agent.RouteOrder) (agent.Routed, error) {
	route := programs.Route{Request: programs.Request{Path: "/sesame" + order.Request.Path}, Reply: programs.Reply{Status: order.Reply.Status + 1, Contains: order.Name}}
	return agent.Routed{Route: route, Public: spec.Request{Path: "/(hidden)" + order.Request.Path}}, nil
}

func (f *fakeApplication) Poll(context.Context) (status agent.Status, _ error) {
	status.Sample.Time = time.Now()
	if f.failed {
		status.Exit = f.exit
	}
	return status, nil
}

func (f *fakeApplication) setUp(t *testing.T) (s *setUp, phases []result.Phase, err error) {
	t.Helper()
	s = &setUp{agent: f, secrets: new(secrets), announce: func(p result.Phase) { phases = append(phases, p) }}
	err = errors.Join(s.prepare(t.Context(), agent.ApplicationOrder{}), s.run(t.Context(), conduct.Hosts{{Poller: f, Role: spec.TargetRole}}, time.Second, 600*time.Millisecond))
	return s, phases, err
}

func TestAnApplicationSettlesIdlesAndIsSetUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		s, phases, err := new(fakeApplication).setUp(t)
		if diff := cmp.Diff([]result.Phase{result.Settling, result.Idling, result.SettingUp, result.SettingUp}, phases); diff != "" || err != nil {
			t.Errorf("%v; (-want +got):\n%s", err, diff)
		}
		if len(s.idle) != 4 || s.idle[0].Time.Sub(start) != time.Second || s.idle[3].Time.Sub(start) != 1600*time.Millisecond || s.version != "1.2" {
			t.Errorf("version %q idled at %v", s.version, s.idle)
		}
		if got := s.secrets.Hide("token sesame"); got != "token (hidden)" {
			t.Errorf("what was captured is stored as %q", got)
		}
	})
}

func TestAFailedStepIsPutDownToACrashIfThereWasOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for exit, want := range map[string]conduct.Ending{
			"":         {How: store.StartFailed, Cause: `its set-up step "seed" failed: status 500`},
			"a signal": {How: store.Crashed, Cause: "it ended with a signal during the set-up"},
		} {
			_, _, err := (&fakeApplication{stepFailure: "status 500", exit: exit}).setUp(t)
			if got, _ := errors.AsType[conduct.Ending](err); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestAProfileAndAScenarioAreRoutedAlike(t *testing.T) {
	request := spec.Request{Path: "/p"}
	for _, plain := range []stage.Stage{
		stage.OfProfile(spec.Profile{Name: "list", Request: request, Expect: spec.Expect{Status: 200}}),
		stage.OfScenario(spec.Scenario{Name: "list", Request: request, Reply: spec.Reply{Status: 200}, Load: &spec.ScenarioLoad{}}),
	} {
		routed, err := (&setUp{agent: new(fakeApplication), secrets: new(secrets)}).route(t.Context(), plain, nil)
		sent, stored := routed.Requests[0], routed.Masked().Requests[0]
		got := fmt.Sprintln(err, plain.Requests[0].Path, sent.Path, sent.Expect.Status, sent.Reply.Contains, stored.Path, stored.Expect.Status)
		if want := "<nil> /p /sesame/p 201 list /(hidden)/p 201\n"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

package conduct

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func hideSesame(text string) string { return strings.ReplaceAll(text, "sesame", "(hidden)") }

func wantSame[T any](t *testing.T, name string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestARampIsFollowedByItsLightLoadsAndItsHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		profile := ramp(0, 2000, 10*time.Second)
		profile.Hold, profile.Warmup = 3*time.Second, time.Second
		r := newRig(t, profile, steady, 2)
		turn, err := r.play(t.Context(), t)
		check(t, err)

		wantSame(t, "the stages", []stage.Kind{stage.Main, stage.Light, stage.Hold, stage.Light}, kindsOf(turn))
		wantSame(t, "the phases", []result.Phase{result.WarmingUp, result.Ramping, result.Recovering, result.WarmingUp, result.Holding, result.Recovering}, r.phases)
		main, hold := turn.Stages[0], turn.Stages[2]
		wantSame(t, "the requests of both generators", 10000, result.Merge(main.Windows...).Scheduled)
		wantSame(t, "the threads, as many on each as the smaller has cores", 4, main.Threads)
		wantSame(t, "the hold", result.Schedule{From: 1000, To: 1000, Duration: 3 * time.Second}, hold.Offered)
		wantSame(t, "the hold's requests", 3000, result.Merge(hold.Windows...).OK)
		wantSame(t, "the message", "no reply to (hidden)", main.Messages["timeout"])
		if verdict := verdictOn(turn); verdict.SustainedRPS == nil || *verdict.SustainedRPS != 1000 || !verdict.Hold.Held {
			t.Errorf("it is %s for %v", verdict.Status, verdict.Reasons)
		}
		light := turn.Stages[1]
		if slices.ContainsFunc(turn.Samples, func(s store.Sample) bool {
			return s.Time.After(light.Start) && s.Time.Before(light.Start.Add(light.Elapsed))
		}) {
			t.Error("a light load was sampled")
		}
	})
}

func TestStagesRunInTheirOrderWithNothingBetweenThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ramp(100, 100, time.Second), steady, 1)
		first := stage.OfProfile(*r.Record.Profile)
		first.FollowUp, first.HoldFor = false, 2*time.Second
		check(t, r.Run(t.Context(), first, first.Hold(50), first.Hold(20)))
		var sent []int64
		for _, s := range r.Record.Stages {
			sent = append(sent, result.Merge(s.Windows...).Sent)
		}
		wantSame(t, "the requests of each stage", []int64{100, 100, 40}, sent)
	})
}

func TestAHoldThatFailsIsFollowedByALowerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		profile := ramp(0, 2000, 10*time.Second)
		profile.Hold = 3 * time.Second
		turn, err := newRig(t, profile, func(since time.Duration) float64 {
			if since > 11*time.Second {
				return 950
			}
			return 1000
		}, 1).play(t.Context(), t)
		check(t, err)
		if hold := verdictOn(turn).Hold; hold == nil || !hold.Held || hold.RefutedRPS != 1000 || hold.OfferedRPS > 950 {
			t.Errorf("after the stages %v, the hold is %+v", kindsOf(turn), hold)
		}
	})
}

func TestACollapseStopsTheRampAndIsAnEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		profile := ramp(0, 60000, time.Minute)
		profile.StopEarly = true
		r := newRig(t, profile, steady, 1)
		turn, err := r.play(t.Context(), t)
		check(t, err)
		main := turn.Main()
		if turn.Ending != store.Collapsed || len(main.Events) != 1 || main.Events[0].At > 10*time.Second || r.fakes[0].stops != 1 {
			t.Errorf("it ended as %q, after %d stops and the events %v", turn.Ending, r.fakes[0].stops, main.Events)
		}
		if !main.Windows[len(main.Windows)-1].Partial {
			t.Error("the last window was not fetched")
		}
	})
}

func TestATargetThatNeverAnswersAgainEndsTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := newRig(t, ramp(100, 500, 4*time.Second), func(since time.Duration) float64 {
			if since > 2*time.Second {
				return 0
			}
			return 1000
		}, 1).play(t.Context(), t)
		if ending, _ := errors.AsType[Ending](err); ending.How != store.NoRecovery {
			t.Errorf("got %#v", err)
		}
	})
}

func TestWhoIsBlamedForWhatAPollShows(t *testing.T) {
	crash, full := agent.Status{Exit: "exit status 3"}, agent.Status{Disk: &agent.FullDisk{Free: 1 << 30, Written: 1 << 30}}
	for name, c := range map[string]struct {
		origin, target agent.Status
		targetErr      error
		beside         bool
		want           string
	}{
		"a crash":                      {target: crash, want: "crashed: it ended with exit status 3 during the ramp"},
		"a crash after an origin's":    {origin: agent.Status{Status: generator.Status{Fault: "gone"}}, target: crash, want: "rig: the origin's host failed during the ramp: gone"},
		"the target's agent":           {targetErr: errors.New("EOF"), want: "unknown: the target's host failed during the ramp: EOF"},
		"a disk that it filled":        {origin: full, target: full, beside: true, want: "disk_filled: it filled its disk during the ramp"},
		"a disk that another filled":   {target: agent.Status{Disk: &agent.FullDisk{Free: 1 << 30}}, want: "unknown: the target's disk is full during the ramp"},
		"the disk of a distant origin": {origin: full, want: "rig: the origin's host failed during the ramp: its disk is full"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, ramp(100, 200, 10*time.Second), steady, 1)
				r.Servers = Hosts{
					{Poller: after(2*time.Second, c.origin, nil), Role: spec.OriginRole, BesideTarget: c.beside},
					{Poller: after(2*time.Second, c.target, c.targetErr), Role: spec.TargetRole},
				}
				turn, err := r.play(t.Context(), t)
				blamed := "unknown"
				if ending, found := errors.AsType[Ending](err); found {
					blamed = string(ending.How)
				} else if errors.As(err, new(RigFault)) {
					blamed = "rig"
				}
				if got := fmt.Sprint(blamed, ": ", err); !strings.HasPrefix(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
				if windows := len(turn.Main().Windows); windows < 19 || windows > 23 || r.fakes[0].stops != 1 {
					t.Errorf("%d windows were kept, after %d stops", windows, r.fakes[0].stops)
				}
			})
		})
	}
}

func TestAnInterruptedLoadKeepsItsWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2120*time.Millisecond)
		defer cancel()
		turn, err := newRig(t, ramp(100, 100, time.Minute), steady, 2).play(ctx, t)
		if sent := result.Merge(turn.Main().Windows...).Sent; !errors.Is(err, context.DeadlineExceeded) || sent != 200 {
			t.Errorf("got %v, with %d requests", err, sent)
		}
	})
}

// fullWriter refuses windows.
type fullWriter struct{ Writer }

func (fullWriter) AddWindows(_ []store.Stage, windows ...result.Window) error {
	if len(windows) > 0 {
		return errors.New("no space")
	}
	return nil
}

func TestAFailureToStoreStopsTheLoadAndTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ramp(100, 100, time.Minute), steady, 1)
		r.Record.Writer = fullWriter{r.Record.Writer}
		outcome := r.Run(t.Context(), stage.OfProfile(*r.Record.Profile))
		if err := r.Record.Finish(Ending{How: store.RigFailed}, outcome); err == nil || err.Error() != "no space" || r.fakes[0].stops != 1 {
			t.Errorf("got %v, after %d stops", err, r.fakes[0].stops)
		}
	})
}

func TestWhatARouteRenderedIsSentButNotStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ramp(100, 100, time.Second), steady, 1)
		s := stage.OfProfile(*r.Record.Profile)
		s.Requests[0].Path, s.Requests[0].Reply.Contains, s.Requests[0].Masked = "/sesame", "sesame", &spec.Request{Path: "/(hidden)"}
		check(t, r.Run(t.Context(), s))
		turns, err := store.Open(r.dir)
		check(t, err)
		if stored := fmt.Sprint(turns[0].Stages[0].Plan, turns[0].Stages[1].Plan); strings.Contains(stored, "sesame") {
			t.Errorf("stored %s", stored)
		}
		for _, order := range r.fakes[0].orders {
			wantSame(t, "the request that was sent", s.Requests, order.Stage.Requests)
		}
	})
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// loadTurn is the loads of one bench load command.
type loadTurn struct {
	store.Turn
	// total is the first load's windows added up.
	total   result.Window
	cfg     load.Config
	display *progress.Display
	files   *loadFiles
}

func newLoadTurn(cfg load.Config, hold time.Duration) store.Turn {
	target, _ := url.Parse(cfg.URL) // validated
	return store.Turn{
		Target: target.Host, Kind: spec.Service, Round: 1, Started: time.Now().UTC(), Profile: profileOf(cfg, target.Path, hold),
		Rig: result.Rig{Shared: isThisMachine(target.Hostname())}, BenchVersion: bench.Version,
	}
}

func isThisMachine(name string) bool {
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

func profileOf(cfg load.Config, path string, hold time.Duration) spec.Profile {
	s := cfg.Schedule
	return spec.Profile{
		Name: "load", Connections: cfg.Connections, Threads: cfg.Threads, Timeout: cfg.Timeout, Deadline: cfg.Deadline, Warmup: cfg.Warmup.Duration, Hold: hold,
		Ramp:      spec.Ramp{From: s.From, To: s.To, Duration: s.Duration, Poisson: s.Poisson, Seed: s.Seed},
		Objective: spec.Objective{P99: 100 * time.Millisecond, Errors: 0.001}, Expect: cfg.Expect,
		Request: spec.Request{Method: cmp.Or(cfg.Method, "GET"), Path: cmp.Or(path, "/"), BodySize: cfg.BodySize + int64(len(cfg.Body)), Chunked: cfg.Chunked},
	}
}

func (t *loadTurn) first(ctx context.Context) (err error) {
	t.Ramp, err = t.play(ctx, t.cfg, result.Ramping, t.files.addRamp)
	t.total = result.Merge(t.Ramp.Windows...)
	return err
}

// followUp runs the light loads and the holds that a verdict needs.
func (t *loadTurn) followUp(ctx context.Context) error {
	for {
		next, due := judge.NextLoad(t.Turn)
		if !due {
			return nil
		}
		cfg := t.cfg
		cfg.Connections, cfg.Schedule = next.Connections, load.Schedule{From: next.Rate, To: next.Rate, Duration: next.Duration}
		play := t.hold
		if next.Light {
			play = t.lightLoad
		}
		if err := play(ctx, cfg); err != nil {
			return err
		}
	}
}

func (t *loadTurn) lightLoad(ctx context.Context, cfg load.Config) error {
	cfg.Warmup = load.Schedule{}
	l, err := t.play(ctx, cfg, result.Recovering, func(result.Window) {})
	t.AddLightLoad(l)
	return err
}

func (t *loadTurn) hold(ctx context.Context, cfg load.Config) (err error) {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(control.PauseBeforeHold):
	}
	cfg.Schedule.Poisson, cfg.Schedule.Seed = t.cfg.Schedule.Poisson, t.cfg.Schedule.Seed
	hold := t.NextHold()
	*hold, err = t.play(ctx, cfg, result.Holding, func(w result.Window) { t.files.addHold(&t.Turn, w) })
	return err
}

// play runs one load, and returns it condensed, so that memory does not grow with its length.
func (t *loadTurn) play(ctx context.Context, cfg load.Config, phase result.Phase, save func(result.Window)) (result.Load, error) {
	var kept store.Condenser
	var recent []result.Window
	cfg.OnWindow = func(w result.Window) {
		save(w)
		if kept.Add(w); !t.display.OnTerminal() {
			return
		}
		if recent = append(recent, w); len(recent) == progress.Recent {
			p := progress.Of(recent, cfg.Schedule.Duration)
			p.Phase, recent = phase, slices.Delete(recent, 0, len(recent)/2)
			t.display.Show(p)
		}
	}
	l, err := load.Run(ctx, cfg)
	t.display.Show(result.Progress{Phase: result.Done})
	kept.Fill(&l)
	return l, err
}

// finish notes how the loads ended, stores them if asked to, and returns the verdict.
func (t *loadTurn) finish(cause error) (analysis.Result, error) {
	t.Ending = store.Completed
	if errors.Is(cause, context.Canceled) {
		t.Ending, t.Cause = store.Interrupted, "the load was stopped"
	} else if cause != nil {
		t.Ending, t.Cause = store.RigFailed, cause.Error()
	}
	// No one chose a reference rate, so latency is taken halfway up the range that was held.
	ramp := t.Ramp.Offered
	t.Profile.Reference = spec.Reference{Rate: ramp.From, Band: 0.2}
	if capacity, _ := judge.Sustained(t.Ramp); ramp.From < ramp.To {
		t.Profile.Reference.Rate = math.Round((ramp.From + max(capacity.RPS, ramp.From)) / 2)
	}
	var err error
	if t.files != nil {
		var stored analysis.Report
		if stored, err = t.files.finish(t.Turn); err == nil {
			return stored.Results[0], nil
		}
	}
	var b judge.Builder
	b.Add(t.Turn)
	return b.Report().Results[0], err
}

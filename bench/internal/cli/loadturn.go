package cli

import (
	"context"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/turn"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// loadTurn is the loads of one bench load command.
type loadTurn struct {
	result.Turn
	// total is the first load's windows added up.
	total   result.Window
	cfg     load.Config
	display *progress.Display
	files   *loadFiles
}

func (t *loadTurn) first(ctx context.Context) (err error) {
	t.Ramp, err = t.play(ctx, t.cfg, result.Ramping, t.files.addRamp)
	t.total = result.Merge(t.Ramp.Windows...)
	return err
}

// followUp runs the light loads and the holds that a verdict needs.
func (t *loadTurn) followUp(ctx context.Context) error {
	for {
		next, due := analysis.NextLoad(t.Turn)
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
	light := result.LightLoad{Holds: len(t.Holds()), Load: l, Total: result.Merge(l.Windows...)}
	light.Windows = nil
	t.Recovery = append(t.Recovery, light)
	return err
}

func (t *loadTurn) hold(ctx context.Context, cfg load.Config) (err error) {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(turn.PauseBeforeHold):
	}
	cfg.Schedule.Poisson, cfg.Schedule.Seed = t.cfg.Schedule.Poisson, t.cfg.Schedule.Seed
	hold := t.NextHold()
	*hold, err = t.play(ctx, cfg, result.Holding, func(w result.Window) { t.files.addHoldOf(&t.Turn, w) })
	return err
}

// play runs one load, and returns it condensed, so that memory does not grow with its length.
func (t *loadTurn) play(ctx context.Context, cfg load.Config, phase result.Phase, store func(result.Window)) (result.Load, error) {
	var kept result.Condenser
	var recent []result.Window
	cfg.OnWindow = func(w result.Window) {
		store(w)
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

func (t *loadTurn) verdict() analysis.Result {
	var b analysis.Builder
	t.Ending = result.Completed
	b.Add(t.Turn)
	return b.Report().Results[0]
}

func (t *loadTurn) finish(cause error) error {
	if t.files != nil {
		t.files.turn.LowerHolds, t.files.turn.Recovery = t.LowerHolds, t.Recovery
	}
	return t.files.finish(t.Ramp, t.Hold, cause)
}

func (f *loadFiles) addHoldOf(turn *result.Turn, w result.Window) {
	if f != nil && f.err == nil {
		f.err = f.writer.AddLatestHold(turn, w)
	}
}

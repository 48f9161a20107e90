package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/turn"
	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load URL --rate N|FROM:TO|max",
		Short: "Send load to a URL with the engine alone",
		Example: `  bench load -t2 -c100 -d30s -R2000 http://localhost:8080/
  bench load http://localhost:8080/ --rate 100:50k --duration 60s --connections 1000 --out results/ramp`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := f.config(args[0], cmd.Flags().Changed("duration"))
			if err != nil {
				return err
			}
			// Each worker keeps a processor, and windows must still be collected.
			runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(cfg.Threads, cfg.Connections)+1))
			return f.run(cmd.Context(), cfg, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f.register(cmd)
	return cmd
}

func (f *loadFlags) run(ctx context.Context, cfg load.Config, stdout, stderr io.Writer) error {
	display := progress.NewDisplay(stderr)
	files, err := openLoadFiles(f.out, cfg, f.hold)
	if err != nil {
		return err
	}
	ramp, err := follow(ctx, cfg, display, result.Ramping, files.addRamp)
	if ramp.Start.IsZero() && ctx.Err() == nil {
		return errors.Join(err, files.finish(ramp.Load, result.Load{}, err))
	}
	s := summarize(cfg, ramp)
	var hold followed
	if err == nil && f.hold > 0 && s.SustainedRPS != nil && *s.SustainedRPS > 0 {
		hold, err = holdAt(ctx, cfg, *s.SustainedRPS, f.hold, display, files)
		s.Hold = analysis.Confirm(hold.Load)
	}
	err = errors.Join(err, files.finish(ramp.Load, hold.Load, err), f.print(stdout, s))
	if err == nil && s.OK == 0 {
		err = errors.New("no request succeeded")
	}
	if err != nil {
		return failed(err)
	}
	return nil
}

func holdAt(ctx context.Context, cfg load.Config, rate float64, length time.Duration, display *progress.Display, files *loadFiles) (followed, error) {
	select {
	case <-ctx.Done():
	case <-time.After(turn.PauseBeforeHold):
	}
	cfg.Schedule.From, cfg.Schedule.To, cfg.Schedule.Duration = rate, rate, length
	return follow(ctx, cfg, display, result.Holding, files.addHold)
}

func (f *loadFlags) print(out io.Writer, s summary) error {
	if f.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	}
	err := s.writeText(out, f.spectrum)
	if f.out != "" {
		fmt.Fprintf(out, "Report: %s\n", result.HTMLPath(f.out))
	}
	return err
}

// followed is a load with its windows added up. Of each window it keeps only
// what finding the knee needs, so that memory stays flat.
type followed struct {
	result.Load
	total result.Window
}

func follow(ctx context.Context, cfg load.Config, display *progress.Display, phase result.Phase, store func(result.Window)) (followed, error) {
	var f followed
	var latency, service, lag result.Recorder
	var slim, recent []result.Window
	cfg.OnWindow = func(w result.Window) {
		store(w)
		f.total.Add(w.Counts)
		latency.Add(w.Latency)
		service.Add(w.Service)
		lag.Add(w.Lag)
		kept := result.Window{Index: w.Index, Partial: w.Partial, Counts: result.Counts{Scheduled: w.Scheduled, OK: w.OK}}
		if w.Index < analysis.BaselineWindows {
			kept.Service = w.Service
		}
		slim = append(slim, kept)
		if !display.OnTerminal() {
			return
		}
		if recent = append(recent, w); len(recent) == progress.Recent {
			p := progress.Of(recent, cfg.Schedule.Duration)
			p.Phase, recent = phase, slices.Delete(recent, 0, len(recent)/2)
			display.Show(p)
		}
	}
	var err error
	f.Load, err = load.Run(ctx, cfg)
	display.Show(result.Progress{Phase: result.Done})
	f.Windows, f.total.Latency, f.total.Service, f.total.Lag = slim, latency.Take(), service.Take(), lag.Take()
	return f, err
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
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

func (f *loadFlags) run(ctx context.Context, cfg engine.Config, stdout, stderr io.Writer) (err error) {
	turn, main := loadTurn(cfg, f.hold)
	// A plain constant load or closed loop sends nothing but its schedule, as in wrk.
	main.FollowUp = cfg.Schedule.From < cfg.Schedule.To || f.out != ""
	record := &conduct.Record{Turn: turn, Writer: conduct.Discard, Scrub: func(text string) string { return text }}
	if f.out != "" {
		run, storeErr := storeLoad(f.out, record)
		if storeErr != nil {
			return storeErr
		}
		defer func() { err = errors.Join(err, run.Close()) }()
	}
	display := progress.NewDisplay(stderr)
	conductor := conduct.Conductor{Generators: []conduct.Generator{conduct.InProcess(cfg)}, Record: record, Progress: &conduct.Progress{Show: func(p result.Progress) {
		if display.OnTerminal() {
			display.Show(p)
		}
	}}}
	err = finishLoad(record, conductor.Run(ctx, main))
	display.Show(result.Progress{Phase: result.Done})
	if f.out != "" {
		_, renderErr := bench.Report(f.out)
		err = errors.Join(err, renderErr)
	}
	if record.Main().Start.IsZero() && ctx.Err() == nil {
		return err
	}
	var verdict judge.Builder
	verdict.Add(record.Turn)
	s := summarize(cfg, record.Main().Load)
	s.addVerdict(verdict.Report().Results[0], main.FollowUp)
	err = errors.Join(err, f.print(stdout, s))
	if err == nil && s.OK == 0 {
		err = errors.New("no request succeeded")
	}
	if err != nil {
		return failed(err)
	}
	return nil
}

func (f *loadFlags) print(out io.Writer, s summary) error {
	if f.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	}
	err := s.writeText(out, f.spectrum)
	if f.out != "" {
		fmt.Fprintf(out, "Report: %s\n", store.HTMLPath(f.out))
	}
	return err
}

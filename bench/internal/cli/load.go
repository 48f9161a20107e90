package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/load"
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

func (f *loadFlags) run(ctx context.Context, cfg load.Config, stdout, stderr io.Writer) (err error) {
	t := loadTurn{Turn: newLoadTurn(cfg, f.hold), cfg: cfg, display: progress.NewDisplay(stderr)}
	if t.files, err = openLoadFiles(f.out, &t.Turn); err != nil {
		return err
	}
	err = t.first(ctx)
	if t.Ramp.Start.IsZero() && ctx.Err() == nil {
		_, storeErr := t.finish(err)
		return errors.Join(err, storeErr)
	}
	// A plain constant load or closed loop sends nothing but its schedule, as in wrk.
	judged := cfg.Schedule.From < cfg.Schedule.To || f.out != ""
	if err == nil && judged {
		err = t.followUp(ctx)
	}
	verdict, storeErr := t.finish(err)
	s := summarize(cfg, t.Ramp, t.total)
	s.addVerdict(verdict, judged)
	err = errors.Join(err, storeErr, f.print(stdout, s))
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

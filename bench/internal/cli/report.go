package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report DIR",
		Short: "Analyse a run's raw results, and render its report again",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			rendered, err := bench.Report(args[0])
			if err != nil {
				return err
			}
			if err := printReport(cmd.OutOrStdout(), rendered.Report, args[0]); err != nil {
				return failed(err)
			}
			return verdict(rendered.Report)
		},
	}
}

func printReport(out io.Writer, r analysis.Report, dir string) error {
	fmt.Fprintln(out)
	if err := page.Table(out, r); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\nReport: %s\n", store.HTMLPath(dir))
	return err
}

// verdict turns a report into the command's exit status.
func verdict(r analysis.Report) error {
	has := func(statuses ...analysis.Status) bool {
		return slices.ContainsFunc(r.Results, func(r analysis.Result) bool { return slices.Contains(statuses, r.Status) })
	}
	switch {
	case has(analysis.Failed, analysis.Invalid):
		return failed(nil)
	case !has(analysis.OK, analysis.Degraded):
		return failed(errors.New("nothing was measured"))
	}
	return nil
}

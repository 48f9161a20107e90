package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/history"
)

func publishCommand() *cobra.Command {
	var location string
	var entry history.Entry
	cmd := &cobra.Command{
		Use:   "publish DIR --history STORE",
		Short: "Add a run to a history, and bring its site up to date",
		Long: "Add a run to a history, and bring its site up to date. A run enters once, however often it is published.\n" +
			"A bucket's endpoint, region and credentials come from the usual AWS variables.",
		Example: "  bench publish results/latest --history site",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if entry.Report, err = bench.ReadReport(args[0]); err != nil {
				return err
			}
			store, err := history.Open(cmd.Context(), location)
			if err != nil {
				return failed(err)
			}
			switch receipt, err := store.Publish(cmd.Context(), entry); {
			case err != nil:
				return failed(err)
			case receipt.Declined != "":
				fmt.Fprintf(cmd.ErrOrStderr(), "Not published: %s. To publish it, add --shared.\n", receipt.Declined)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Published to %s as %s\n", location, receipt.ReportPath)
				if receipt.Warning != "" {
					fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s.\n", receipt.Warning)
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&location, "history", "", "the history's `STORE`: a folder, or s3://BUCKET/PREFIX")
	flags.BoolVar(&entry.Shared, "shared", false, "take a run whose generator shared the target's machine, as a series of its own")
	flags.StringVar(&entry.Link, "link", "", "the `URL` of the job that made the run")
	require(cmd, "history")
	return cmd
}

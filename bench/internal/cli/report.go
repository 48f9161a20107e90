package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/history"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func reportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report DIR... [--out DIR]",
		Short: "Render a run's report again, or one report of several runs",
		Long: "Analyse a run's raw results, and render its report again.\n" +
			"Several runs are copied into one folder, and get one report there. The runs themselves are left as they are.",
		Example: "  bench report results/latest\n  bench report results/before results/after --out results/both",
		Args:    takes(1, math.MaxInt, "the folder of a run, or several"),
		RunE: func(cmd *cobra.Command, runs []string) (err error) {
			switch {
			case out != "":
			case len(runs) == 1:
				out, runs = runs[0], nil
			default:
				if out, err = folderBeside(runs); err != nil {
					return err
				}
			}
			rendered, err := bench.Report(out, runs...)
			if err != nil {
				return err
			}
			err = printReport(cmd.OutOrStdout(), rendered.Report, out)
			return cmp.Or(failed(err), verdict(rendered.Report))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "folder for the report of several runs (default: A+B, beside the first)")
	return cmd
}

// folderBeside names a folder after some runs, next to the first.
func folderBeside(runs []string) (string, error) {
	first, err := filepath.Abs(runs[0])
	names := append([]string{filepath.Base(first)}, seq.Map(seq.First(runs[1:], 2), filepath.Base)...)
	if len(runs) > len(names) {
		names = append(names, fmt.Sprint(len(runs)-len(names), "-more"))
	}
	return filepath.Join(filepath.Dir(first), strings.Join(names, "+")), err
}

func printReport(out io.Writer, r analysis.Report, dir string) error {
	fmt.Fprintln(out)
	if err := page.Table(out, r); err != nil {
		return err
	}
	paths := "\nReport: " + store.HTMLPath(dir) + "\n"
	if page.HasMarkdown(r) {
		paths += "Markdown: " + store.MarkdownPath(dir) + "\n"
	}
	_, err := io.WriteString(out, paths)
	return err
}

// verdict turns a report into the command's exit status. A pair fails for a side that was skipped too: a check that measured nothing must not pass.
func verdict(r analysis.Report) error {
	has := func(statuses ...analysis.Status) bool {
		return slices.ContainsFunc(r.Results, func(r analysis.Result) bool { return slices.Contains(statuses, r.Status) })
	}
	asked := page.AskedPairs(r)
	switch {
	case len(r.Results)+len(asked) == 0 && len(r.Bisections) > 0:
		if r.Bisections[0].Outcome != analysis.Found {
			return errReported
		}
	case has(analysis.Failed, analysis.Invalid), slices.ContainsFunc(asked, func(p analysis.Pair) bool { return !p.Measured() }):
		return errReported
	case slices.ContainsFunc(asked, func(p analysis.Pair) bool { return p.Change == nil }):
		return failed(errors.New("no paired round counted, so nothing was compared; the reasons above say why"))
	case !has(analysis.OK, analysis.Degraded) && len(asked) == 0:
		return failed(errors.New("nothing was measured: the reasons above say why each target was left out"))
	}
	return nil
}

func publishCommand() *cobra.Command {
	var location string
	var entry history.Entry
	cmd := &cobra.Command{
		Use:   "publish DIR --history STORE",
		Short: "Add a run to a history, and bring its site up to date",
		Long: "Add a run to a history, and bring its site up to date. A run enters once, however often it is published.\n" +
			"A bucket's endpoint, region and credentials come from the usual AWS variables.",
		Example: "  bench publish results/latest --history site",
		Args:    takes(1, 1, "the folder of one run"),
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
	flags.BoolVar(&entry.Shared, "shared", false, "accept a run in which the generator and the target shared a machine; such runs get trends of their own")
	flags.StringVar(&entry.Link, "link", "", "the `URL` of the job that made the run")
	require(cmd, "history")
	return cmd
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/comparison"
)

var comparisonFormats = map[string]func(io.Writer, compare.Comparison) error{
	"table":     comparison.WriteTable,
	"markdown":  comparison.WriteMarkdown,
	"json":      comparison.WriteJSON,
	"benchmark": comparison.WriteBenchmark,
}

func compareCommand() *cobra.Command {
	var targets []string
	var metrics []analysis.Metric
	format, minEffect := "table", compare.DefaultMinEffect
	formats := slices.Sorted(maps.Keys(comparisonFormats))
	cmd := &cobra.Command{
		Use:   "compare OLD [NEW]",
		Short: "Say what changed between two runs, or how targets differ from the first",
		Long: `Say what changed between two runs, or how targets differ from the first. A run is a results folder or a report.json.
Each side needs at least 4 rounds to tell a change from chance. A figure is called unchanged only if it is shown to have
moved by less than the minimum effect. Where it is inconclusive, the table says how many rounds would settle it.

The exit status is 1 if a result regressed, failed or is invalid, and 2 if the runs cannot be compared.`,
		Example: "  bench compare results/before results/after\n  bench compare results/latest --target stable,candidate",
		Args:    takes(1, 2, "one or two runs"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			write, known := comparisonFormats[format]
			if !known {
				return fmt.Errorf("--format is one of %s, not %q", strings.Join(formats, ", "), format)
			}
			comparison, err := compareRuns(paths, targets, minEffect, metrics)
			if err != nil {
				return err
			}
			if err := write(cmd.OutOrStdout(), comparison); err != nil {
				return failed(err)
			}
			if !comparison.Passed() {
				return errReported
			}
			if len(comparison.Changes) == 0 {
				return errors.New("the two sides have no figure in common: compare runs of the same targets, or name one of each with --target OLD,NEW")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", format, "one of "+strings.Join(formats, ", "))
	flags.StringSliceVar(&targets, "target", nil, "compare the `TARGETS` with the first: those of NEW with that of OLD, or all of one run")
	flags.Func("metric", metricsUsage("to compare"), appendNames(&metrics))
	flags.Func("min-effect", "the `SHARE` by which a figure must move to count as changed (default 5%)", func(text string) (err error) {
		minEffect, err = parseShare(text)
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func compareRuns(paths, targets []string, minEffect float64, metrics []analysis.Metric) (compare.Comparison, error) {
	var runs []analysis.Report
	for _, path := range paths {
		run, err := bench.ReadReport(path)
		if err != nil {
			return compare.Comparison{}, err
		}
		runs = append(runs, run)
	}
	before, after := runs[0], runs[len(runs)-1]
	eachAgainstItself := len(paths) > 1 && len(trimmed(targets)) == 1
	targets = compare.WithVariants(trimmed(targets), after.Results)
	switch {
	case len(paths) == 1 && len(targets) < 2:
		return compare.Comparison{}, errors.New("name a second run, or two targets of this one with --target A,B")
	case len(targets) == 0:
		return compare.Runs(before, after, minEffect, metrics...)
	}
	var all compare.Comparison
	for i, target := range targets {
		against := targets[0]
		switch {
		case eachAgainstItself:
			against = target
		case i == 0:
			continue
		case len(paths) == 1 && target == against:
			return all, fmt.Errorf("%s cannot be compared with itself: name a second run, or another target", target)
		}
		one, err := compare.Targets(before, after, against, target, minEffect, metrics...)
		if err != nil {
			return all, err
		}
		all.Add(one)
	}
	return all, nil
}

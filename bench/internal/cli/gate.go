package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

func gateCommand() *cobra.Command {
	var rules gateFlags
	cmd := &cobra.Command{
		Use:   "gate DIR [SPEC...]",
		Short: "Pass or fail a run by your rules",
		Long: "Pass or fail a run. The gate checks your thresholds, and looks for regressions in the run's pairs or against a baseline or a history.\n" +
			"A failed or invalid result always fails it. So does a threshold that no figure is shown to meet.\n" +
			"It exits with 1 if the gate fails, and with 2 if it cannot judge.",
		Example: "  bench gate results/latest --require nginx --min nginx:sustained_rps=20k --max error_rate=0.1% --history site\n" +
			"  bench gate results/latest bench.hcl --benchmark nightly",
		Args: rules.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			gate, err := rules.resolve(cmd, args[1:])
			if err != nil {
				return err
			}
			var s report.Summary
			if s.Report, err = bench.ReadReport(args[0]); err != nil {
				return err
			}
			if s.Ruling, err = gate.Judge(cmd.Context(), s.Report); err != nil {
				return err
			}
			// A run that was refused leaves an earlier one in its folder.
			fmt.Fprintf(cmd.OutOrStdout(), "The run of %s\n\n", s.Report.Started.UTC().Format("2 January 2006, 15:04:05 MST"))
			printRuling(cmd.OutOrStdout(), s)
			if !s.Ruling.Passed() {
				return errReported
			}
			return nil
		},
	}
	rules.add(cmd)
	return cmd
}

func printRuling(out io.Writer, s report.Summary) {
	for _, section := range s.Sections(nil) {
		fmt.Fprintf(out, "%s:\n  %s\n\n", section.Title, strings.ReplaceAll(section.Text, "\n", "\n  "))
	}
	fmt.Fprintln(out, strings.TrimSpace(s.Banner()+"\n"+s.Title()+"."))
}

// gateFlags are the rules of a command that judges a run.
type gateFlags struct {
	own       bench.Gate
	benchmark string
}

func (f *gateFlags) checkArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 1 && f.benchmark == "" {
		return errors.New("give one run to judge. A SPEC may follow it only with --benchmark")
	}
	return takes(1, math.MaxInt, "the folder of a run")(cmd, args)
}

// resolve returns the flags' own rules even with an error.
func (f *gateFlags) resolve(cmd *cobra.Command, paths []string) (bench.Gate, error) {
	g := f.own
	if !cmd.Flags().Changed("benchmark") {
		return g, nil
	}
	s, err := loadSpec(cmd, paths)
	if err == nil {
		g.Benchmark, err = s.Benchmark(f.benchmark)
	}
	if cmd.Flags().Changed("require-evidence") {
		g.Benchmark.Gate.RequireEvidence = false // so that false takes its place too
	}
	return g, err
}

func (f *gateFlags) add(cmd *cobra.Command) {
	flags, g := cmd.Flags(), &f.own
	flags.Func("benchmark", "use the gate of the benchmark `NAME`; the other flags add rules to it", func(name string) error {
		if f.benchmark != "" || strings.Contains(name, ",") {
			return errors.New("a run is judged by one benchmark: give each its own command")
		}
		f.benchmark = name
		return nil
	})
	flags.Func("require", "`TARGETS` that must be present, with figures", appendNames(&g.Require))
	flags.Func("min", "the lowest value that passes, as `[TARGET:]METRIC=V`; repeatable", appendThreshold(&g.Thresholds, true))
	flags.Func("max", "the highest value that passes, as `[TARGET:]METRIC=V`; repeatable", appendThreshold(&g.Thresholds, false))
	flags.StringVar(&g.Baseline, "baseline", "", "an earlier run's `DIR` or report.json to judge regressions against")
	flags.StringVar(&g.History, "history", "", "a history's `STORE` to judge regressions against: a folder, or s3://BUCKET/PREFIX")
	flags.Func("max-regression", "the largest `LOSS` that passes, such as 10% or 0.1 (default 5%, or for a pair's throughput its minimum effect)", func(text string) (err error) {
		g.MaxRegression, err = parseShare(text)
		if err == nil && g.MaxRegression == 0 {
			return errors.New("it must be a share above 0, such as 10% or 0.1")
		}
		return err
	})
	flags.Func("metric", metricsUsage("to judge regressions on"), appendNames(&g.Metrics))
	flags.Func("control", "`TARGETS` that you did not change; their figures correct the others' for the machine's speed", appendNames(&g.Controls))
	flags.BoolVar(&g.RequireEvidence, "require-evidence", false, "fail where there is too little evidence to judge by")
}

func metricsUsage(purpose string) string {
	others := seq.Filter(figure.All(), func(f *figure.Figure) bool { return !f.Default })
	return fmt.Sprintf("`METRICS` %s (default %s; there are also %s)", purpose, figure.Names(figure.Select()), figure.Names(others))
}

// appendNames takes an empty list as none, which is what a script's unset variable gives.
func appendNames[T ~string](names *[]T) func(string) error {
	return func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			if name := T(strings.TrimSpace(name)); name != "" && !slices.Contains(*names, name) {
				*names = append(*names, name)
			}
		}
		return nil
	}
}

// appendThreshold reads from the right, since a target's name may hold a colon or an equals sign.
func appendThreshold(thresholds *[]analysis.Threshold, lowest bool) func(string) error {
	return func(text string) error {
		equals := strings.LastIndex(text, "=")
		if equals < 0 {
			return errors.New("it must be METRIC=V or TARGET:METRIC=V")
		}
		colon := strings.LastIndex(text[:equals], ":")
		t := analysis.Threshold{Target: text[:max(colon, 0)], Metric: analysis.Metric(strings.TrimSpace(text[colon+1 : equals]))}
		value, err := parseBound(t.Metric, strings.TrimSpace(text[equals+1:]))
		if err != nil {
			return err
		}
		if lowest {
			t.Min = &value
		} else {
			t.Max = &value
		}
		*thresholds = append(*thresholds, t)
		return nil
	}
}

func parseBound(metric analysis.Metric, text string) (float64, error) {
	if figure.Named(metric).Unit == figure.Share {
		return parseShare(text)
	}
	value, err := parseNumber(text)
	if err != nil {
		return 0, fmt.Errorf("%w; the unit is in the metric's name", err)
	}
	return value, nil
}

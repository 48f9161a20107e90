package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/report"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// besideBenchmark lists the flags of bench run that go with a benchmark.
var besideBenchmark = []string{"benchmark", "out", "var", "fleet", "rounds", "cpu-profile", "no-gate", "prune", "agent"}

// runBenchmarks goes on after one that fails its gate, so that each gets its verdict.
func (f runFlags) runBenchmarks(cmd *cobra.Command, paths []string) error {
	runs, err := f.resolveBenchmarks(cmd, paths)
	if err != nil {
		return err
	}
	var verdicts []string
	var status error
	var measured []string
	for _, o := range runs {
		passed, err := f.runBenchmark(cmd, o)
		if cmd.Context().Err() != nil || err != nil && len(runs) == 1 {
			return cmp.Or(err, failed(cmd.Context().Err()))
		}
		word := cmp.Or(textfmt.When(f.noGate, "was measured"), "passed")
		if exit, ran := errors.AsType[exitError](err); ran {
			err = exit.cause
		}
		if err != nil {
			word, status = "was not judged: "+err.Error(), errReported
		} else {
			measured = append(measured, o.Dir)
			if !passed {
				word, status = "failed", errReported
			}
		}
		verdicts = append(verdicts, fmt.Sprintf("Benchmark %q %s.", o.Benchmark.Name, word))
	}
	if len(runs) == 1 {
		return status
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", strings.Join(verdicts, "\n"))
	if measured == nil {
		return status
	}
	if _, err := bench.Report(f.options.Dir, measured...); err != nil {
		return failed(err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Report of all: %s\n", store.HTMLPath(f.options.Dir))
	return status
}

func (f runFlags) runBenchmark(cmd *cobra.Command, o bench.Options) (passed bool, err error) {
	plan, err := o.Plan()
	if err != nil {
		return false, err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Benchmark %q: %s.\n", o.Benchmark.Name, plan)
	var s report.Summary
	if s.Report, err = measure(cmd, o); err != nil {
		return false, err
	}
	if f.noGate {
		return verdict(s.Report) == nil, nil
	}
	if s.Ruling, err = (bench.Gate{Benchmark: o.Benchmark}).Judge(cmd.Context(), s.Report); err != nil {
		return false, failed(err)
	}
	fmt.Fprintln(cmd.OutOrStdout())
	printRuling(cmd.OutOrStdout(), s)
	return s.Ruling.Passed(), nil
}

// resolveBenchmarks checks them all before the first one starts.
func (f runFlags) resolveBenchmarks(cmd *cobra.Command, paths []string) (runs []bench.Options, err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(besideBenchmark, flag.Name) {
			err = fmt.Errorf("--%s does not go with --benchmark: set that in the benchmark, or in one that extends it", flag.Name)
		}
	})
	names := trimmed(f.benchmarks)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0 || f.options.Dir == "":
		return nil, errors.New("--benchmark and --out must not be empty")
	case f.options.Rounds == 0:
		return nil, errors.New("rounds must be at least 1")
	}
	s, err := loadSpec(cmd, paths)
	if err != nil {
		return nil, err
	}
	benchmarks, err := lookUp(seq.Distinct(names, func(name string) string { return name }), s.Benchmark)
	if err != nil {
		return nil, err
	}
	var targets []spec.Target
	for _, b := range benchmarks {
		o := bench.Options{Dir: f.options.Dir, Prune: f.options.Prune, Agent: f.options.Agent}
		if len(benchmarks) > 1 {
			o.Dir = store.Subfolder(o.Dir, b.Name)
		}
		if o.Benchmark, err = f.adjust(cmd, s, b); err != nil {
			return nil, err
		}
		var gate bench.Gate
		if !f.noGate {
			gate.Benchmark = b
		}
		if err := cmp.Or(o.Validate(), gate.Validate()); err != nil {
			return nil, err
		}
		warn(cmd, b.Profiles, b.Targets...)
		if !f.noGate {
			warnOfGate(cmd, b)
		}
		runs, targets = append(runs, o), slices.AppendSeq(append(targets, b.Targets...), maps.Values(b.Baselines))
	}
	return runs, cmp.Or(checkVars(s, targets...), store.CheckFolder(f.options.Dir))
}

func warnOfGate(cmd *cobra.Command, b spec.Benchmark) {
	for _, why := range (bench.Gate{Benchmark: b}).Warnings(bench.Options{Benchmark: b}) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: benchmark %q: %s.\n", b.Name, why)
	}
}

// adjust lets the flags that were given take the place of a benchmark's settings.
func (f runFlags) adjust(cmd *cobra.Command, s *spec.Spec, b spec.Benchmark) (_ spec.Benchmark, err error) {
	given := cmd.Flags().Changed
	if given("rounds") {
		b.Rounds = f.options.Rounds
	}
	if given("cpu-profile") {
		b.CPUProfile = f.options.CPUProfile
	}
	if given("fleet") {
		named := b.Fleet.Name
		b.Fleet, err = s.Fleet(f.fleet)
		if err == nil && named != "" && named != b.Fleet.Name {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: benchmark %q names the fleet %q, and --fleet runs it on %q instead.\n", b.Name, named, b.Fleet.Name)
		}
	}
	return b, err
}

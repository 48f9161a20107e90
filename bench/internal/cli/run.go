package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/gitrepo"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type runFlags struct {
	targets, profiles, limits, benchmarks []string
	fleet                                 string
	baselines                             map[string]string
	noGate                                bool
	suite                                 suiteFlags
	options                               bench.Options
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SPEC...] (--benchmark a,b | --target a,b (--profile p,q | --suite s)) --out DIR",
		Short: "Measure each target and write the report, without Terraform",
		Long: "Measure each target and write the report, without Terraform.\nA SPEC is a file or a folder; the built-in specs are always loaded.\n" +
			"A benchmark is also judged by its gate, and the command exits with 1 if that fails.",
		Example: "  bench run bench.hcl --benchmark nightly --out results/tonight\n" +
			"  bench run --target haproxy,nginx --profile quick --limits half_cpu --out results/first\n" +
			"  bench run --suite daemons --scenario 'list-*' --limits one_cpu,two_cpus --out results/daemons",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cmd.Flags().Changed("benchmark") {
				return f.runBenchmarks(cmd, paths)
			}
			options, err := f.resolve(cmd, paths)
			if err != nil {
				return err
			}
			warn(cmd, options.Profiles, options.Targets...)
			report, err := measure(cmd, options)
			return cmp.Or(err, verdict(report))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.targets, "target", nil, "targets to measure (with --suite, the suite's own by default)")
	flags.StringSliceVar(&f.benchmarks, "benchmark", nil, "benchmarks to run and judge; each of several gets a folder in --out")
	flags.BoolVar(&f.noGate, "no-gate", false, "measure a benchmark without judging it; bench gate can do that later")
	flags.StringSliceVar(&f.profiles, "profile", nil, "load profiles to measure under, each in turn")
	flags.StringSliceVar(&f.limits, "limits", []string{spec.DefaultLimits}, "limits to measure under, each in turn")
	flags.IntVar(&f.options.Rounds, "rounds", 1, "how many times to measure each target")
	flags.BoolVar(&f.options.NoPairs, "no-pairs", false, "skip the paired rounds that put the targets in order; they may then share a rank")
	flags.Func("baseline", "pair a target with another, as `TARGET=OTHER`; repeatable", setBaseline(&f.baselines))
	flags.Func("baseline-ref", "pair a target with a ref of its own git source, as `TARGET=REF`; repeatable", setBaseline(&f.options.BaselineRefs))
	flags.StringVar(&f.options.History, "history", "", "pair each target that has no baseline with its last build in this `HISTORY`: a folder, or s3://BUCKET/PREFIX")
	flags.Func("min-effect", "the smallest `SHARE` by which a change against a baseline counts (default 5%)", func(text string) (err error) {
		f.options.MinEffect, err = parseShare(text)
		if err == nil && f.options.MinEffect == 0 {
			return errors.New("it must be a share above 0, such as 2% or 0.02")
		}
		return err
	})
	flags.Var((*span)(&f.options.MaxTime), "max-time", "how long each pair may take (default 2m with a baseline)")
	flags.BoolVar(&f.options.CPUProfile, "cpu-profile", false, "also find out where each target spends its CPU time: store pprof files, and draw flame graphs")
	flags.Var((*span)(&f.options.BisectTime), "bisect-time", "how long to search for the commits that made targets slower than their baselines (default: not at all)")
	flags.StringVar(&f.options.Dir, "out", "", "folder for the results and the report")
	flags.BoolVar(&f.options.Prune, "prune", false, "free the cached fixtures after the run")
	f.suite.addChoice(cmd)
	f.suite.addOverrides(cmd)
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	cmd.MarkFlagsOneRequired("profile", "suite", "benchmark")
	cmd.MarkFlagsOneRequired("target", "suite", "benchmark")
	require(cmd, "out")
	return cmd
}

// measure runs, and prints the report. Its error carries the exit status.
func measure(cmd *cobra.Command, o bench.Options) (analysis.Report, error) {
	o.Progress = progress.NewDisplay(cmd.ErrOrStderr()).Show
	report, err := bench.Run(cmd.Context(), o)
	if len(report.Results) > 0 {
		err = errors.Join(err, printReport(cmd.OutOrStdout(), report, o.Dir))
	}
	if isRefusal(err) {
		return report, err
	}
	return report, failed(err)
}

// isRefusal reports whether a run was turned away before anything was measured, which is wrong usage.
func isRefusal(err error) bool {
	_, badRef := errors.AsType[gitrepo.RefError](err)
	return badRef && !errors.Is(err, context.Canceled) || errors.Is(err, preflight.ErrUnfit) || errors.Is(err, store.ErrForeign)
}

// resolve reads the specs, and looks up every name before anything starts.
func (f runFlags) resolve(cmd *cobra.Command, paths []string) (bench.Options, error) {
	o := f.options
	s, err := loadSpec(cmd, paths)
	if err != nil {
		return o, err
	}
	if o.Suite, err = f.suite.resolve(cmd, s); err != nil {
		return o, err
	}
	var profileErr, fleetErr, targetsErr, limitsErr error
	if o.Suite.Name == "" {
		o.Profiles, profileErr = s.ProfilesNamed(trimmed(f.profiles)...)
	} else if !cmd.Flags().Changed("target") {
		f.targets = o.Suite.Targets
		if len(f.targets) == 0 {
			return o, fmt.Errorf("suite %q lists no targets: name them with --target", o.Suite.Name)
		}
	}
	o.Fleet, fleetErr = s.Fleet(f.fleet)
	o.Targets, targetsErr = s.TargetsNamed(trimmed(f.targets)...)
	o.Limits, limitsErr = lookUp(f.limits, s.Limit)
	errs := []error{profileErr, fleetErr, targetsErr, limitsErr}
	o.Baselines = map[string]spec.Target{}
	for _, name := range slices.Sorted(maps.Keys(f.baselines)) {
		o.Baselines[name], err = s.Target(f.baselines[name])
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return o, err
	}
	switch {
	case o.Rounds == 0:
		return o, errors.New("rounds must be at least 1")
	case len(o.Targets) == 0 || len(o.Limits) == 0 || o.Dir == "" || len(o.Profiles) == 0 && o.Suite.Name == "":
		return o, errors.New("--target, --profile, --limits and --out must not be empty")
	}
	return o, errors.Join(checkVars(s, slices.AppendSeq(slices.Clone(o.Targets), maps.Values(o.Baselines))...), o.Validate())
}

// setBaseline reads TARGET=VALUE into a map.
func setBaseline(baselines *map[string]string) func(string) error {
	return func(text string) error {
		target, value, _ := strings.Cut(text, "=")
		switch {
		case target == "" || value == "":
			return errors.New("it must be a target, an equals sign and its baseline")
		case (*baselines)[target] != "":
			return fmt.Errorf("target %q has a baseline already", target)
		case *baselines == nil:
			*baselines = map[string]string{}
		}
		(*baselines)[target] = value
		return nil
	}
}

func trimmed(names []string) []string { return seq.Map(names, strings.TrimSpace) }

func lookUp[T any](names []string, find func(string) (T, error)) (values []T, errs error) {
	for _, name := range names {
		value, err := find(strings.TrimSpace(name))
		values, errs = append(values, value), errors.Join(errs, err)
	}
	return values, errs
}

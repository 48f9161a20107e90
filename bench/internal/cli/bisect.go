package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type bisectFlags struct {
	target, profile, limits, fleet, minEffect string
	cpuProfile, json                          bool
	options                                   bench.BisectOptions
}

func bisectCommand() *cobra.Command {
	var f bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect [SPEC...] --target t --good REF --bad REF --profile p --out DIR",
		Short: "Find the commit that made a target slower, and where the time went",
		Long: "Find the commit between two refs that made a target slower. bench first confirms the loss, and then halves the\n" +
			"range of commits until one is left. It measures that commit against its parent, and compares their CPU profiles.\n\n" +
			"If it is interrupted or its time runs out, the same command resumes it.\n" +
			"It exits with 0 if it names one commit, and otherwise with 1.",
		Example: "  bench bisect bench.hcl --target mine --good v1.2.0 --bad main --profile quick --out results/bisect",
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := f.resolve(cmd, paths)
			if err != nil {
				return err
			}
			warn(cmd, []spec.Profile{options.Profile})
			options.Progress = progress.NewDisplay(cmd.ErrOrStderr()).Show
			report, err := bench.Bisect(cmd.Context(), options)
			if isRefusal(err) {
				return err
			}
			if len(report.Bisections) > 0 {
				err = errors.Join(err, f.print(cmd.OutOrStdout(), report))
				if report.Bisections[0].Outcome == analysis.Unfinished || errors.Is(err, context.Canceled) {
					fmt.Fprintln(cmd.ErrOrStderr(), "To resume the search, run the same command again.")
				}
			}
			return cmp.Or(failed(err), verdict(report))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.target, "target", "", "a target that is built from a git source")
	flags.StringVar(&f.options.Good, "good", "", "a `REF` at which it was fast")
	flags.StringVar(&f.options.Bad, "bad", "", "a later `REF` at which it is slower")
	flags.StringVar(&f.profile, "profile", "", "the load profile")
	flags.StringVar(&f.limits, "limits", spec.DefaultLimits, "the CPU and memory limits; the two commits of a pair get half of the CPU each")
	flags.StringVar(&f.minEffect, "min-effect", "2%", "the smallest loss to search for")
	flags.Var((*span)(&f.options.MaxTime), "max-time", "how long the search may take, with its builds (default 1h)")
	flags.BoolVar(&f.cpuProfile, "cpu-profile", true, "compare the CPU profiles of the commit and its parent")
	flags.BoolVar(&f.json, "json", false, "print the finding as JSON")
	flags.StringVar(&f.options.Dir, "out", "", "folder for the results and the report")
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	for _, name := range []string{"target", "good", "bad", "profile", "out"} {
		require(cmd, name)
	}
	for _, name := range []string{"good", "bad"} {
		// The flags exist.
		_ = cmd.RegisterFlagCompletionFunc(name, func(cmd *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completeList(typed, refNames(cmd, paths, f.target)), cobra.ShellCompDirectiveNoFileComp
		})
	}
	return cmd
}

// resolve reads the specs, and looks up every name before anything starts.
func (f bisectFlags) resolve(cmd *cobra.Command, paths []string) (bench.BisectOptions, error) {
	o := f.options
	s, err := loadSpec(cmd, paths)
	if err != nil {
		return o, err
	}
	var profileErr, fleetErr, targetErr, limitsErr, boundsErr error
	o.Profile, profileErr = s.Profile(f.profile)
	o.Fleet, fleetErr = s.Fleet(f.fleet)
	o.Target, targetErr = s.Target(strings.TrimSpace(f.target))
	o.Limits, limitsErr = s.Limit(f.limits)
	o.MinEffect, boundsErr = checkBounds(cmd, f.minEffect, o.MaxTime)
	if err := errors.Join(profileErr, fleetErr, targetErr, limitsErr, boundsErr); err != nil {
		return o, err
	}
	o.Good, o.Bad, o.NoCPUProfile = strings.TrimSpace(o.Good), strings.TrimSpace(o.Bad), !f.cpuProfile
	if o.Dir == "" {
		return o, errors.New("--out must not be empty")
	}
	return o, errors.Join(checkVars(s, o.Target), o.Validate())
}

func (f bisectFlags) print(out io.Writer, r analysis.Report) error {
	if f.json {
		return textfmt.EncodeJSON(out, "the bisection", r.Bisections[0])
	}
	return printReport(out, r, f.options.Dir)
}

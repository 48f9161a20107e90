package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type versusFlags struct {
	targets                           []string
	profile, limits, fleet, minEffect string
	options                           bench.VersusOptions
}

func versusCommand() *cobra.Command {
	var f versusFlags
	cmd := &cobra.Command{
		Use:   "versus [SPEC...] --target a,b --profile p --out DIR",
		Short: "Say whether b is slower than a, from paired rounds",
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := f.resolve(cmd, paths)
			if err != nil {
				return err
			}
			options.Progress = progress.NewDisplay(cmd.ErrOrStderr()).Show
			report, err := bench.Versus(cmd.Context(), options)
			if err != nil {
				return failed(err)
			}
			pair := report.Pairs[0]
			fmt.Fprintln(cmd.OutOrStdout(), pair.Finding, pair.Description)
			if pair.Finding == analysis.Regressed || !pair.Measured() {
				return errReported
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.targets, "target", nil, "the base, and the target to judge against it")
	flags.StringVar(&f.profile, "profile", "", "the load profile")
	flags.StringVar(&f.limits, "limits", spec.DefaultLimits, "the limits, of whose CPU each side gets half")
	flags.StringVar(&f.minEffect, "min-effect", "5%", "the smallest change that counts")
	flags.Var((*span)(&f.options.MaxTime), "max-time", "how long the rounds may take (default 2m)")
	flags.StringVar(&f.options.Dir, "out", "", "folder for the results and the report")
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	require(cmd, "target")
	require(cmd, "profile")
	require(cmd, "out")
	return cmd
}

// resolve reads the specs, and looks up every name before anything starts.
func (f versusFlags) resolve(cmd *cobra.Command, paths []string) (bench.VersusOptions, error) {
	o := f.options
	s, err := loadSpec(cmd, paths)
	if err != nil {
		return o, err
	}
	var profileErr, fleetErr, targetsErr, limitsErr, effectErr error
	o.Profile, profileErr = s.Profile(f.profile)
	o.Fleet, fleetErr = s.Fleet(f.fleet)
	o.Targets, targetsErr = lookUp(f.targets, s.Target)
	o.Limits, limitsErr = s.Limit(f.limits)
	o.MinEffect, effectErr = parseShare(f.minEffect)
	if err := errors.Join(profileErr, fleetErr, targetsErr, limitsErr, effectErr); err != nil {
		return o, err
	}
	return o, o.Validate()
}

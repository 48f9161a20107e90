package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/gitrepo"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type versusFlags struct {
	targets, refs                     []string
	profile, limits, fleet, minEffect string
	options                           bench.VersusOptions
}

func versusCommand() *cobra.Command {
	var f versusFlags
	cmd := &cobra.Command{
		Use:   "versus [SPEC...] (--target a,b | --target t --ref OLD[,NEW]) --profile p --out DIR",
		Short: "Say whether one target, or one ref, is slower than another",
		Long: "Say whether b is slower than a, or a target at the ref NEW than at OLD. Both are loaded at once on the same cores,\n" +
			"in rounds, until the answer is clear or the time is up.\n\n" +
			"A ref is whatever git resolves, such as main~1 or a short ID, or . for the working tree as it is. NEW is . if left out.\n\n" +
			"It exits with 1 if b or NEW regressed, if a side has no figures, if no round counted, or if it was interrupted.\n" +
			"It exits with 0 if the finding is improved, unchanged or inconclusive.",
		Example: "  bench versus --target haproxy,nginx --profile quick --out results/versus\n" +
			"  bench versus bench.hcl --target mine --ref main --profile quick --out results/versus\n" +
			"  bench versus bench.hcl --target mine --ref v1.2.0,HEAD --profile quick --min-effect 2% --out results/versus",
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := f.resolve(cmd, paths)
			if err != nil {
				return err
			}
			warn(cmd, []spec.Profile{options.Profile})
			options.Progress = progress.NewDisplay(cmd.ErrOrStderr()).Show
			report, err := bench.Versus(cmd.Context(), options)
			if len(report.Pairs) > 0 {
				err = errors.Join(err, printReport(cmd.OutOrStdout(), report, options.Dir))
			}
			if len(options.Refs) > 0 && slices.ContainsFunc(report.Pairs, hasOneCommit) {
				fmt.Fprintln(cmd.ErrOrStderr(), "Note: both sides were built from the same commit. Check --ref, if you meant to compare a change.")
			}
			if isRefusal(err) {
				return err
			}
			return cmp.Or(failed(err), versusVerdict(report))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.targets, "target", nil, "two targets, of which the second is compared with the first; or one target, with --ref")
	flags.StringSliceVar(&f.refs, "ref", nil, "the old and the new ref of the target's git source")
	flags.StringVar(&f.profile, "profile", "", "the load profile")
	flags.StringVar(&f.limits, "limits", spec.DefaultLimits, "the CPU and memory limits; each side gets half of the CPU")
	flags.StringVar(&f.minEffect, "min-effect", "5%", "the smallest change that counts")
	flags.Var((*span)(&f.options.MaxTime), "max-time", "how long the rounds may take, without the builds (default 2m)")
	flags.BoolVar(&f.options.CPUProfile, "cpu-profile", false, "also take CPU profiles of both sides, and list the functions whose cost changed")
	flags.StringVar(&f.options.Dir, "out", "", "folder for the results and the report")
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	require(cmd, "target")
	require(cmd, "profile")
	require(cmd, "out")
	_ = cmd.RegisterFlagCompletionFunc("ref", f.completeRef) // the flag exists
	return cmd
}

// resolve reads the specs, and looks up every name before anything starts.
func (f versusFlags) resolve(cmd *cobra.Command, paths []string) (bench.VersusOptions, error) {
	o := f.options
	s, err := loadSpec(cmd, paths)
	if err != nil {
		return o, err
	}
	var profileErr, fleetErr, targetsErr, limitsErr error
	o.Profile, profileErr = s.Profile(f.profile)
	o.Fleet, fleetErr = s.Fleet(f.fleet)
	o.Targets, targetsErr = s.TargetsNamed(trimmed(f.targets)...)
	o.Limits, limitsErr = s.Limit(f.limits)
	if err := errors.Join(profileErr, fleetErr, targetsErr, limitsErr); err != nil {
		return o, err
	}
	o.Refs = trimmed(f.refs)
	if o.MinEffect, err = checkBounds(cmd, f.minEffect, o.MaxTime); err != nil {
		return o, err
	}
	if o.Dir == "" || slices.Contains(o.Refs, "") {
		return o, errors.New("--out and each ref must not be empty")
	}
	return o, errors.Join(checkVars(s, o.Targets...), o.Validate())
}

// checkBounds reads --min-effect. It refuses that and --max-time if they are zero, which the options would take for unset.
func checkBounds(cmd *cobra.Command, minEffect string, maxTime time.Duration) (float64, error) {
	switch share, err := parseShare(minEffect); {
	case err != nil:
		return 0, fmt.Errorf("--min-effect: %w", err)
	case share == 0:
		return 0, errors.New("--min-effect must be more than 0, since no number of rounds can show that a change is exactly 0")
	case maxTime == 0 && cmd.Flags().Changed("max-time"):
		return 0, errors.New("--max-time must be more than 0")
	default:
		return share, nil
	}
}

func (f *versusFlags) completeRef(cmd *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(f.targets) > 0 {
		names = refNames(cmd, paths, f.targets[0], source.WorkingTree)
	}
	return completeList(typed, names), cobra.ShellCompDirectiveNoFileComp
}

// refNames offers the branches and tags of a target whose repository is on this machine, and further names.
func refNames(cmd *cobra.Command, paths []string, target string, further ...string) []string {
	s, err := spec.Load(paths...)
	if err != nil || !gitrepo.IsLocal(s.Targets[target].Source.Git) {
		return nil
	}
	return slices.Concat(gitrepo.Names(cmd.Context(), s.Targets[target].Source.Git), []string{"HEAD"}, further)
}

func hasOneCommit(p analysis.Pair) bool {
	base, target := p.BaseSide.Source, p.TargetSide.Source
	return base.Commit != "" && base.Commit == target.Commit && !base.Dirty && !target.Dirty
}

func versusVerdict(r analysis.Report) error {
	if len(r.Pairs) > 0 && r.Pairs[0].Finding == analysis.Regressed {
		return errReported
	}
	return verdict(r)
}

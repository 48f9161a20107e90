package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func doctorCommand() *cobra.Command {
	// The options are a run's, which is never begun.
	f := runFlags{options: bench.Options{Rounds: 1, Dir: "."}}
	cmd := &cobra.Command{
		Use:   "doctor [SPEC...] [--fleet f] [--profile p | --suite s]",
		Short: "Check that a fleet has what a run needs",
		Long:  "Check that a fleet has what a run needs, as every run does first.\nIt exits with 1 if the run would be refused.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			o, err := f.resolve(cmd, paths)
			if err != nil {
				return err
			}
			hosts, err := fleet.Connect(cmd.Context(), fleet.Access{Fleet: o.Fleet, Agents: fleet.Agents{Named: o.Agent, SelfServes: true}})
			if err != nil {
				return failed(err)
			}
			defer hosts.Close()
			findings, err := control.Lineup{Fleet: hosts, Targets: o.Targets, Workload: control.Compile(o.Profile, o.Suite), Limits: o.Limits, Progress: func(result.Progress) {}}.Examine(cmd.Context())
			if err == nil {
				err = printFindings(cmd.OutOrStdout(), findings)
			}
			if err != nil || preflight.Refusal(findings) != nil {
				return failed(err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.targets, "target", []string{"reference"}, "targets of the run; with --suite, its group by default")
	flags.StringVar(&f.profile, "profile", "c1k", "the run's load profile")
	flags.StringSliceVar(&f.limits, "limits", []string{spec.DefaultLimits}, "the run's limits")
	f.suite.addChoice(cmd)
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	return cmd
}

func fleetFlags(cmd *cobra.Command, name, agent *string) {
	cmd.Flags().StringVar(name, "fleet", "local", "the fleet")
	cmd.Flags().StringVar(agent, "agent", "", "the agent's executable (default: one beside this, or this one)")
}

func printFindings(out io.Writer, findings []preflight.Finding) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "host\tcheck\tverdict\tneeds\thas")
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.Host, f.Subject, f.Verdict, f.Need, f.Have)
	}
	for _, f := range findings {
		if f.Verdict != preflight.Met {
			fmt.Fprintf(table, "\n%s, %s: %s\n", f.Host, f.Subject, f.Fix)
		}
	}
	return table.Flush()
}

func destroyCommand() *cobra.Command {
	var name string
	var access bench.Access
	cmd := &cobra.Command{
		Use:   "destroy [SPEC...] --fleet f",
		Short: "Remove the agent, and all that runs have left, from a fleet's hosts",
		RunE: func(cmd *cobra.Command, paths []string) error {
			s, err := loadSpec(cmd, paths)
			if err == nil {
				access.Fleet, err = s.Fleet(name)
			}
			if err != nil {
				return err
			}
			warnings, err := bench.Destroy(cmd.Context(), access)
			for _, warning := range warnings {
				fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", warning)
			}
			if err != nil {
				return failed(err)
			}
			return nil
		},
	}
	fleetFlags(cmd, &name, &access.Agent)
	return cmd
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func doctorCommand() *cobra.Command {
	// The options are a run's, which is never begun.
	f := runFlags{profiles: []string{""}, options: bench.Options{Rounds: 1, Dir: "."}}
	cmd := &cobra.Command{
		Use:   "doctor [SPEC...] [--fleet f] [--profile p | --suite s]",
		Short: "Check that a fleet has what a run needs",
		Long:  "Check that a fleet has what a run needs, as every run does first.\nIt exits with 1 if the run would be refused.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			o, err := f.resolveOne(cmd, paths)
			if err != nil {
				return err
			}
			planner, err := connect(cmd.Context(), o, func(result.Progress) {})
			if err != nil {
				return failed(err)
			}
			defer planner.Fleet.Close()
			findings, err := planner.Examine(cmd.Context())
			if err == nil {
				err = printFindings(cmd.OutOrStdout(), findings)
			}
			if err == nil && preflight.Refusal(findings) != nil {
				return errReported
			}
			return failed(err)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.targets, "target", []string{"reference"}, "the run's targets; with --suite, the suite's own by default")
	flags.StringVar(&f.profiles[0], "profile", "c1k", "the run's load profile")
	flags.StringSliceVar(&f.limits, "limits", []string{spec.DefaultLimits}, "the run's limits")
	f.suite.addChoice(cmd)
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	return cmd
}

// resolveOne is resolve for a command that takes one workload.
func (f runFlags) resolveOne(cmd *cobra.Command, paths []string) (bench.Options, error) {
	o, err := f.resolve(cmd, paths)
	switch {
	case err != nil:
	case len(o.Profiles) > 1:
		err = fmt.Errorf("profile %q has for_each: name one of its variants, such as %q", f.profiles[0], o.Profiles[0].Name)
	case len(o.Targets) > 1 && cmd.Name() == "up":
		err = fmt.Errorf("target %q has for_each: name one of its variants, such as %q", f.targets[0], o.Targets[0].Name)
	}
	return o, err
}

// connect reaches the fleet of a run that is not measured. The caller closes the planner's Fleet.
func connect(ctx context.Context, o bench.Options, show func(result.Progress)) (control.Planner, error) {
	hosts, err := fleet.Connect(ctx, fleet.Access{Fleet: o.Fleet, Agents: fleet.Agents{Named: o.Agent, SelfServes: true}})
	return control.Planner{Fleet: hosts, Targets: o.Targets, Workload: control.Compile(o.Profiles, o.Suite)[0], Limits: o.Limits, Progress: show}, err
}

func fleetFlags(cmd *cobra.Command, name, agent *string) {
	cmd.Flags().StringVar(name, "fleet", "local", "the machines to use: the name of a fleet in the spec")
	cmd.Flags().StringVar(agent, "agent", "", "the bench binary to run on the hosts (default: a bench-agent file beside this program, or this program)")
}

func printFindings(out io.Writer, findings []preflight.Finding) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "host\tcheck\tstate\tneeds\thas")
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
		Short: "Remove bench's files from a fleet's hosts",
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
			return failed(err)
		},
	}
	fleetFlags(cmd, &name, &access.Agent)
	return cmd
}

func upCommand() *cobra.Command {
	// The options are a run's, which sends no load and stores nothing.
	f := runFlags{profiles: []string{""}, targets: make([]string, 1), limits: make([]string, 1), options: bench.Options{Rounds: 1, Dir: "."}}
	cmd := &cobra.Command{
		Use:     "up [SPEC...] --target NAME",
		Short:   "Start the origins and one target, to try it by hand",
		Long:    "Start the origins and one target as a run would, and print its config and address. No load is sent.\nWith --suite, the service also gets its fixtures, and each scenario's request is printed.\nCtrl-C stops everything. It exits with 1 if the target does not start, or dies.",
		Example: "  bench up --target nginx --profile c1k-tls",
		RunE: func(cmd *cobra.Command, paths []string) error {
			o, err := f.resolveOne(cmd, paths)
			if err != nil {
				return err
			}
			err = up(cmd.Context(), o, cmd.OutOrStdout(), progress.NewDisplay(cmd.ErrOrStderr()))
			switch {
			case errors.Is(err, context.Canceled):
				return nil
			case errors.Is(err, preflight.ErrUnfit):
				return err
			}
			return failed(err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.targets[0], "target", "", "the target to start")
	flags.StringVar(&f.profiles[0], "profile", "quick", "the profile that its config is rendered for")
	flags.StringVar(&f.limits[0], "limits", spec.DefaultLimits, "the limits to run under")
	f.suite.addChoice(cmd)
	fleetFlags(cmd, &f.fleet, &f.options.Agent)
	require(cmd, "target")
	return cmd
}

func up(ctx context.Context, o bench.Options, out io.Writer, display *progress.Display) error {
	defer display.Show(result.Progress{Phase: result.Done})
	show := func(p result.Progress) { display.Show(result.Progress{Target: p.Target, Phase: p.Phase}) }
	planner, err := connect(ctx, o, show)
	if err != nil {
		return err
	}
	defer planner.Fleet.Close()
	plans, err := planner.Prepare(ctx)
	if err != nil {
		return err
	}
	return control.Up(ctx, plans[0], func(s control.Running) { printRunning(display.Beside(out), plans[0], s) })
}

// printRunning puts the address last, where a long config cannot push it off the screen.
func printRunning(out io.Writer, plan control.Plan, s control.Running) {
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		fmt.Fprintf(out, "--- %s\n%s\n\n", name, strings.TrimRight(s.Files[name], "\n"))
	}
	line := func(label, value string) {
		if value != "" {
			fmt.Fprintf(out, "%-8s %s\n", label+":", value)
		}
	}
	if len(s.Command) > 0 {
		line("Command", fmt.Sprintf("%q", s.Command))
	}
	line("Commit", plan.Source.Commit)
	line("Version", s.Version)
	if len(s.Peers) == 0 {
		return
	}
	scheme := "http"
	if plan.TLS != nil {
		scheme = "https"
		line("TLS", "the certificate is self-signed")
	}
	if spoken := plan.Visible.Protocol; spoken != "" {
		line("Speaks", catalog.Title(spoken))
	}
	line("Data", s.Data)
	for _, request := range s.Requests {
		if request.Scenario != "" {
			fmt.Fprintf(out, "\n--- scenario %s\n", request.Scenario)
		}
		if request.Method != http.MethodGet {
			line("Method", request.Method)
		}
		for _, name := range slices.Sorted(maps.Keys(request.Headers)) {
			line("Header", name+": "+request.Headers[name])
		}
		if request.Scenario != "" {
			line("Body", fmt.Sprintf("%.1000s", request.Body))
		}
		for _, peer := range s.Peers {
			line("URL", scheme+"://"+peer.String()+request.Path)
		}
	}
	fmt.Fprintf(out, "%s is up. Ctrl-C stops it.\n", plan.Target.Name)
}

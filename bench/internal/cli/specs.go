package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [SPEC...]",
		Short: "List the targets, profiles and other blocks: the built-in ones and yours",
		RunE: func(cmd *cobra.Command, paths []string) error {
			s, err := loadSpec(cmd, paths)
			if err != nil {
				return err
			}
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			listBlocks(out, "Targets", s.Targets, describeTarget)
			listBlocks(out, "\nProfiles", s.Profiles, describeProfile)
			listBlocks(out, "\nSuites", s.Suites, describeSuite)
			listBlocks(out, "\nLimits", s.Limits, func(l spec.Limits) string {
				return fmt.Sprintf("%g CPU, %s", l.CPUs, humanize.IBytes(uint64(l.Memory)))
			})
			listBlocks(out, "\nOrigins", s.Origins, func(p spec.OriginPool) string {
				bodies := fmt.Sprintf("%d × %s", p.Count, strings.Join(slices.Sorted(maps.Keys(p.Bodies)), " "))
				return bodies + textfmt.When(p.Delay > 0, ", after "+p.Delay.String())
			})
			listBlocks(out, "\nFleets", s.Fleets, describeFleet)
			listBlocks(out, "\nBenchmarks", s.Benchmarks, describeBenchmark)
			return out.Flush()
		},
	}
}

func listBlocks[T any](out io.Writer, heading string, blocks map[string]T, describe func(T) string) {
	if len(blocks) > 0 {
		fmt.Fprintln(out, heading)
	}
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		fmt.Fprintf(out, "  %s\t%s\n", name, strings.Join(strings.Fields(describe(blocks[name])), " "))
	}
}

func describeTarget(t spec.Target) string {
	var runtimes []string
	if t.Process.Source != "" {
		runtimes = append(runtimes, "process")
	}
	if t.Container.Source != "" {
		runtimes = append(runtimes, "container")
	}
	if t.URL != "" {
		runtimes = append(runtimes, "url")
	}
	if len(runtimes) == 0 {
		return t.Description
	}
	return fmt.Sprintf("%s (%s)", t.Description, strings.Join(runtimes, " or "))
}

func describeProfile(p spec.Profile) string {
	sent := p.Request.Method + " " + p.Request.Path
	if len(p.Mix) > 0 {
		sent = "A mix of " + textfmt.Plural(len(p.Mix), "request")
	}
	text := fmt.Sprintf("%s on %s connections, %s to %s req/s in %s", sent,
		humanize.Comma(int64(p.Connections)), humanize.Commaf(p.Ramp.From), humanize.Commaf(p.Ramp.To), p.Ramp.Duration)
	if p.TLS != "" {
		text += ", TLS " + p.TLS
	}
	if p.Protocol != "" {
		text += ", " + catalog.Title(p.Protocol)
	}
	if p.Streams > 1 {
		text += fmt.Sprintf(", %d streams each", p.Streams)
	}
	if p.RequestsPerConnection > 0 {
		text += ", " + textfmt.Plural(p.RequestsPerConnection, "request") + " each"
	}
	for _, e := range p.Events {
		text += ", " + string(e.Action)
	}
	return text
}

func describeSuite(s spec.Suite) string {
	return fmt.Sprintf("%s (scenarios: %d)", s.Description, len(s.Scenarios))
}

func describeFleet(f spec.Fleet) string {
	hosts := seq.Map(f.Hosts, func(h spec.Host) string { return h.Name })
	switch {
	case len(hosts) > 0:
		return "hosts " + strings.Join(hosts, ", ")
	case len(f.Sizes) > 0:
		return "machines that Terraform creates"
	}
	return "this machine"
}

func describeBenchmark(b spec.Benchmark) string {
	targets := seq.Map(b.Targets, func(t spec.Target) string { return t.Name })
	workloads := append(seq.Map(b.Profiles, func(p spec.Profile) string { return p.Name }), textfmt.NonEmpty(b.Suite.Name)...)
	what := textfmt.Listed(targets, 4) + " under " + textfmt.Listed(workloads, 4) + textfmt.When(b.Fleet.Name != "", " on "+b.Fleet.Name)
	return textfmt.JoinNonEmpty(": ", b.Description, what)
}

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [SPEC...]",
		Short: "Check specs without running anything",
		RunE: func(cmd *cobra.Command, paths []string) error {
			s, err := loadSpec(cmd, paths)
			if err != nil {
				return err
			}
			if err := errors.Join(seq.Map(inOrder(s.Benchmarks), bench.ValidateBenchmark)...); err != nil {
				return err
			}
			warn(cmd, inOrder(s.Profiles), inOrder(s.Targets)...)
			for _, b := range inOrder(s.Benchmarks) {
				warnOfGate(cmd, b)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Valid. With the built-in specs: %d targets, %d profiles, %d suites, %d limits%s.\n",
				len(s.Targets), len(s.Profiles), len(s.Suites), len(s.Limits), textfmt.When(len(s.Benchmarks) > 0, ", "+textfmt.Plural(len(s.Benchmarks), "benchmark")))
			return err
		},
	}
}

func inOrder[T any](blocks map[string]T) []T {
	return seq.Map(slices.Sorted(maps.Keys(blocks)), func(name string) T { return blocks[name] })
}

// warn says what profiles will not be able to measure, and what would keep targets from starting.
func warn(cmd *cobra.Command, profiles []spec.Profile, targets ...spec.Target) {
	warnings := slices.Concat(append(seq.Map(profiles, spec.Profile.Warnings), seq.Map(targets, spec.Target.Warnings)...)...)
	for _, warning := range warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s.\n", warning)
	}
}

// loadSpec reads the specs, unless the command is interrupted first.
func loadSpec(cmd *cobra.Command, paths []string) (*spec.Spec, error) {
	var vars varsFlag
	if flag := cmd.Flag("var"); flag != nil {
		vars = flag.Value.(varsFlag)
	}
	s, err := spec.LoadWithVars(cmd.Context(), vars, paths...)
	if errors.Is(err, context.Canceled) {
		return nil, exitError{exitFailed, errors.New("interrupted while reading the spec")}
	}
	return s, err
}

func blockNames(s *spec.Spec) map[string][]string {
	return map[string][]string{
		"benchmark": slices.Sorted(maps.Keys(s.Benchmarks)),
		"target":    slices.AppendSeq(slices.Sorted(maps.Keys(s.Targets)), maps.Keys(s.TargetVariants)),
		"profile":   slices.AppendSeq(slices.Sorted(maps.Keys(s.Profiles)), maps.Keys(s.ProfileVariants)),
		"suite":     slices.Sorted(maps.Keys(s.Suites)),
		"limits":    slices.Sorted(maps.Keys(s.Limits)),
		"fleet":     slices.Sorted(maps.Keys(s.Fleets)),
	}
}

// completeNames lets the shell complete the flags of cmd that name blocks of its SPEC arguments.
func completeNames(cmd *cobra.Command) {
	for flag := range blockNames(&spec.Spec{}) {
		// The only error is a flag that this command does not have.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
			s, err := spec.Load(paths...)
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			return completeList(typed, blockNames(s)[flag]), cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// completeList offers the names that may end a list with commas.
func completeList(typed string, names []string) (offers []string) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, name := range names {
		if strings.HasPrefix(earlier+name, typed) {
			offers = append(offers, earlier+name)
		}
	}
	return offers
}

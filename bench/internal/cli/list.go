package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [SPEC...]",
		Short: "Show the built-in targets, profiles, suites, limits, origins and fleets, and your own",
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
				return fmt.Sprintf("%d × %s", p.Count, strings.Join(slices.Sorted(maps.Keys(p.Bodies)), " "))
			})
			listBlocks(out, "\nFleets", s.Fleets, describeFleet)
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
	if len(runtimes) == 0 {
		return t.Description
	}
	return fmt.Sprintf("%s (%s)", t.Description, strings.Join(runtimes, " or "))
}

func describeProfile(p spec.Profile) string {
	text := fmt.Sprintf("%s %s on %s connections, %s to %s req/s in %s", p.Request.Method, p.Request.Path,
		humanize.Comma(int64(p.Connections)), humanize.Commaf(p.Ramp.From), humanize.Commaf(p.Ramp.To), p.Ramp.Duration)
	if p.TLS != "" {
		text += ", TLS " + p.TLS
	}
	return text
}

func describeSuite(s spec.Suite) string {
	return fmt.Sprintf("%s (scenarios: %d)", s.Description, len(s.Scenarios))
}

func describeFleet(f spec.Fleet) string {
	var hosts []string
	for _, host := range f.Hosts {
		hosts = append(hosts, host.Name)
	}
	switch {
	case len(hosts) > 0:
		return "hosts " + strings.Join(hosts, ", ")
	case len(f.Sizes) > 0:
		return "sizes of machines for Terraform to make"
	}
	return "this machine"
}

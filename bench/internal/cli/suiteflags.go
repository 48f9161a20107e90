package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// suiteFlags choose a suite's scenarios, and override their settings.
type suiteFlags struct {
	name              string
	only, except      []string
	runs, connections int
	duration          time.Duration
}

// addChoice needs the command's profile flag.
func (f *suiteFlags) addChoice(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "suite", "", "a suite of scenarios, in place of a profile")
	flags.StringSliceVar(&f.only, "scenario", nil, "take only the scenarios with these names or tags; * matches any text")
	flags.StringSliceVar(&f.except, "skip", nil, "leave out the scenarios with these names or tags")
	cmd.MarkFlagsMutuallyExclusive("profile", "suite")
}

func (f *suiteFlags) addOverrides(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.runs, "task-runs", 0, "timed runs of each task, after the one that is discarded")
	flags.DurationVar(&f.duration, "duration", 0, "length of each load scenario")
	flags.IntVar(&f.connections, "connections", 0, "connections of each load scenario")
}

// resolve returns the zero Suite if none is named.
func (f suiteFlags) resolve(cmd *cobra.Command, s *spec.Spec) (spec.Suite, error) {
	given := cmd.Flags().Changed
	if !given("suite") {
		needy := []string{"scenario", "skip", "task-runs", "duration", "connections"}
		if i := slices.IndexFunc(needy, given); i >= 0 {
			return spec.Suite{}, fmt.Errorf("--%s needs --suite", needy[i])
		}
		return spec.Suite{}, nil
	}
	suite, err := s.Suite(f.name)
	if err == nil {
		suite, err = suite.Select(f.only, f.except)
	}
	if err != nil {
		return suite, err
	}
	// The spec was loaded for this command alone, so its values may be changed.
	for _, scenario := range suite.Scenarios {
		if scenario.Task != nil && given("task-runs") {
			scenario.Task.Runs = f.runs
		}
		if scenario.Load != nil && given("duration") {
			scenario.Load.Ramp.Duration, scenario.Load.Requests = f.duration, 0
		}
		if scenario.Load != nil && given("connections") {
			scenario.Load.Connections = f.connections
		}
	}
	// A flag that is zero is refused here, since Options would take it for unset.
	return suite, suite.Validate()
}

package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const shortestCalibration = time.Second

func calibrateCommand() *cobra.Command {
	ramp, asJSON := 20*time.Second, false
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Check how exactly bench measures on this machine",
		Long: "Measure servers whose capacity and latency are known, on this machine, and compare the figures with the right answers.\n" +
			"It takes eight times as long as --ramp, and exits with 1 if a figure is outside its tolerance.",
		Args: takes(0, 0, "no argument"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if ramp < shortestCalibration {
				return fmt.Errorf("--ramp must be at least %v", shortestCalibration)
			}
			// The servers share this process with the event loops, which keep their processors.
			runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
			out := cmd.OutOrStdout()
			var readings []calibrate.Reading
			report := func(r calibrate.Reading) {
				readings = append(readings, r)
				if !asJSON {
					printReading(out, r)
				}
			}
			before, stealErr := host.CoreTimes(nil)
			if err := calibrate.Run(cmd.Context(), ramp, report); err != nil {
				return failed(err)
			}
			if after, err := host.CoreTimes(nil); err == nil && stealErr == nil {
				report(calibrate.Reading{Name: "steal meanwhile", Unit: "%", Measured: 100 * stealBetween(before, after)})
			}
			if asJSON {
				if err := json.NewEncoder(out).Encode(readings); err != nil {
					return failed(err)
				}
			}
			if slices.ContainsFunc(readings, func(r calibrate.Reading) bool { return !r.Exact() }) {
				return failed(errors.New("a figure is outside its tolerance: stop other work on this machine, and try again"))
			}
			return nil
		},
	}
	cmd.Flags().Var((*span)(&ramp), "ramp", "length of each ramp")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the readings as JSON")
	return cmd
}

func stealBetween(before, after store.CoreTimes) float64 {
	steal := after.Steal - before.Steal
	return float64(steal) / float64(steal+after.Busy-before.Busy+after.Idle-before.Idle)
}

func printReading(out io.Writer, r calibrate.Reading) {
	line := fmt.Sprintf("%-44s %10s %-5s", r.Name, humanize.CommafWithDigits(r.Measured, 1), r.Unit)
	if r.Expected != nil {
		line += fmt.Sprintf("  should be %9s  error %+.2f%%", humanize.Comma(int64(*r.Expected+0.5)), 100*r.Deviation())
	}
	if !r.Exact() {
		line += fmt.Sprintf(", over %g%%", 100*r.Tolerance)
	}
	fmt.Fprintln(out, strings.TrimSpace(line))
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// guestCheckout is where the guest mounts the disk with the checkout.
	guestCheckout = "/checkout"
	// jobsFile, in the checkout, lists the jobs to run.
	jobsFile = "vm-jobs"
)

// inSession prints the system's versions, and fails unless the shell is in a login session under cgroup v2.
const inSession = `echo "$(id -un) on Linux $(uname -r), $(systemctl --version | head -n 1), in $(cat /proc/self/cgroup)"
grep -qx '0::/user.slice/.*/session-.*[.]scope' /proc/self/cgroup || { echo "this is no login session under cgroup v2"; exit 1; }
`

func runGuest(ctx context.Context, out io.Writer) error {
	names, err := os.ReadFile(filepath.Join(guestCheckout, jobsFile))
	if err != nil {
		return fmt.Errorf("-guest works only in the virtual machine: %w", err)
	}
	chosen, err := jobsNamed(strings.Fields(string(names)))
	if err != nil {
		return err
	}
	for _, j := range chosen {
		fmt.Fprintf(out, "\nvm: starting %s\n", j)
		if err := j.run(ctx, out); err != nil {
			fmt.Fprintf(out, "\nvm: %s failed: %v\n", j, err)
		} else {
			fmt.Fprintf(out, "\n%s\n", j.passedLine())
		}
	}
	return nil
}

func (j job) run(ctx context.Context, out io.Writer) error {
	// Each job begins with a checkout that is its user's, and that holds no earlier run.
	const reset = `cd "$1" && rm -rf results examples/local/.terraform examples/local/*.tfstate* && chown -hR "$2:" .`
	if err := runQuietly(exec.CommandContext(ctx, "sh", "-c", reset, "sh", guestCheckout, j.user)); err != nil {
		return err
	}
	var output strings.Builder
	login := exec.CommandContext(ctx, "ssh", "-o", "BatchMode=yes", j.user+"@127.0.0.1", inSession+"cd "+guestCheckout+" && "+j.command)
	login.Stdout = io.MultiWriter(out, &output)
	login.Stderr = login.Stdout
	if err := login.Run(); err != nil {
		return err
	}
	if j.results == "" {
		return checkTests(output.String(), j.tests)
	}
	turns, err := store.Open(filepath.Join(guestCheckout, j.results))
	if err != nil {
		return err
	}
	return checkLimits(out, turns)
}

func checkTests(output string, tests []string) error {
	var errs []error
	for _, test := range tests {
		if !strings.Contains(output, "--- PASS: "+test+" (") {
			errs = append(errs, fmt.Errorf("%s was skipped, or did not run", test))
		}
	}
	return errors.Join(errs...)
}

// checkLimits wants HAProxy among the targets, and wants the kernel to have reported each target's limits as its spec gives them.
// A run whose limits were not enforced is only degraded, so its exit status does not tell.
func checkLimits(out io.Writer, turns []store.Turn) error {
	var errs []error
	if !slices.ContainsFunc(turns, func(t store.Turn) bool { return t.Target == "haproxy" }) {
		errs = append(errs, errors.New("the run has no turn of haproxy"))
	}
	for _, turn := range turns {
		if turn.Kind == spec.Direct {
			continue // it has no program to limit
		}
		readings := turn.Evidence.Confinement
		wrong := slices.ContainsFunc(readings, func(c store.Confinement) bool {
			return c.Cgroup != "v2" || c.Quota == 0 || c.Quota.Seconds() != turn.Limits.CPUs*c.Period.Seconds() || c.Memory != turn.Limits.Memory || c.Escaped > 0
		})
		if wrong || len(readings) == 0 {
			errs = append(errs, fmt.Errorf("the limits of %s were not enforced under cgroup v2: %+v", turn.Target, readings))
			continue
		}
		c := readings[0]
		fmt.Fprintf(out, "vm: cgroup v2 held %s to %s of CPU time every %s, and to %d MiB\n", turn.Target, c.Quota, c.Period, c.Memory>>20)
	}
	return errors.Join(errs...)
}

package host

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
)

const probeTimeout = 10 * time.Second

// Delegate wraps command in a delegated systemd scope, where it needs one to
// make limited cgroups and systemd grants one. Otherwise it returns command
// unchanged. The wrapper execs the command, which so keeps its PID and pipes.
func Delegate(ctx context.Context, command []string) []string {
	if !cgroup.NeedsScope() {
		return command
	}
	return inScope(ctx, command, os.Geteuid() != 0)
}

func inScope(ctx context.Context, command []string, user bool) []string {
	program, err := exec.LookPath("systemd-run")
	if err != nil {
		return command
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	scope := []string{program, "--scope", "-p", "Delegate=yes", "--quiet", "--collect", "--no-ask-password"}
	if user {
		scope = append(scope, "--user")
	}
	// Before version 254, systemd-run neither knows this option nor expands variables in a scope.
	for _, options := range [][]string{{"--expand-environment=no", "--"}, {"--"}} {
		if wrapper := slices.Concat(scope, options); runsVerbatim(ctx, wrapper) {
			return slices.Concat(wrapper, command)
		}
	}
	return command
}

// runsVerbatim reports whether wrapper runs a command, and leaves its arguments alone.
func runsVerbatim(ctx context.Context, wrapper []string) bool {
	const word = "${PATH}"
	probe := exec.CommandContext(ctx, wrapper[0], slices.Concat(wrapper[1:], []string{"echo", word})...)
	probe.WaitDelay = time.Second
	output, err := probe.Output()
	return err == nil && string(output) == word+"\n"
}

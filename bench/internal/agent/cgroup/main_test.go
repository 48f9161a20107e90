//go:build linux

package cgroup_test

import (
	"context"
	"os"
	"slices"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// TestMain first moves to a scope of its own where cgroup v2 requires one, as an agent does.
func TestMain(m *testing.M) {
	const scopedVariable = "BENCH_TEST_SCOPED"
	if os.Getenv(scopedVariable) == "" {
		if command := host.Delegate(context.Background(), os.Args); !slices.Equal(command, os.Args) {
			panic(syscall.Exec(command[0], command, append(os.Environ(), scopedVariable+"=1")))
		}
	}
	goleak.VerifyTestMain(m)
}

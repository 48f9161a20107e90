//go:build !linux

package host

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var errNeedsLinux = fmt.Errorf("%w on %s", errors.ErrUnsupported, runtime.GOOS)

// Describe gives what the Go runtime knows of this machine.
func Describe() (result.Machine, error) {
	return result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}, nil
}

// AllowedCPUs numbers the cores from 0.
func AllowedCPUs() ([]int, error) {
	cpus := make([]int, runtime.NumCPU())
	for i := range cpus {
		cpus[i] = i
	}
	return cpus, nil
}

// Delegate returns command unchanged.
func Delegate(_ context.Context, command []string) []string { return command }

// PinSelf needs Linux.
func PinSelf([]int) error { return fmt.Errorf("pin to cores: %w", errNeedsLinux) }

// CoreTimes needs Linux.
func CoreTimes([]int) (result.CoreTimes, error) {
	return result.CoreTimes{}, fmt.Errorf("read core times: %w", errNeedsLinux)
}

// Links needs Linux.
func Links() ([]result.Link, error) { return nil, fmt.Errorf("read links: %w", errNeedsLinux) }

// SelfUsage needs Linux.
func SelfUsage() (result.Usage, error) {
	return result.Usage{}, fmt.Errorf("read own usage: %w", errNeedsLinux)
}

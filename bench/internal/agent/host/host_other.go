//go:build !linux

package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var errNeedsLinux = fmt.Errorf("%w on %s", errors.ErrUnsupported, runtime.GOOS)

// Describe gives what the Go runtime knows of this machine.
func Describe() (result.Machine, error) {
	return result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}, nil
}

// CoreTimes needs Linux.
func CoreTimes([]int) (store.CoreTimes, error) {
	return store.CoreTimes{}, fmt.Errorf("read core times: %w", errNeedsLinux)
}

// SelfUsage needs Linux.
func SelfUsage() (store.Usage, error) {
	return store.Usage{}, fmt.Errorf("read own usage: %w", errNeedsLinux)
}

// FreeDisk needs Linux.
func FreeDisk(string) (int64, error) { return 0, errNeedsLinux }

// Flush needs Linux.
func Flush(*os.Root) error { return errNeedsLinux }

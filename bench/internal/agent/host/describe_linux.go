package host

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Describe gives the whole machine's hardware and kernel, whatever share of it this process has.
func Describe() (result.Machine, error) {
	machine := result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return machine, fmt.Errorf("describe kernel: %w", err)
	}
	machine.Kernel = unix.ByteSliceToString(name.Release[:])

	proc, err := procFS()
	if err != nil {
		return machine, fmt.Errorf("describe machine: %w", err)
	}
	stat, statErr := proc.Stat()
	memory, err := proc.Meminfo()
	if err = errors.Join(statErr, err); err != nil {
		return machine, fmt.Errorf("describe cores and memory: %w", err)
	}
	machine.Cores = len(stat.CPU)
	if memory.MemTotalBytes != nil {
		machine.Memory = int64(*memory.MemTotalBytes)
	}
	// Not every architecture names its model.
	if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 {
		machine.CPUModel = cpus[0].ModelName
	}
	return machine, nil
}

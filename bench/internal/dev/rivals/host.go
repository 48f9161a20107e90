//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// A rig is the two cores that every run uses.
type rig struct{ serverCPU, generatorCPU int }

func newRig(tools []tool) (rig, error) {
	programs := []string{"taskset", "nginx"}
	for _, c := range tools {
		programs = append(programs, c.path)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return rig{}, fmt.Errorf("%w; `make benchmark` sets the programs up", err)
		}
	}
	cpus, err := host.AllowedCPUs()
	if err != nil {
		return rig{}, err
	}
	if len(cpus) < 2 {
		return rig{}, errors.New("needs two cores: one for nginx and one for the generator")
	}
	// Neighbours, since a core's second thread is usually numbered half the machine away.
	return rig{serverCPU: cpus[len(cpus)-2], generatorCPU: cpus[len(cpus)-1]}, raiseFileLimit()
}

func (r rig) String() string {
	about := fmt.Sprintf("nginx on CPU %d, generators on CPU %d", r.serverCPU, r.generatorCPU)
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 {
			about += fmt.Sprintf(" of %d (%s)", len(cpus), cpus[0].ModelName)
		}
	}
	return about
}

func (r rig) cpus() []int { return []int{r.serverCPU, r.generatorCPU} }

// raiseFileLimit is for the children: Go hands them the original soft limit unless it is set explicitly.
func raiseFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("read the open-file limit: %w", err)
	}
	limit.Cur = limit.Max
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("raise the open-file limit: %w", err)
	}
	return nil
}

func pinned(ctx context.Context, cpu int, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"-c", strconv.Itoa(cpu), program}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = time.Second
	return cmd
}

// cpuTime reads the clock behind a running process's rusage; /proc has it only in 10 ms ticks.
func cpuTime(pid int) (time.Duration, error) {
	const schedClock = 2 // as clock_getcpuclockid(3) encodes it
	var ts unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedClock), &ts)
	return time.Duration(ts.Nano()), err
}

// peakRSS returns a running process's highest resident size in bytes, or 0 once it has ended.
func peakRSS(pid int) uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	st, err := proc.NewStatus()
	if err != nil {
		return 0
	}
	return st.VmHWM
}

package host

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var procFS = sync.OnceValues(procfs.NewDefaultFS)

func readProc[T any](read func(procfs.FS) (T, error)) (value T, _ error) {
	proc, err := procFS()
	if err != nil {
		return value, err
	}
	return read(proc)
}

// CoreTimes adds up how the given cores, or all of them if none is given, have spent their time.
func CoreTimes(cpus []int) (store.CoreTimes, error) {
	stat, err := readProc(procfs.FS.Stat)
	if err != nil {
		return store.CoreTimes{}, fmt.Errorf("read core times: %w", err)
	}
	return sumCores(stat, cpus)
}

func sumCores(stat procfs.Stat, cpus []int) (store.CoreTimes, error) {
	if len(cpus) == 0 {
		return coreTimes(stat.CPUTotal), nil
	}
	var sum store.CoreTimes
	for _, cpu := range cpus {
		core, ok := stat.CPU[int64(cpu)]
		if !ok {
			return store.CoreTimes{}, fmt.Errorf("read core times: core %d is not online", cpu)
		}
		times := coreTimes(core)
		sum.Busy += times.Busy
		sum.Idle += times.Idle
		sum.Steal += times.Steal
		sum.Interrupts += times.Interrupts
	}
	return sum, nil
}

// coreTimes leaves out guest time, which user time includes.
func coreTimes(core procfs.CPUStat) store.CoreTimes {
	return store.CoreTimes{
		Busy:       duration(core.User + core.Nice + core.System + core.IRQ + core.SoftIRQ),
		Idle:       duration(core.Idle + core.Iowait),
		Steal:      duration(core.Steal),
		Interrupts: duration(core.IRQ + core.SoftIRQ),
	}
}

// duration rounds away the error of adding up clock ticks as floats.
func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}

// Links reads the counters of every interface but loopback, in order of name.
func Links() ([]store.Link, error) {
	devices, err := readProc(procfs.FS.NetDev)
	if err != nil {
		return nil, fmt.Errorf("read links: %w", err)
	}
	delete(devices, "lo")
	var links []store.Link
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		device := devices[name]
		links = append(links, store.Link{
			Name:     name,
			Received: int64(device.RxBytes),
			Sent:     int64(device.TxBytes),
			Packets:  int64(device.RxPackets + device.TxPackets),
			Exceeded: allowancesExceeded(name),
			Dropped:  int64(device.RxDropped + device.TxDropped),
			Speed:    linkSpeed(name),
		})
	}
	return links, nil
}

// speeds is a cache, since a driver may ask its firmware on each read.
var speeds sync.Map

func linkSpeed(name string) int64 {
	if speed, ok := speeds.Load(name); ok {
		return speed.(int64)
	}
	// A link that is down or virtual gives an error or -1.
	text, _ := os.ReadFile(filepath.Join("/sys/class/net", name, "speed"))
	megabits, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	speed := max(megabits, 0) * 1e6
	speeds.Store(name, speed)
	return speed
}

// SelfUsage reads this process's CPU time and memory, without its children's.
func SelfUsage() (store.Usage, error) { return ProcessUsage(os.Getpid()) }

// ProcessUsage reads one process's CPU time, to the nanosecond, and its memory.
func ProcessUsage(pid int) (store.Usage, error) {
	// The clock that clock_getcpuclockid(3) gives: /proc counts only in hundredths of a second.
	const schedulerClock = 2
	var used unix.Timespec
	if err := unix.ClockGettime(^int32(pid)<<3|schedulerClock, &used); err != nil {
		return store.Usage{}, fmt.Errorf("read CPU time of process %d: %w", pid, err)
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return store.Usage{}, fmt.Errorf("read memory of process %d: %w", pid, err)
	}
	status, err := process.NewStatus()
	if err != nil {
		return store.Usage{}, fmt.Errorf("read memory of process %d: %w", pid, err)
	}
	return store.Usage{CPU: time.Duration(used.Nano()), Memory: int64(status.RssAnon + status.RssShmem)}, nil
}

// Describe gives the whole machine's hardware and kernel, whatever share of it this process has.
func Describe() (result.Machine, error) {
	machine := result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return machine, fmt.Errorf("describe kernel: %w", err)
	}
	machine.Kernel = unix.ByteSliceToString(name.Release[:])
	stat, statErr := readProc(procfs.FS.Stat)
	memory, err := readProc(procfs.FS.Meminfo)
	if err = errors.Join(statErr, err); err != nil {
		return machine, fmt.Errorf("describe cores and memory: %w", err)
	}
	machine.Cores = len(stat.CPU)
	if memory.MemTotalBytes != nil {
		machine.Memory = int64(*memory.MemTotalBytes)
	}
	// Not every architecture names its model.
	if cpus, err := readProc(procfs.FS.CPUInfo); err == nil && len(cpus) > 0 {
		machine.CPUModel = cpus[0].ModelName
	}
	return machine, nil
}

// FreeDisk returns the space that is left for a folder, in bytes.
func FreeDisk(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 { // a file system without a size
		return 1 << 40, nil
	}
	return int64(float64(stat.Bavail) * float64(stat.Bsize)), nil
}

// Flush writes out the file system that holds root, and no other.
func Flush(root *os.Root) error {
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd())))
}

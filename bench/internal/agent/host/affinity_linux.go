package host

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// AllowedCPUs lists, in order, the cores on which this process may run.
func AllowedCPUs() ([]int, error) { return ThreadCPUs(os.Getpid()) }

// ThreadCPUs lists, in order, the cores on which a thread of any process may run.
func ThreadCPUs(tid int) ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(tid, &set); err != nil {
		return nil, fmt.Errorf("read CPU affinity: %w", err)
	}
	cpus := make([]int, 0, set.Count())
	for cpu := 0; len(cpus) < cap(cpus); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// PinSelf confines every thread of this process, present and future, to cpus.
// The kernel leaves out those that it cannot grant, and refuses if none is left.
func PinSelf(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		if cpu < 0 {
			return fmt.Errorf("pin to cores %v: no core is numbered %d", cpus, cpu)
		}
		set.Set(cpu)
	}
	// The runtime starts no thread during this call, but refuses it in a binary that uses cgo.
	_, _, errno := syscall.AllThreadsSyscall(unix.SYS_SCHED_SETAFFINITY, 0, unsafe.Sizeof(set), uintptr(unsafe.Pointer(&set)))
	var err error
	if errno == syscall.ENOTSUP {
		err = pinEachThread(&set)
	} else if errno != 0 {
		err = errno
	}
	if err != nil {
		return fmt.Errorf("pin to cores %v: %w", cpus, err)
	}
	return nil
}

// pinEachThread repeats until a pass changes nothing. A new thread inherits its
// creator's cores, so from then on all are born pinned. The second clean pass
// is for a thread that was still being created during the first.
func pinEachThread(set *unix.CPUSet) error {
	for clean := 0; clean < 2; clean++ {
		threads, err := procfs.AllThreads(os.Getpid())
		if err != nil {
			return err
		}
		for _, thread := range threads {
			changed, err := pinThread(thread.PID, set)
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			// One that has exited may have started another first.
			if changed || err != nil {
				clean = -1
			}
		}
	}
	return nil
}

func pinThread(tid int, set *unix.CPUSet) (changed bool, err error) {
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(tid, &before); err != nil {
		return false, err
	}
	if err := unix.SchedSetaffinity(tid, set); err != nil {
		return false, err
	}
	err = unix.SchedGetaffinity(tid, &after)
	return before != after, err
}

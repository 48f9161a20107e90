//go:build linux

package sampler

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// events are the kernel's timers: one for each thread on each core, because an
// event that is inherited can have a ring only if it is bound to a core.
type events struct {
	cpus     []int
	userOnly bool // the host denies samples of the kernel
	fds      []int
	rings    map[int]*ring // by core

	ringSize, stackSize int // in bytes

	pending []record
	newest  uint64 // the latest time of any record read
}

func newEvents(cpus []int) (*events, error) {
	if len(cpus) == 0 {
		proc, err := procfs.NewDefaultFS()
		if err != nil {
			return nil, fmt.Errorf("list the online cores: %w", err)
		}
		stat, err := proc.Stat()
		if err != nil {
			return nil, fmt.Errorf("list the online cores: %w", err)
		}
		for cpu := range stat.CPU {
			cpus = append(cpus, int(cpu))
		}
	}
	size := ringSize(len(cpus))
	return &events{cpus: cpus, rings: map[int]*ring{}, ringSize: size, stackSize: stackSize(size)}, nil
}

// attach samples a thread and all that it starts, unless it has exited.
func (e *events) attach(tid int) error {
	for {
		err := e.attachOnEachCore(tid)
		if !errors.Is(err, errNoRing) || e.ringSize <= max(smallestRing, os.Getpagesize()) {
			return err
		}
		// Rings are made for the first thread that is alive, so starting over loses no other.
		if err := e.close(); err != nil {
			return err
		}
		e.ringSize /= 2
		e.stackSize = stackSize(e.ringSize)
	}
}

func (e *events) attachOnEachCore(tid int) error {
	for _, cpu := range e.cpus {
		fd, err := e.open(tid, cpu)
		if denied(err) && len(e.fds) == 0 {
			e.userOnly = true
			fd, err = e.open(tid, cpu)
		}
		if errors.Is(err, unix.ESRCH) {
			return nil
		} else if err != nil {
			return err
		}
		e.fds = append(e.fds, fd)
		if err := e.connect(fd, cpu); err != nil {
			return err
		}
	}
	return nil
}

func (e *events) open(tid, cpu int) (int, error) {
	attr := unix.PerfEventAttr{
		Type:        unix.PERF_TYPE_SOFTWARE,
		Config:      unix.PERF_COUNT_SW_CPU_CLOCK,
		Sample:      uint64(period),
		Sample_type: sampleFields,
		Clockid:     unix.CLOCK_MONOTONIC, // the default clock may differ between cores
		Bits: unix.PerfBitInherit | unix.PerfBitExcludeHv | unix.PerfBitExcludeIdle | unix.PerfBitUseClockID |
			unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask | unix.PerfBitSampleIDAll,
	}
	attr.Size = uint32(unsafe.Sizeof(attr))
	if e.stackSize > 0 {
		attr.Sample_type |= stackFields
		attr.Sample_regs_user, attr.Sample_stack_user = sampledRegisters, uint32(e.stackSize)
	}
	if e.userOnly {
		attr.Bits |= unix.PerfBitExcludeKernel | unix.PerfBitExcludeCallchainKernel
	}
	fd, err := unix.PerfEventOpen(&attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	return fd, os.NewSyscallError("perf_event_open", err)
}

// connect sends an event's records to its core's ring, which outlives the thread that it was made for.
func (e *events) connect(fd, cpu int) error {
	if shared := e.rings[cpu]; shared != nil {
		return os.NewSyscallError("ioctl", unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, shared.fd))
	}
	first, err := newRing(fd, e.ringSize)
	if err == nil {
		e.rings[cpu] = first
	}
	return err
}

// read empties the rings.
func (e *events) read() {
	for cpu, ring := range e.rings {
		for r := range records(ring.read(), cpu) {
			e.pending = append(e.pending, r)
			e.newest = max(e.newest, r.time)
		}
	}
}

// take hands over the records up to a time, oldest first.
func (e *events) take(until uint64) []record {
	slices.SortStableFunc(e.pending, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	n := sort.Search(len(e.pending), func(i int) bool { return e.pending[i].time > until })
	taken := e.pending[:n]
	e.pending = e.pending[n:]
	return taken
}

func (e *events) disable() {
	for _, fd := range e.fds {
		_ = unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_DISABLE, 0) // closing ends it too, only later
	}
}

func (e *events) close() error {
	var errs []error
	for _, ring := range e.rings {
		errs = append(errs, unix.Munmap(ring.memory))
	}
	for _, fd := range e.fds {
		errs = append(errs, unix.Close(fd))
	}
	e.fds, e.rings = nil, map[int]*ring{}
	return errors.Join(errs...)
}

//go:build linux

package sampler

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	smallestRing = 32 << 10
	// usualRing is half of what a user may lock for each core by default, which leaves room for a second sampler.
	usualRing   = 256 << 10
	largestRing = 4 << 20
	// maxLocked is for all rings together, unless they are of the usual size.
	maxLocked = 128 << 20
	// largestStack is the most that a sample copies of a stack. With half of it, a quarter of haproxy's stacks under TLS are cut.
	largestStack = 16 << 10
)

var errNoRing = errors.New("no memory could be locked for the samples; raise kernel.perf_event_mlock_kb or ulimit -l")

// A ring is the memory through which the kernel hands over one core's records.
type ring struct {
	fd     int
	memory []byte // a page of control words, then the data
}

// ringSize takes at most half of what may be locked, so that both sides of a pair see equally deep.
func ringSize(cores int) int {
	allowed := uint64(maxLocked)
	var limit unix.Rlimit
	if !mayLockAnything() && unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil {
		allowed = min(allowed, limit.Cur/2)
	}
	size := largestRing
	for size > usualRing && uint64(size*cores) > allowed {
		size /= 2
	}
	return size
}

func mayLockAnything() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0
}

// stackSize is how much of the stack a sample copies, so that a ring lasts for about 100 ms.
func stackSize(ringSize int) int {
	if runtime.GOARCH != "amd64" {
		return 0
	}
	return min(ringSize/256, largestStack)
}

func newRing(fd, size int) (*ring, error) {
	memory, err := unix.Mmap(fd, 0, os.Getpagesize()+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoRing, err)
	}
	return &ring{fd: fd, memory: memory}, nil
}

// read copies out the whole records that have been written, and gives their room back.
func (r *ring) read() []byte {
	control := (*unix.PerfEventMmapPage)(unsafe.Pointer(&r.memory[0]))
	data := r.memory[os.Getpagesize():]
	size := uint64(len(data))
	head, tail := atomic.LoadUint64(&control.Data_head), control.Data_tail
	start := tail % size
	end := start + head - tail
	written := slices.Concat(data[start:min(end, size)], data[:max(end, size)-size])
	atomic.StoreUint64(&control.Data_tail, head)
	return written
}

//go:build linux

package sampler

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ringSize is half of what a user may lock for each core by default, which leaves room for a second sampler.
const ringSize = 256 << 10

var errNoRing = errors.New("no memory could be locked for the samples; raise kernel.perf_event_mlock_kb or ulimit -l")

// A ring is the memory through which the kernel hands over one core's records.
type ring struct {
	fd     int
	memory []byte // a page of control words, then the data
}

func newRing(fd int) (*ring, error) {
	page := os.Getpagesize()
	for size := ringSize; ; size /= 2 {
		memory, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err == nil {
			return &ring{fd: fd, memory: memory}, nil
		}
		if size <= max(page, ringSize/8) {
			return nil, fmt.Errorf("%w: %w", errNoRing, err)
		}
	}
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

//go:build linux

package sampler

import (
	"encoding/binary"
	"iter"
	"slices"

	"golang.org/x/sys/unix"
)

// These fields decide the layouts below, which perf_event_open(2) describes.
const (
	sampleFields = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_ID | unix.PERF_SAMPLE_CALLCHAIN
	stackFields  = unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
)

// A record is one message from the kernel.
type record struct {
	kind uint32
	misc uint16
	cpu  int
	time uint64
	body []byte
}

func records(data []byte, cpu int) iter.Seq[record] {
	const header = 8
	return func(yield func(record) bool) {
		for len(data) > 0 {
			size := binary.NativeEndian.Uint16(data[6:])
			r := record{kind: binary.NativeEndian.Uint32(data), misc: binary.NativeEndian.Uint16(data[4:]), cpu: cpu, body: data[header:size]}
			if r.kind == unix.PERF_RECORD_SAMPLE {
				r.time = r.uint64(8)
			} else {
				r.time = r.uint64(len(r.body) - 16) // the others end with the time and the event
			}
			if !yield(r) {
				return
			}
			data = data[size:]
		}
	}
}

func (r record) uint32(at int) uint32 { return binary.NativeEndian.Uint32(r.body[at:]) }
func (r record) uint64(at int) uint64 { return binary.NativeEndian.Uint64(r.body[at:]) }

// pid is the process of a sample, mmap, comm, fork or exit record.
func (r record) pid() int { return int(r.uint32(0)) }

// lost is the count in a lost record.
func (r record) lost() int64 { return int64(r.uint64(8)) }

// task reads a fork or exit record.
func (r record) task() (parent, tid int) { return int(r.uint32(4)), int(r.uint32(8)) }

// A sample is a thread at one instant.
type sample struct {
	tid          int
	event        uint64     // an inherited event goes by the ID of the one that was opened
	kernel, user []uint64   // the kernel's call chains, each from the PC outwards
	state        *userState // nil unless a stack was copied from a 64-bit process
}

// sample reads a sample record.
func (r record) sample() sample {
	s := sample{tid: int(r.uint32(4)), event: r.uint64(16)}
	chain := make([]uint64, r.uint64(24))
	for i := range chain {
		chain[i] = r.uint64(32 + 8*i)
	}
	if at := slices.IndexFunc(chain, func(a uint64) bool { return int64(a) == unix.PERF_CONTEXT_USER }); at >= 0 {
		chain, s.user = chain[:at], chain[at+1:]
	}
	if len(chain) > 0 {
		s.kernel = chain[1:] // after its marker
	}
	rest := cursorAt(r.body, 32+8*r.uint64(24))
	if rest.fixed(8) == unix.PERF_SAMPLE_REGS_ABI_64 {
		s.state = &userState{}
		for _, number := range dwarfNumbers {
			s.state.registers[number] = rest.fixed(8)
		}
		room := rest.bytes(rest.fixed(8))
		s.state.stack, s.state.base = room[:rest.fixed(8)], s.state.registers[regSP]
	}
	return s
}

// region reads an mmap2 record.
func (r record) region() region {
	return region{
		start: r.uint64(8), end: r.uint64(8) + r.uint64(16), offset: r.uint64(24),
		id:   fileID{device: unix.Mkdev(r.uint32(32), r.uint32(36)), inode: r.uint64(40)},
		path: unix.ByteSliceToString(r.body[64:]),
	}
}

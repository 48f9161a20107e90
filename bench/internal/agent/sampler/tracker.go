//go:build linux

package sampler

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A region is executable memory, as the kernel describes it.
type region struct {
	start, end, offset uint64
	id                 fileID
	path               string
}

// A mapping says which part of a file is at which addresses.
type mapping struct {
	start, end, offset uint64
	file               *file
}

// tracked is a process.
type tracked struct {
	mappings []mapping // the last hides those before it
	// threads holds, for each thread and core, the event whose samples count.
	// A thread that was born during Start has both an inherited event and its own.
	threads map[int]map[int]uint64
}

// A tracker follows processes through their records, to turn each address into a place in a file.
type tracker struct {
	processes map[int]*tracked
	throttled map[int]uint64 // since when, by core
	files     *files
	rules     *rules
	stacks    *stacks
}

func newTracker(pids []int) *tracker {
	return &tracker{processes: map[int]*tracked{}, throttled: map[int]uint64{}, files: newFiles(pids), rules: newRules(), stacks: newStacks()}
}

func (t *tracker) process(pid int) *tracked {
	if t.processes[pid] == nil {
		t.processes[pid] = &tracked{threads: map[int]map[int]uint64{}}
	}
	return t.processes[pid]
}

// adopt reads what a process had mapped before it was sampled.
func (t *tracker) adopt(pid int, tids []int) {
	for _, tid := range tids {
		t.process(pid).threads[tid] = map[int]uint64{}
	}
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return // it has exited
	}
	listed, _ := proc.ProcMaps() // likewise
	for _, m := range listed {
		if m.Perms.Execute {
			t.mapped(pid, region{uint64(m.StartAddr), uint64(m.EndAddr), uint64(m.Offset), fileID{m.Dev, m.Inode}, m.Pathname})
		}
	}
}

func (t *tracker) apply(records ...record) {
	for _, r := range records {
		switch r.kind {
		case unix.PERF_RECORD_SAMPLE:
			t.sampled(r)
		case unix.PERF_RECORD_MMAP2:
			t.mapped(r.pid(), r.region())
		case unix.PERF_RECORD_COMM:
			if r.misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
				t.process(r.pid()).mappings = nil
			}
		case unix.PERF_RECORD_FORK:
			t.forked(r)
		case unix.PERF_RECORD_EXIT:
			t.exited(r)
		case unix.PERF_RECORD_LOST:
			t.stacks.lost += r.lost()
		case unix.PERF_RECORD_THROTTLE:
			t.throttled[r.cpu] = r.time
		case unix.PERF_RECORD_UNTHROTTLE:
			// Throttling ends at the next tick. For any longer, the thread was not running.
			const longestTick = 10 * time.Millisecond
			t.stacks.lost += int64(min(time.Duration(r.time-t.throttled[r.cpu]), longestTick) / period)
		}
	}
}

func (t *tracker) mapped(pid int, r region) {
	p := t.process(pid)
	p.mappings = slices.DeleteFunc(p.mappings, func(m mapping) bool { return r.start <= m.start && m.end <= r.end })
	p.mappings = append(p.mappings, mapping{r.start, r.end, r.offset, t.files.find(pid, r)})
}

func (t *tracker) forked(r record) {
	parent, tid := r.task()
	child := t.process(r.pid())
	child.threads[tid] = map[int]uint64{}
	if from := t.processes[parent]; from != nil && from != child {
		child.mappings = slices.Clone(from.mappings)
	}
}

func (t *tracker) exited(r record) {
	_, tid := r.task()
	p := t.process(r.pid())
	delete(p.threads, tid)
	if len(p.threads) == 0 {
		delete(t.processes, r.pid())
	}
}

func (t *tracker) sampled(r record) {
	s := r.sample()
	p := t.process(r.pid())
	if p.threads[s.tid] == nil {
		p.threads[s.tid] = map[int]uint64{}
	}
	if counted, seen := p.threads[s.tid][r.cpu]; seen && counted != s.event {
		return
	}
	p.threads[s.tid][r.cpu] = s.event

	w := walk{process: p, rules: t.rules}
	var end ending
	if s.state != nil {
		end = w.unwind(s.state, s.user)
	} else {
		end = w.trust(s.user)
	}
	if len(w.frames) > 0 {
		t.stacks.ended[end]++
	}
	t.stacks.add(append(kernelFrames(s.kernel), w.frames...))
}

func kernelFrames(chain []uint64) []frame {
	frames := make([]frame, len(chain))
	for i, address := range chain {
		frames[i] = frame{kernel, address - uint64(min(i, 1))} // a return address counts as its call
	}
	return frames
}

func (p *tracked) locate(address uint64) (frame, bool) {
	for _, m := range slices.Backward(p.mappings) {
		switch {
		case address < m.start || address >= m.end:
		case m.file == anonymous:
			return frame{file: anonymous}, true
		case m.file == vdso && address <= math.MaxUint32:
			return frame{file: vdso}, true // a 32-bit process has other code there than the agent
		default:
			return frame{m.file, address - m.start + m.offset}, true
		}
	}
	return frame{}, false
}

//go:build linux

package sampler

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
)

// attach opens events on every thread. A thread inherits them only if its parent had them
// when it was born, so further passes look for those that were born meanwhile.
func (s *Sampler) attach(pids []int) error {
	const passes = 3
	attached := map[int]bool{}
	for range passes {
		for _, pid := range trees(pids) {
			if err := s.attachProcess(pid, attached); err != nil {
				return explain(err)
			}
		}
	}
	if len(s.events.fds) == 0 {
		return errors.New("none of the processes to sample is running")
	}
	return nil
}

func trees(roots []int) []int {
	var all []int
	listed := map[int]bool{}
	for _, root := range roots {
		if listed[root] {
			continue
		}
		for _, pid := range process.Tree(root) {
			listed[pid] = true
			all = append(all, pid)
		}
	}
	return all
}

func (s *Sampler) attachProcess(pid int, attached map[int]bool) error {
	threads, err := procfs.AllThreads(pid)
	if errors.Is(err, unix.EMFILE) {
		return err
	}
	var added []int
	for _, thread := range threads {
		if attached[thread.PID] {
			continue
		}
		if err := s.events.attach(thread.PID); err != nil {
			return err
		}
		attached[thread.PID] = true
		added = append(added, thread.PID)
		s.events.read() // or the rings would overflow while many threads are attached
	}
	if len(added) > 0 {
		// After attaching, so that each mapping is either listed or reported.
		s.tracker.adopt(pid, added)
	}
	return nil
}

// explain says which setting would let sampling start.
func explain(err error) error {
	switch {
	case errors.Is(err, errNoRing):
		return err
	case errors.Is(err, unix.EMFILE):
		return fmt.Errorf("sampling needs an open file for each thread on each core; "+
			"give the target fewer cores, or raise the hard limit with ulimit -n: %w", unix.EMFILE)
	case denied(err), errors.Is(err, unix.ENOSYS), errors.Is(err, unix.ENOENT):
		return fmt.Errorf("this host does not allow sampling (%w): kernel.perf_event_paranoid is %s, "+
			"and must be 2 or less unless bench runs as root or with CAP_PERFMON; "+
			"another user's process always needs root, or CAP_PERFMON with CAP_SYS_PTRACE; "+
			"if bench runs in a container, its seccomp profile must allow perf_event_open", err, paranoia())
	}
	return fmt.Errorf("start sampling: %w", err)
}

func denied(err error) bool { return errors.Is(err, os.ErrPermission) }

func paranoia() string {
	text, err := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if err != nil {
		return "missing, as in a kernel without perf events"
	}
	return strings.TrimSpace(string(text))
}

//go:build linux

package process

import (
	"errors"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// tick is the unit of times in /proc.
const tick = 10 * time.Millisecond

var errStopped = errors.New("the process has been stopped")

// Processes lists the program's processes, parents first.
func (p *Process) Processes() ([]int, error) {
	select {
	case <-p.cleared:
		// The supervisor's PID may be another's by now.
		return nil, errStopped
	default:
		return descendants(p.supervisor.Process.Pid), nil
	}
}

// Usage reads what the whole tree has used, the CPU time of exited processes
// included. Without a cgroup, a page that several processes share counts for each.
func (p *Process) Usage() (store.Usage, error) {
	if p.group != nil {
		return p.group.Usage()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A process's time passes to whoever waits for it. Reading parents first can
	// miss it for one reading, but cannot count it twice.
	total := store.Usage{CPU: reapedCPU(p.supervisor.Process.Pid)}
	pids, err := p.Processes()
	if err != nil {
		return store.Usage{}, err
	}
	for _, pid := range pids {
		total.CPU += reapedCPU(pid)
		if usage, err := host.ProcessUsage(pid); err == nil {
			total.CPU += usage.CPU
			total.Memory += usage.Memory
		}
	}
	p.cpu = max(p.cpu, total.CPU)
	total.CPU = p.cpu
	return total, nil
}

// reapedCPU is the time of the children that a process has waited for.
func reapedCPU(pid int) time.Duration {
	stat, _ := readStat(pid)
	return time.Duration(stat.CUTime+stat.CSTime) * tick
}

// Confinement reads back from the kernel the limits in force. It works until
// Stop. Once every process has exited, CPUs is the last that was read.
func (p *Process) Confinement() (store.Confinement, error) {
	pids, err := p.Processes()
	if err != nil {
		return store.Confinement{}, err
	}
	confinement := store.Confinement{Unenforced: p.unenforced}
	if p.group != nil {
		if confinement, err = GroupConfinement(p.group, pids); err != nil {
			return store.Confinement{}, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if cpus := Affinity(pids); len(cpus) > 0 {
		p.cpus = cpus
	}
	confinement.CPUs = slices.Clone(p.cpus)
	return confinement, nil
}

// GroupConfinement reads a group's limits, and counts the processes that have escaped from it.
func GroupConfinement(group cgroup.Reader, pids []int) (store.Confinement, error) {
	confinement, err := group.Confinement()
	if err != nil {
		return confinement, err
	}
	// Listed after the processes, so that one born in between is not taken to have escaped.
	inGroup, err := group.Processes()
	for _, pid := range pids {
		if !slices.Contains(inGroup, pid) && running(pid) {
			confinement.Escaped++
		}
	}
	return confinement, err
}

// Affinity lists every core on which some thread of the processes may run.
func Affinity(pids []int) []int {
	var union []int
	for _, pid := range pids {
		for _, tid := range threads(pid) {
			cpus, _ := host.ThreadCPUs(tid) // it may have exited
			union = append(union, cpus...)
		}
	}
	slices.Sort(union)
	return slices.Compact(union)
}

//go:build linux

package process

import (
	"time"

	"github.com/prometheus/procfs"
)

// Queued adds up how long the tree's living threads have waited for a core.
func (p *Process) Queued() time.Duration {
	pids, _ := p.Processes() // one that was stopped has no threads
	return Queued(pids)
}

// Queued adds up how long the living threads of some processes have waited for a core. It is 0 where the kernel does not count that.
func Queued(pids []int) (total time.Duration) {
	for _, pid := range pids {
		all, _ := procfs.AllThreads(pid)
		for _, thread := range all {
			if times, err := thread.Schedstat(); err == nil {
				total += time.Duration(times.WaitingNanoseconds)
			}
		}
	}
	return total
}

// Package host reads this machine's description, counters and free space, flushes its disks,
// and places this process on its cores. On other systems than Linux, it only describes the machine.
// Of bench it imports only result, store and cgroup.
package host

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// PhysicalCores groups cpus by the core that they share, as sysfs tells. For each core it also returns
// all of its hardware threads, in cpus or not. Where the topology is hidden, each CPU counts as a core.
func PhysicalCores(sysfs fs.FS, cpus []int) (cores, threads [][]int) {
	for _, cpu := range cpus {
		core := slices.IndexFunc(threads, func(known []int) bool { return slices.Contains(known, cpu) })
		if core < 0 {
			core, cores, threads = len(cores), append(cores, nil), append(threads, threadsOf(sysfs, cpu))
		}
		cores[core] = append(cores[core], cpu)
	}
	return cores, threads
}

// threadsOf reads a list such as "0-1" or "0,64".
func threadsOf(sysfs fs.FS, cpu int) (threads []int) {
	list, _ := fs.ReadFile(sysfs, fmt.Sprintf("devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
	for span := range strings.SplitSeq(string(list), ",") {
		var first, last int
		if read, _ := fmt.Sscanf(span, "%d-%d", &first, &last); read > 0 {
			for thread := first; thread <= max(first, last); thread++ {
				threads = append(threads, thread)
			}
		}
	}
	if !slices.Contains(threads, cpu) {
		return []int{cpu}
	}
	return threads
}

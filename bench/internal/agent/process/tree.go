//go:build linux

package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
)

// Any process can exit while it is being read, so what cannot be read here is left out.

// Tree lists a process and those below it, parents first.
func Tree(root int) []int { return append([]int{root}, descendants(root)...) }

// descendants lists the processes below root, parents first.
func descendants(root int) []int {
	if kernelListsChildren() {
		return walk(root, listedChildren)
	}
	return walk(root, scannedChildren())
}

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func walk(root int, children func(pid int) []int) []int {
	found := []int{root}
	// A process that is adopted during the walk shows up twice.
	seen := map[int]bool{root: true}
	for i := 0; i < len(found); i++ {
		for _, child := range children(found[i]) {
			if !seen[child] {
				seen[child] = true
				found = append(found, child)
			}
		}
	}
	return found[1:]
}

func listedChildren(pid int) []int {
	var children []int
	for _, tid := range threads(pid) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, tid))
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// scannedChildren reads every process of the machine, for kernels without CONFIG_PROC_CHILDREN.
func scannedChildren() func(pid int) []int {
	children := map[int][]int{}
	all, _ := procfs.AllProcs()
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], proc.PID)
		}
	}
	return func(pid int) []int { return children[pid] }
}

func threads(pid int) []int {
	all, _ := procfs.AllThreads(pid)
	tids := make([]int, len(all))
	for i, thread := range all {
		tids[i] = thread.PID
	}
	return tids
}

func readStat(pid int) (procfs.ProcStat, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return proc.Stat()
}

// running is false from the moment that a process begins to exit, which is
// before it leaves its cgroup or closes its files.
func running(pid int) bool {
	const exiting = 0x4 // PF_EXITING
	stat, err := readStat(pid)
	return err == nil && stat.Flags&exiting == 0
}

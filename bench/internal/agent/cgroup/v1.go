//go:build linux

package cgroup

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// v1Unlimited is below what v1 reports for no memory limit, at any page size.
const v1Unlimited = 1 << 62

// v1 is a group's directory for each controller. Co-mounted controllers share
// one, and cpuset is empty where it is not mounted.
type v1 struct{ cpu, cpuacct, memory, cpuset string }

func (g v1) dirs() []string {
	var dirs []string
	for _, dir := range []string{g.cpu, g.cpuacct, g.memory, g.cpuset} {
		if dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (g v1) child(name string) hierarchy {
	for _, dir := range []*string{&g.cpu, &g.cpuacct, &g.memory, &g.cpuset} {
		if *dir != "" {
			*dir = filepath.Join(*dir, name)
		}
	}
	return g
}

func (v1) prepare() error { return nil }

func (g v1) limit(limits spec.Limits, cpus []int) error {
	var w writer
	quota, period := Bandwidth(limits)
	w.set(g.cpu, "cpu.cfs_period_us", period)
	if limits.CPUs != 0 {
		w.set(g.cpu, "cpu.cfs_quota_us", quota)
	}
	if limits.Memory != 0 {
		w.set(g.memory, "memory.limit_in_bytes", limits.Memory)
		if exists(g.memory, "memory.memsw.limit_in_bytes") {
			w.set(g.memory, "memory.memsw.limit_in_bytes", limits.Memory)
		} else {
			// Without swap accounting, this keeps the group from swapping past its limit.
			w.set(g.memory, "memory.swappiness", 0)
		}
	}
	var r reader
	if g.cpuset != "" {
		// A new cpuset admits no process until both files are filled in.
		parent := filepath.Dir(g.cpuset)
		w.set(g.cpuset, "cpuset.mems", r.text(parent, "cpuset.mems"))
		w.set(g.cpuset, "cpuset.cpus", cmp.Or(CPUList(cpus), r.text(parent, "cpuset.cpus")))
	}
	return cmp.Or(r.err, w.err)
}

func (g v1) usage() (store.Usage, error) {
	var r reader
	used := r.number(g.cpuacct, "cpuacct.usage")
	cpu := r.counters(g.cpu, "cpu.stat")
	memory := r.counters(g.memory, "memory.stat")
	return store.Usage{
		CPU:              time.Duration(used),
		Memory:           memory["total_rss"] + memory["total_shmem"],
		Periods:          cpu["nr_periods"],
		ThrottledPeriods: cpu["nr_throttled"],
	}, r.err
}

func (g v1) confinement() (store.Confinement, error) {
	var r reader
	confinement := store.Confinement{
		Cgroup:   "v1",
		Quota:    time.Duration(max(r.number(g.cpu, "cpu.cfs_quota_us"), 0)) * time.Microsecond,
		Period:   time.Duration(r.number(g.cpu, "cpu.cfs_period_us")) * time.Microsecond,
		OOMKills: r.counters(g.memory, "memory.oom_control")["oom_kill"],
	}
	if limit := r.number(g.memory, "memory.limit_in_bytes"); limit < v1Unlimited {
		confinement.Memory = limit
	}
	return confinement, r.err
}

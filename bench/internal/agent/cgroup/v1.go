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
	if err := g.limitCPU(limits); err != nil {
		return err
	}
	if err := g.limitMemory(limits.Memory); err != nil {
		return err
	}
	return g.limitCores(cpus)
}

func (g v1) limitCPU(limits spec.Limits) error {
	quota, period := Bandwidth(limits)
	if err := write(g.cpu, "cpu.cfs_period_us", period); err != nil || limits.CPUs == 0 {
		return err
	}
	return write(g.cpu, "cpu.cfs_quota_us", quota)
}

func (g v1) limitMemory(bytes int64) error {
	if bytes == 0 {
		return nil
	}
	if err := write(g.memory, "memory.limit_in_bytes", bytes); err != nil {
		return err
	}
	if exists(g.memory, "memory.memsw.limit_in_bytes") {
		return write(g.memory, "memory.memsw.limit_in_bytes", bytes)
	}
	// Without swap accounting, this keeps the group from swapping past its limit.
	return write(g.memory, "memory.swappiness", 0)
}

// limitCores fills in both files, since a new cpuset admits nobody until then.
func (g v1) limitCores(cpus []int) error {
	if g.cpuset == "" {
		return nil
	}
	var r reader
	parent := filepath.Dir(g.cpuset)
	nodes, inherited := r.text(parent, "cpuset.mems"), r.text(parent, "cpuset.cpus")
	if r.err != nil {
		return r.err
	}
	if err := write(g.cpuset, "cpuset.mems", nodes); err != nil {
		return err
	}
	return write(g.cpuset, "cpuset.cpus", cmp.Or(CPUList(cpus), inherited))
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

//go:build linux

// Package cgroup limits and accounts for a process tree with Linux control
// groups, v1 or v2. It makes groups only below this process's own, and reads
// those of containers. Of bench it imports only spec and store.
//
// It writes the few files itself: containerd/cgroups enables controllers in
// every ancestor of a v2 group, and those are not ours to change.
package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// defaultPeriod is the kernel's own.
const defaultPeriod = 100 * time.Millisecond

// hierarchy is a group's place in the file system, in one version of the interface.
type hierarchy interface {
	// dirs lists the group's distinct directories.
	dirs() []string
	child(name string) hierarchy
	// prepare makes the group fit to have limited children.
	prepare() error
	limit(limits spec.Limits, cpus []int) error
	usage() (store.Usage, error)
	confinement() (store.Confinement, error)
}

// Group is a cgroup that this process made or, behind a Reader, that of a container.
type Group struct {
	place hierarchy
	// locks tell other processes that the group's owner is alive.
	locks []*os.File
}

// New makes an empty group with the given limits, of which a zero one is
// unlimited. The group is confined to cpus where the cpuset controller is at hand.
//
// Under v2, this process may have to move to a leaf below its own group, and
// kernels before 6.2 then reset its CPU affinity.
func New(limits spec.Limits, cpus []int) (*Group, error) {
	parent, err := home()
	if err != nil {
		return nil, err
	}
	if err := parent.prepare(); err != nil {
		return nil, err
	}
	group, err := claim(parent)
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		return nil, errors.New("this user has no permission to make a cgroup; run bench as root")
	}
	if err != nil {
		return nil, err
	}
	if err := group.place.limit(limits, cpus); err != nil {
		return nil, errors.Join(fmt.Errorf("set limits: %w", err), group.Remove())
	}
	return group, nil
}

// Add moves a process, with all its threads, into the group.
func (g *Group) Add(pid int) error {
	for _, dir := range g.Dirs() {
		if err := write(dir, procsFile, pid); err != nil {
			return fmt.Errorf("enter cgroup: %w", err)
		}
	}
	return nil
}

// Dirs lists the group's directories: one under v2, one per hierarchy under v1.
func (g *Group) Dirs() []string { return g.place.dirs() }

// Processes lists the processes that are in or below the group in every hierarchy.
func (g *Group) Processes() ([]int, error) {
	var inGroup []int
	for i, dir := range g.Dirs() {
		pids, err := processesBelow(dir)
		if err != nil {
			return nil, fmt.Errorf("list the cgroup's processes: %w", err)
		}
		if i == 0 {
			inGroup = pids
			continue
		}
		inGroup = slices.DeleteFunc(inGroup, func(pid int) bool { return !slices.Contains(pids, pid) })
	}
	return inGroup, nil
}

// Usage reads what the group's processes, past and present, have used.
func (g *Group) Usage() (store.Usage, error) {
	usage, err := g.place.usage()
	if err != nil {
		return store.Usage{}, fmt.Errorf("read cgroup usage: %w", err)
	}
	return usage, nil
}

// Confinement reads back the group's version, limits and OOM kills. The kernel
// rounds the quota to microseconds and the memory limit down to whole pages.
func (g *Group) Confinement() (store.Confinement, error) {
	confinement, err := g.place.confinement()
	if err != nil {
		return store.Confinement{}, fmt.Errorf("read cgroup limits: %w", err)
	}
	return confinement, nil
}

// Remove kills whatever is in the group and deletes it. It may be called again.
func (g *Group) Remove() error {
	defer g.unlock()
	return Destroy(g.Dirs())
}

// Bandwidth gives the CPU quota and its period in microseconds.
func Bandwidth(limits spec.Limits) (quota, period int64) {
	period = cmp.Or(limits.CPUPeriod.Microseconds(), defaultPeriod.Microseconds())
	return int64(math.Round(limits.CPUs * float64(period))), period
}

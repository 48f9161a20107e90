//go:build linux

package cgroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Reader reads a group, whoever made it. The methods are those of Group.
type Reader interface {
	Processes() ([]int, error)
	Usage() (store.Usage, error)
	Confinement() (store.Confinement, error)
}

// OfContainer finds the group that an engine made for a container, from one of
// its processes. Engines name a group after the container's ID, which tells it
// from that of an unrelated process with the PID that a remote engine reported.
func OfContainer(pid int, id string) (Reader, error) {
	groups, mounts, err := readGroups(procfs.NewProc(pid))
	if err != nil {
		return nil, fmt.Errorf("find the container's cgroup: %w", err)
	}
	place, err := locateContainer(groups, mounts, id)
	if err != nil {
		return nil, fmt.Errorf("find the cgroup of process %d: %w", pid, err)
	}
	return &Group{place: place}, nil
}

func locateContainer(groups []procfs.Cgroup, mounts []*procfs.MountInfo, id string) (hierarchy, error) {
	var named []procfs.Cgroup
	for _, group := range groups {
		steps := strings.Split(group.Path, "/")
		// An init system in the container moves itself to a group further down.
		if i := slices.IndexFunc(steps, func(step string) bool { return strings.Contains(step, id) }); i >= 0 {
			group.Path = strings.Join(steps[:i+1], "/")
			named = append(named, group)
		}
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("none is named after container %.12s", id)
	}
	return locate(named, mounts)
}

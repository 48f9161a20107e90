//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// home is the group in which this process began. It is found once, since
// under v2 the process may later move to a leaf below it.
var home = sync.OnceValues(current)

// current is the group in which a child of this process would begin.
func current() (hierarchy, error) {
	groups, mounts, err := readGroups(procfs.Self())
	if err != nil {
		return nil, fmt.Errorf("find own cgroup: %w", err)
	}
	return locate(groups, mounts)
}

// readGroups returns the groups of a process that was found without error, and this process's mounts.
func readGroups(proc procfs.Proc, err error) ([]procfs.Cgroup, []*procfs.MountInfo, error) {
	if err != nil {
		return nil, nil, err
	}
	groups, groupsErr := proc.Cgroups()
	mounts, err := procfs.GetMounts()
	return groups, mounts, errors.Join(groupsErr, err)
}

// locate picks v1 wherever that holds the CPU or memory controller, as on a
// hybrid machine, whose v2 hierarchy then cannot have it.
func locate(groups []procfs.Cgroup, mounts []*procfs.MountInfo) (hierarchy, error) {
	var unified string
	legacy := map[string]string{}
	for _, group := range groups {
		if group.HierarchyID == 0 {
			unified = directory(mounts, "", group.Path)
		}
		for _, controller := range group.Controllers {
			legacy[controller] = directory(mounts, controller, group.Path)
		}
	}
	_, cpu := legacy["cpu"]
	_, memory := legacy["memory"]
	if !cpu && !memory {
		if unified == "" {
			return nil, errors.New("the process's cgroup is not mounted")
		}
		return v2(unified), nil
	}
	for _, controller := range []string{"cpu", "cpuacct", "memory"} {
		if legacy[controller] == "" {
			return nil, fmt.Errorf("the cgroup v1 %s controller is not mounted", controller)
		}
	}
	return v1{cpu: legacy["cpu"], cpuacct: legacy["cpuacct"], memory: legacy["memory"], cpuset: legacy["cpuset"]}, nil
}

// unescape undoes the quoting of paths in mountinfo.
var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

// directory finds where a group is mounted, for a v1 controller or, given
// none, for v2. In a container, a mount's root is often the group itself.
func directory(mounts []*procfs.MountInfo, controller, group string) string {
	// A group outside the cgroup namespace shows as /../name.
	if slices.Contains(strings.Split(group, "/"), "..") {
		return ""
	}
	// Later mounts hide earlier ones.
	for _, mount := range slices.Backward(mounts) {
		_, attached := mount.SuperOptions[controller]
		matches := mount.FSType == "cgroup" && attached || mount.FSType == "cgroup2" && controller == ""
		if !matches {
			continue
		}
		root := strings.TrimSuffix(unescape(mount.Root), "/")
		if rest, ok := strings.CutPrefix(group+"/", root+"/"); ok {
			return filepath.Join(unescape(mount.MountPoint), rest)
		}
	}
	return ""
}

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

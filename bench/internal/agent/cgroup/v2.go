//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	subtreeFile = "cgroup.subtree_control"
	// leafName is where this process goes to leave its own group empty. It
	// lasts until whoever made that group removes it.
	leafName = "bench-agent"
)

// v2 is a group's directory in the unified hierarchy.
type v2 string

// NeedsScope reports whether this is cgroup v2 and a child of this process
// could not make a limited group where it starts. Sharing a group with its
// parent, it could do so only in the root group.
func NeedsScope() bool {
	place, _ := current()
	group, ok := place.(v2)
	return ok && (group.lacks(subtreeFile) != "" || unix.Access(string(group), unix.W_OK) != nil)
}

func (g v2) dirs() []string { return []string{string(g)} }

func (g v2) child(name string) hierarchy { return v2(filepath.Join(string(g), name)) }

// lacks names a needed controller that a file does not list.
func (g v2) lacks(file string) string {
	listed := new(reader).words(string(g), file)
	for _, controller := range []string{"cpu", "memory"} {
		if !slices.Contains(listed, controller) {
			return controller
		}
	}
	return ""
}

// errShared is what a user meets who has come in through su or cron, or who is in a container.
var errShared = errors.New("bench shares its cgroup with other programs, and systemd did not give it one of its own; " +
	"run it from a normal login (such as ssh, but not su) on a machine with systemd")

var preparing sync.Mutex

func (g v2) prepare() error {
	preparing.Lock()
	defer preparing.Unlock()
	dir := string(g)
	if g.lacks(subtreeFile) == "" {
		return nil
	}
	// Only the root group, which has no type, may hold both processes and limited children.
	isRoot := !exists(dir, "cgroup.type")
	// This comes first, since a shared group often lacks the controllers too, and delegating them would not help.
	if !isRoot {
		if err := g.checkAlone(); err != nil {
			return err
		}
	}
	if controller := g.lacks("cgroup.controllers"); controller != "" {
		return fmt.Errorf("the cgroup v2 %s controller is not delegated to this process; "+
			"run bench as root, or set \"Delegate=cpu memory pids\" with `sudo systemctl edit user@.service` and reboot", controller)
	}
	if !isRoot {
		if err := g.moveToLeaf(); err != nil {
			return err
		}
	}
	if err := write(dir, subtreeFile, "+cpu +memory"); err != nil {
		return fmt.Errorf("enable cgroup controllers: %w", err)
	}
	if slices.Contains(new(reader).words(dir, "cgroup.controllers"), "cpuset") {
		_ = write(dir, subtreeFile, "+cpuset") // CPU affinity stands in for it
	}
	return nil
}

// checkAlone refuses a group that holds other processes, since they are not ours to move.
func (g v2) checkAlone() error {
	var r reader
	self := strconv.Itoa(os.Getpid())
	shared := slices.ContainsFunc(r.words(string(g), procsFile), func(pid string) bool { return pid != self })
	if r.err != nil {
		return fmt.Errorf("list own cgroup: %w", r.err)
	}
	if shared {
		return errShared
	}
	return nil
}

// moveToLeaf moves this process to a leaf, so that its own group is empty.
func (g v2) moveToLeaf() error {
	leaf := filepath.Join(string(g), leafName)
	if err := os.Mkdir(leaf, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make cgroup: %w", err)
	}
	if err := write(leaf, procsFile, os.Getpid()); err != nil {
		return fmt.Errorf("move to a leaf cgroup: %w", err)
	}
	return nil
}

func (g v2) limit(limits spec.Limits, cpus []int) error {
	var w writer
	dir := string(g)
	quota, period := Bandwidth(limits)
	share := fmt.Sprintf("%d %d", quota, period)
	if limits.CPUs == 0 {
		share = fmt.Sprintf("max %d", period)
	}
	w.set(dir, "cpu.max", share)
	if limits.Memory != 0 {
		w.set(dir, "memory.max", limits.Memory)
		if exists(dir, "memory.swap.max") {
			w.set(dir, "memory.swap.max", 0)
		}
	}
	if len(cpus) > 0 && exists(dir, "cpuset.cpus") {
		w.set(dir, "cpuset.cpus", CPUList(cpus))
	}
	return w.err
}

func (g v2) usage() (store.Usage, error) {
	var r reader
	cpu := r.counters(string(g), "cpu.stat")
	memory := r.counters(string(g), "memory.stat")
	return store.Usage{
		CPU:              time.Duration(cpu["usage_usec"]) * time.Microsecond,
		Memory:           memory["anon"] + memory["shmem"],
		Periods:          cpu["nr_periods"],
		ThrottledPeriods: cpu["nr_throttled"],
	}, r.err
}

func (g v2) confinement() (store.Confinement, error) {
	var r reader
	dir := string(g)
	quota, period, _ := strings.Cut(r.text(dir, "cpu.max"), " ")
	confinement := store.Confinement{
		Cgroup:   "v2",
		Quota:    time.Duration(r.parse("cpu.max", quota)) * time.Microsecond,
		Period:   time.Duration(r.parse("cpu.max", period)) * time.Microsecond,
		Memory:   r.number(dir, "memory.max"),
		OOMKills: r.counters(dir, "memory.events")["oom_kill"],
	}
	return confinement, r.err
}

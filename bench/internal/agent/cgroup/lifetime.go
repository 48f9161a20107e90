//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// A group's owner holds a flock on each of its directories. The kernel drops
// the lock when the owner dies, so unlike a PID in the name, the test for life
// is proof against reuse and holds across PID namespaces.

var groupName = regexp.MustCompile(`^bench-[0-9]+-[0-9a-f]{16}$`)

func newName() string { return fmt.Sprintf("bench-%d-%016x", os.Getpid(), rand.Uint64()) }

// errTaken means that another process holds a directory, or has removed it.
var errTaken = errors.New("taken by another process")

// claim makes and locks a group below parent. A sweep elsewhere can take a
// directory between those two steps, and then claim starts afresh.
func claim(parent hierarchy) (*Group, error) {
	const attempts = 100
	for attempt := 1; ; attempt++ {
		group := &Group{place: parent.child(newName())}
		err := group.create()
		if err == nil {
			return group, nil
		}
		_ = group.Remove() // it is empty, and the next sweep takes what is left
		if !errors.Is(err, errTaken) || attempt == attempts {
			return nil, fmt.Errorf("make cgroup: %w", err)
		}
	}
}

func (g *Group) create() error {
	for _, dir := range g.Dirs() {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		file, err := lock(dir)
		if err != nil {
			return err
		}
		g.locks = append(g.locks, file)
	}
	return nil
}

func (g *Group) unlock() {
	for _, file := range g.locks {
		file.Close()
	}
	g.locks = nil
}

func lock(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_, err = os.Stat(dir) // the last holder may have removed it
		}
		if err == nil {
			return file, nil
		}
		file.Close()
	}
	if gone(err) || errors.Is(err, syscall.EWOULDBLOCK) {
		err = errTaken
	}
	return nil, fmt.Errorf("lock %s: %w", dir, err)
}

// Sweep destroys the groups that dead owners left below this process's own,
// and the processes in them. What it cannot remove is left for the next sweep.
func Sweep() error {
	parent, err := home()
	if err != nil {
		return nil // nobody could have made a group here
	}
	var errs []error
	for _, dir := range parent.dirs() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !groupName.MatchString(entry.Name()) {
				continue
			}
			stale := filepath.Join(dir, entry.Name())
			if file, err := lock(stale); err == nil {
				errs = append(errs, Destroy([]string{stale}))
				file.Close()
			}
		}
	}
	return errors.Join(errs...)
}

const (
	destroyTimeout = time.Second
	destroyPoll    = 5 * time.Millisecond
)

// Destroy kills every process in or below a Group's Dirs, waits until they
// are gone and removes the directories. One that is missing is no error.
func Destroy(dirs []string) error {
	deadline := time.Now().Add(destroyTimeout)
	var errs []error
	for _, dir := range dirs {
		err := destroy(dir)
		for errors.Is(err, syscall.EBUSY) && time.Now().Before(deadline) {
			time.Sleep(destroyPoll)
			err = destroy(dir)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("remove cgroup %s: %w", dir, err))
		}
	}
	return errors.Join(errs...)
}

func destroy(dir string) error {
	if !groupName.MatchString(filepath.Base(dir)) {
		return errors.New("bench did not make it")
	}
	if err := kill(dir); err != nil {
		return err
	}
	dirs, err := subtree(dir)
	if err != nil {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		if err := syscall.Rmdir(dir); err != nil && !gone(err) {
			return err
		}
	}
	return nil
}

func kill(dir string) error {
	// Dying takes CPU time, so lift the quota. Each version has one of these files.
	_ = write(dir, "cpu.max", "max")
	_ = write(dir, "cpu.cfs_quota_us", -1)
	if write(dir, "cgroup.kill", 1) == nil {
		return nil
	}
	pids, err := processesBelow(dir)
	for _, pid := range pids {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
			return os.NewSyscallError("kill", err)
		}
	}
	return err
}

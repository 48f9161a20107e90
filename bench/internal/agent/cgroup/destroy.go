//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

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
	if err != nil {
		return err
	}
	for _, pid := range pids {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
			return os.NewSyscallError("kill", err)
		}
	}
	return nil
}

//go:build linux

package cgroup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// realGroup makes a group in the kernel.
func realGroup(t *testing.T) *Group {
	t.Helper()
	testparts.Root(t)
	group, err := New(halfCPU, nil)
	must(t, err)
	t.Cleanup(func() { must(t, group.Remove()) })
	return group
}

func sleepIn(t *testing.T, group *Group) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sleep", "600")
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	must(t, group.Add(cmd.Process.Pid))
	return cmd
}

func anyLeft(dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return exists(dir, "") })
}

func TestSweepTakesOnlyGroupsWithoutAnOwner(t *testing.T) {
	live, dead := realGroup(t), realGroup(t)
	kept, orphan := sleepIn(t, live), sleepIn(t, dead)
	stranger := filepath.Join(filepath.Dir(live.Dirs()[0]), fmt.Sprintf("bench-%d-other", os.Getpid()))
	must(t, os.Mkdir(stranger, 0o755))
	must(t, os.Mkdir(filepath.Join(dead.Dirs()[0], "nested"), 0o755))

	dead.unlock()
	// Another test binary's sweep may be halfway through it.
	for _ = Sweep(); anyLeft(dead.Dirs()); _ = Sweep() {
		time.Sleep(destroyPoll)
	}
	checkRefusal(t, orphan.Wait(), "signal: killed")
	must(t, os.Remove(stranger))
	if inGroup, err := live.Processes(); err != nil || !slices.Equal(inGroup, []int{kept.Process.Pid}) {
		t.Errorf("the live group holds %v (%v)", inGroup, err)
	}
}

func TestNewIsSafeFromConcurrentSweeps(t *testing.T) {
	realGroup(t)
	var stop atomic.Bool
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	defer stop.Store(true)
	sweeper.Go(func() {
		for !stop.Load() {
			_ = Sweep()
		}
	})
	for range 50 {
		group, err := New(halfCPU, nil)
		must(t, err)
		_, err = group.Confinement()
		must(t, err)
		must(t, group.Remove())
	}
}

func TestRefusedLimitsLeaveNothing(t *testing.T) {
	group := realGroup(t)
	must(t, group.Remove())
	_, err := New(spec.Limits{CPUs: 0.000_1}, nil)
	checkRefusal(t, err, "invalid argument")
	for _, dir := range group.Dirs() {
		if left, _ := filepath.Glob(fmt.Sprintf("%s/bench-%d-*", filepath.Dir(dir), os.Getpid())); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

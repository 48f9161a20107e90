package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// controllerCommand makes the test binary run what its input holds, and print a line once load flows.
const controllerCommand = "controller"

type controllerJob struct {
	Targets []spec.Target
	Profile spec.Profile
	Limits  []spec.Limits
	Fleet   spec.Fleet
	Dir     string
}

func control() error {
	var job controllerJob
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	o := bench.Options{Targets: job.Targets, Profile: job.Profile, Limits: job.Limits, Fleet: job.Fleet, Dir: job.Dir}
	_, err := bench.Run(context.Background(), midRamp(o, func() { fmt.Println("ramping") }))
	return err
}

// midRamp has act called once, when load has been measured.
func midRamp(o bench.Options, act func()) bench.Options {
	once, earlier := sync.OnceFunc(act), o.Progress
	o.Progress = func(p result.Progress) {
		if p.Phase == result.Ramping && p.Achieved > 0 {
			once()
		}
		if earlier != nil {
			earlier(p)
		}
	}
	return o
}

// awaitIdle waits until nothing runs on the hosts.
func awaitIdle(t *testing.T, f *testfleet.Fleet) {
	t.Helper()
	began := time.Now()
	for _, host := range threeHosts {
		for ; len(f.Processes(host)) > 0; time.Sleep(50 * time.Millisecond) {
			if time.Since(began) > 2*time.Minute {
				t.Fatalf("processes are left on %s: %v", host, f.Processes(host))
			}
		}
	}
	t.Logf("everything had stopped after %v", time.Since(began).Round(100*time.Millisecond))
}

// shareCgroupLocks copies the descriptors by which an agent owns its cgroups. Until they
// are closed, the agents of other test binaries leave those alone, even once it is dead.
func shareCgroupLocks(t *testing.T, agent int) (locks []int) {
	t.Helper()
	process, err := unix.PidfdOpen(agent, 0)
	check(t, err)
	defer unix.Close(process)
	cgroups, folder := cgroupsOf(agent), fmt.Sprintf("/proc/%d/fd", agent)
	descriptors, err := os.ReadDir(folder)
	check(t, err)
	for _, descriptor := range descriptors {
		if path, _ := os.Readlink(filepath.Join(folder, descriptor.Name())); slices.Contains(cgroups, path) {
			number, err := strconv.Atoi(descriptor.Name())
			check(t, err)
			lock, err := unix.PidfdGetfd(process, number, 0)
			check(t, err)
			locks = append(locks, lock)
		}
	}
	return locks
}

func TestFleetFaults(t *testing.T) {
	f := testfleet.Start(t)
	options := func(t *testing.T, tr trial) bench.Options { return on(f, tr.options(t, "nginx"), threeHosts...) }

	// A frozen controller closes nothing, so only the lease can end its agents.
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run("the controller is "+name, func(t *testing.T) {
			o := options(t, trial{ramp: endless})
			job, err := json.Marshal(controllerJob{Targets: o.Targets, Profile: o.Profile, Limits: o.Limits, Fleet: o.Fleet, Dir: o.Dir})
			check(t, err)
			controller := exec.Command(os.Args[0], controllerCommand)
			controller.Stdin, controller.Stderr = strings.NewReader(string(job)), t.Output()
			said, err := controller.StdoutPipe()
			check(t, errors.Join(err, controller.Start()))
			defer func() { _, _ = controller.Process.Kill(), controller.Wait() }()
			_, err = said.Read(make([]byte, 1))
			check(t, errors.Join(err, controller.Process.Signal(signal)))
			awaitIdle(t, f)

			rendered, err := bench.Report(o.Dir)
			check(t, err)
			wantNoFigure(t, rendered.Report.Results[0], analysis.Failed, "ended before", "cut_off")
			wantFigure(t, run(t, options(t, trial{}))["nginx"])
		})
	}

	t.Run("a link goes silent", func(t *testing.T) {
		o := options(t, trial{ramp: constant(200, "3s")})
		var restore func()
		var silenced time.Time
		o.Progress = func(p result.Progress) {
			if p.Phase == result.Reconnecting {
				t.Logf("noticed after %v", time.Since(silenced).Round(100*time.Millisecond))
				restore()
			}
		}
		r := run(t, midRamp(o, func() { restore, silenced = f.Silence(testfleet.Target), time.Now() }))["nginx"]
		wantFigure(t, r)
		if r.Rounds != 1 || !slices.Contains(codes(r), "repeated") {
			t.Errorf("%d rounds, with reasons %v", r.Rounds, r.Reasons)
		}
		lost := storedTurns(t, o.Dir)[0]
		if lost.Ending != store.LinkLost || !strings.Contains(lost.Cause, `"target"`) || !strings.Contains(lost.Cause, `"ramp"`) || result.Merge(lost.Stages[0].Windows...).OK == 0 {
			t.Errorf("the first try is %s (%s), with %d windows", lost.Ending, lost.Cause, len(lost.Stages[0].Windows))
		}
		wantNoAddressOrKey(t, f, o.Dir)
		awaitIdle(t, f)
	})

	t.Run("an origin dies", func(t *testing.T) {
		r := run(t, midRamp(options(t, trial{ramp: endless}), func() {
			for _, pid := range f.Processes(testfleet.Origin1) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // a shell may have gone with its child
			}
		}))["nginx"]
		wantNoFigure(t, r, analysis.Failed, "not the target's fault: the origin", "rig_failed")
		awaitIdle(t, f)
	})

	t.Run("two controllers want one fleet", func(t *testing.T) {
		first, second := options(t, trial{}), options(t, trial{})
		slices.Reverse(second.Fleet.Hosts)
		waiting := make(chan struct{})
		nowWaiting := sync.OnceFunc(func() { close(waiting) })
		second.Progress = func(p result.Progress) {
			if p.Phase == result.Waiting {
				nowWaiting()
			}
		}
		ended := make(chan error, 1)
		wantFigure(t, run(t, midRamp(first, func() {
			go func() {
				_, err := bench.Run(t.Context(), second)
				nowWaiting()
				ended <- err
			}()
			<-waiting
		}))["nginx"])
		check(t, <-ended)
		a, b := storedTurns(t, first.Dir)[0], storedTurns(t, second.Dir)[0]
		if b.Ending != store.Completed || b.Started.Before(a.Samples[len(a.Samples)-1].Time) {
			t.Errorf("the second turn is %s, and began at %v", b.Ending, b.Started)
		}
	})

	fill := func(host string) { _, _ = f.Exec(host, "sh", "-c", "cat /dev/zero >/tmp/filler") } // fails once full

	t.Run("the target's disk fills", func(t *testing.T) {
		defer f.LimitWork(testfleet.Target, 20<<20)()
		o := options(t, trial{ramp: endless, profile: "access_log = true"})
		wantNoFigure(t, run(t, midRamp(o, func() { fill(testfleet.Target) }))["nginx"], analysis.Failed, "the cause is unknown: the target's disk is full", "rig_failed")
		if _, err := bench.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "free disk: needs 16 MiB") {
			t.Errorf("the next run: %v", err)
		}
		awaitIdle(t, f)
	})

	t.Run("the temporary folder is in memory", func(t *testing.T) {
		defer f.LimitDisk(testfleet.Target, "/tmp", 20<<20)()
		o := on(f, trial{blocks: scripted("where", "pwd")}.options(t, "where"), threeHosts...)
		wantFigure(t, run(t, o)["where"])
		if turn := storedTurns(t, o.Dir)[0]; turn.Evidence.WorkdirInMemory || !strings.HasPrefix(turn.Output, "/var/tmp/bench-work-") {
			t.Errorf("its workdir was %s", turn.Output)
		}
	})

	t.Run("the controller's disk fills", func(t *testing.T) {
		// A host that takes no part lends its small disk.
		defer f.LimitDisk(testfleet.Origin2, "/tmp", 1<<20)()
		o := options(t, trial{ramp: endless})
		o.Dir = f.Path(testfleet.Origin2, filepath.Join("/tmp", "results"))
		if _, err := bench.Run(t.Context(), midRamp(o, func() { fill(testfleet.Origin2) })); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("got %v", err)
		}
		if turn := storedTurns(t, o.Dir)[0]; len(turn.Stages[0].Windows) == 0 {
			t.Error("the windows from before are lost")
		}
		awaitIdle(t, f)
	})

	t.Run("destroy clears up after a killed agent", func(t *testing.T) {
		o := options(t, trial{ramp: endless})
		o.Fleet.Tune = true
		var agents, locks []int
		run(t, midRamp(o, func() {
			onTarget := f.Processes(testfleet.Target)
			// Children go first: the kernel wakes a stopped process group when its parent dies.
			for _, pid := range slices.Backward(descendants(t, os.Getpid())) {
				// Without its supervisor too, nothing is left to stop the target.
				command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
				if slices.Contains(onTarget, pid) && strings.Contains(string(command), "bench-") && !strings.Contains(string(command), "nginx:") {
					agents, locks = append(agents, pid), append(locks, shareCgroupLocks(t, pid)...)
				}
			}
			for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
				for _, pid := range agents {
					_ = syscall.Kill(pid, signal) // one may have gone with another
				}
			}
		}))
		if len(f.Processes(testfleet.Target)) == 0 {
			t.Error("the fault left nothing to clear up")
		}
		for _, lock := range locks {
			check(t, syscall.Close(lock))
		}
		warnings, err := bench.Destroy(t.Context(), bench.Access{Fleet: o.Fleet})
		awaitIdle(t, f)
		backlog, execErr := f.Exec(testfleet.Target, "cat", "/proc/sys/net/core/somaxconn")
		if err != nil || execErr != nil || len(warnings) > 0 || len(f.Leftovers()) > 0 || strings.TrimSpace(backlog) == "65535" {
			t.Errorf("errors %v and %v, warnings %v, backlog %s, left %v", err, execErr, warnings, backlog, f.Leftovers())
		}
		for _, pid := range agents {
			// Another test binary's sweep may be halfway through them.
			for began := time.Now(); len(cgroupsOf(pid)) > 0; time.Sleep(50 * time.Millisecond) {
				if time.Since(began) > time.Minute {
					t.Fatalf("cgroups are left: %v", cgroupsOf(pid))
				}
			}
		}
	})
}

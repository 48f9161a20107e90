//go:build linux

package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
)

// The helpers' names, given as their argv[0].
const (
	supervisorName = "bench-supervisor"
	launcherName   = "bench-launcher"
)

// executable stays valid when the binary is replaced or deleted.
const executable = "/proc/self/exe"

// The descriptors that the helpers inherit, after the standard three.
const (
	launcherFD = 3 // both: a socket that carries the launch one way, and a failure back
	reportFD   = 4 // the supervisor: a pipe for the program's PID, and later its wait status
)

// init runs on the main thread, which the helpers rely on: the parent-death
// signal is tied to the thread that forks, and is kept by the one that execs.
func init() {
	if len(os.Args) == 0 {
		return
	}
	var err error
	switch os.Args[0] {
	case supervisorName:
		err = supervise(os.Args[1:])
	case launcherName:
		err = runLauncher()
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		syscall.Exit(1)
	}
	// os.Exit would linger for a second under the race detector.
	syscall.Exit(0)
}

const (
	// termGrace is how long a tree has between TERM and KILL.
	termGrace   = 750 * time.Millisecond
	killTimeout = time.Second
	killPoll    = 5 * time.Millisecond
)

// supervise is the supervisor's main function. It holds the tree until its standard
// input ends, as it does however the caller dies, then clears the tree and its cgroup.
func supervise(cgroupDirs []string) error {
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer release()
	ctx, stop := context.WithCancel(signalled)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()

	syscall.CloseOnExec(reportFD)
	reports := os.NewFile(reportFD, "reports")
	pid, err := forkLauncher()
	if err != nil {
		return err
	}
	fmt.Fprintln(reports, pid)
	empty := make(chan struct{})
	go func() {
		reap(pid, reports)
		close(empty)
	}()

	<-ctx.Done()
	signalTree(syscall.SIGTERM)
	select {
	case <-empty:
	case <-time.After(termGrace):
	}
	deadline := time.After(killTimeout)
	signalTree(syscall.SIGKILL)
	// The caller, if it lives, tries again and reports a failure.
	_ = cgroup.Destroy(cgroupDirs)
	return killUntil(empty, deadline)
}

func forkLauncher() (int, error) {
	defer syscall.Close(launcherFD)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("become a subreaper: %w", err)
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	pid, err := syscall.ForkExec(executable, []string{launcherName}, &syscall.ProcAttr{
		Files: []uintptr{null.Fd(), 1, 2, launcherFD},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		return 0, fmt.Errorf("start the launcher: %w", err)
	}
	return pid, nil
}

// reap waits for children, its own and adopted, until none is left. It reports the end of root.
func reap(root int, reports io.Writer) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == root {
			fmt.Fprintln(reports, uint32(status))
		}
	}
}

// killUntil keeps killing, since a process can fork between the listing and the signal.
func killUntil(empty <-chan struct{}, deadline <-chan time.Time) error {
	for {
		select {
		case <-empty:
			return nil
		case <-time.After(killPoll):
			signalTree(syscall.SIGKILL)
		case <-deadline:
			if left := descendants(os.Getpid()); len(left) > 0 {
				return fmt.Errorf("processes %v still run after SIGKILL, and may be stuck on a disk or a mount", left)
			}
			return nil
		}
	}
}

func signalTree(sig syscall.Signal) {
	for _, pid := range descendants(os.Getpid()) {
		_ = syscall.Kill(pid, sig) // killUntil names any survivor
	}
}

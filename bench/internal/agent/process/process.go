//go:build linux

// Package process runs a program pinned and limited, reads back what its whole
// tree uses and holds, and leaves nothing of it behind. It works only on Linux.
// Of bench it imports spec, store, scrub, cgroup and host.
//
// Each program runs under two helpers, both this executable started again under
// another name, which the package's init function recognizes:
//
//	caller -> supervisor -> launcher, which becomes the program -> its children
//
// The launcher waits until it has been put in its cgroup, pins itself and execs the
// program. The supervisor stays outside the cgroup. It adopts the tree's orphans, so
// the tree is exactly its descendants, and it ends them all when the caller
// stops it or dies. A parent-death signal could not: children do not inherit
// it, and dropping privileges clears it.
package process

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// stopTimeout outlasts the supervisor's own waits.
const stopTimeout = termGrace + killTimeout + 250*time.Millisecond

// Detached is how a program has ended that exited with status 0 and left processes behind, as a daemon does.
const Detached = "exit status 0 (it went into the background, and must stay in the foreground)"

// Config says what to run, and where.
type Config struct {
	// Command is the program and its arguments. No shell reads them.
	Command []string
	// Env is added to a small fixed environment or, with Inherit, to that of this process without the names in Except.
	Env     map[string]string
	Inherit bool
	Except  []string
	Dir     string
	// CPUs are the cores to pin to; with none, those of this process.
	CPUs []int
	// Limits is nil where no cgroup is wanted.
	Limits *spec.Limits
}

// Process is a started program and all its descendants. It is safe for
// concurrent use, and must be stopped even after it has exited.
type Process struct {
	pid        int
	supervisor *exec.Cmd
	// supervisorInput is the supervisor's standard input. Closing it ends the tree.
	supervisorInput io.Closer
	output          *output
	// group is nil where none was wanted or, as unenforced says, could be made.
	group      *cgroup.Group
	unenforced string
	// earlier holds the sockets that were listening before the start.
	earlier Listeners

	done chan struct{}
	exit string // set before done closes
	// cleared closes when the supervisor has exited, with supervisorErr.
	cleared       chan struct{}
	supervisorErr error

	stopOnce sync.Once
	stopping atomic.Bool
	stopErr  error

	mu sync.Mutex
	// The latest readings from /proc, which outlast the processes.
	cpu  time.Duration
	cpus []int
}

// Done is closed when the started process has exited. Its descendants may live on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit says how the started process ended, as in "exit status 3" or
// "signal: killed". It is empty until Done.
func (p *Process) Exit() string {
	select {
	case <-p.done:
		return p.exit
	default:
		return ""
	}
}

// Output is the last 16 KiB of the tree's stdout and stderr. Once Done, nothing
// more is to come from the started process.
func (p *Process) Output() string { return p.output.String() }

// Stop sends TERM to the whole tree, and soon after KILL. It waits until all
// are gone and removes the cgroup. Further calls return the same result.
func (p *Process) Stop() error {
	p.stopOnce.Do(func() {
		p.stopping.Store(true)
		if p.supervisor != nil {
			p.stopErr = p.stopSupervisor()
		}
		if p.output != nil {
			p.output.close()
		}
		if p.group != nil {
			p.stopErr = errors.Join(p.stopErr, p.group.Remove())
		}
	})
	return p.stopErr
}

func (p *Process) stopSupervisor() error {
	p.supervisorInput.Close()
	select {
	case <-p.cleared:
	case <-time.After(stopTimeout):
		_ = p.supervisor.Process.Kill() // it may just have exited
		<-p.cleared
	}
	if p.supervisorErr == nil {
		return nil
	}
	if _, complaint, ok := strings.Cut(p.Output(), supervisorName+": "); ok {
		return fmt.Errorf("the supervisor failed: %s: %w", strings.TrimSpace(complaint), p.supervisorErr)
	}
	return fmt.Errorf("the supervisor failed: %w", p.supervisorErr)
}

// watch follows the started process to its end, and then the supervisor.
func (p *Process) watch(reports io.ReadCloser) {
	defer close(p.cleared)
	defer reports.Close()
	var status syscall.WaitStatus
	if _, err := fmt.Fscanln(reports, &status); err == nil {
		p.exit = describe(status)
		if status == 0 && !p.stopping.Load() && slices.ContainsFunc(descendants(p.supervisor.Process.Pid), running) {
			p.exit = Detached
		}
	} else {
		p.exit = "killed with its supervisor"
		// Without the supervisor, the process group is all that is known of the tree.
		if p.pid > 0 {
			_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		}
	}
	p.output.flush()
	close(p.done)
	p.supervisorErr = p.supervisor.Wait()
	p.output.flush()
}

func describe(status syscall.WaitStatus) string {
	switch {
	case status.CoreDump():
		return fmt.Sprintf("signal: %v (core dumped)", status.Signal())
	case status.Signaled():
		return fmt.Sprintf("signal: %v", status.Signal())
	default:
		return fmt.Sprintf("exit status %d", status.ExitStatus())
	}
}

//go:build linux

// Package container runs a spec's container block with Docker and Compose,
// through their commands, and reads back what the measured container uses and
// holds. It works only on Linux, with an engine on the same machine. Of bench
// it imports spec, programs, catalog, result, store, tree, cgroup and process.
//
// Every stack is a Compose project. Its model comes from the block, or from a
// user's compose file as Compose resolves it, and then gets the same limits and
// labels. Compose orders the start. The labels find everything again, so
// neither Stop nor Sweep needs a file.
package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const (
	// stopTimeout is for an engine that hangs. A sound one takes a few seconds.
	stopTimeout = time.Minute
	// termGrace is how many seconds the target has to flush its log.
	termGrace = "1"
	// logLines is enough to fill outputLimit.
	logLines = "2000"
)

// Stack is a started target container and its side services. It is safe for
// concurrent use, and must be stopped even after the target has exited.
type Stack struct {
	// Began is when Compose was told to start the stack.
	Began time.Time

	project *project
	sides   map[string]*side
	// id, pid and group are those of the target.
	id    string
	pid   int
	group cgroup.Reader
	// earlier holds the sockets that were listening before the start.
	earlier process.Listeners

	unwatch   context.CancelFunc
	done      chan struct{}
	exit      string // set before done closes
	oomKilled bool   // likewise

	stopOnce sync.Once
	stopErr  error
	stopped  atomic.Bool

	mu sync.Mutex
	// The latest readings. The engine removes the cgroup as soon as the target exits.
	usage       store.Usage
	confinement store.Confinement
	output      string
}

// Done is closed when the target has exited.
func (s *Stack) Done() <-chan struct{} { return s.done }

// Exit says how the target ended, as in "exit status 3". The engine reports a
// signal as 128 plus its number. Exit is empty until Done.
func (s *Stack) Exit() string {
	if !s.exited() {
		return ""
	}
	return s.exit
}

func (s *Stack) exited() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// ended reports whether the target's exit explains a failed reading.
func (s *Stack) ended() bool {
	select {
	case <-s.done:
		return true
	case <-time.After(exitNotice):
		return false
	}
}

func (s *Stack) watch(ctx context.Context) {
	defer close(s.done)
	status, err := docker.run(ctx, "wait", s.id)
	switch {
	case ctx.Err() != nil:
		s.exit = "a stop"
		return
	case err != nil:
		s.exit = "the loss of its Docker engine: " + err.Error()
		return
	}
	s.exit = "exit status " + status
	if record, err := inspect[containerRecord](ctx, "container", s.id); err == nil && record.State.OOMKilled {
		s.exit, s.oomKilled = s.exit+" (out of memory)", true
	}
}

// Output is the last 16 KiB of the target's stdout and stderr. Until Stop, each call asks the engine.
func (s *Stack) Output(ctx context.Context) string {
	output, err := "", errStopped
	if !s.stopped.Load() {
		output, err = docker.transcript(ctx, "logs", "--tail", logLines, s.id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.output = output
	}
	return s.output
}

// Files returns the text of each file block, as it was rendered.
func (s *Stack) Files() map[string]string { return maps.Clone(s.project.Files) }

// Exec runs a command in the target, or in the side service of that name, and returns the end of what it printed.
func (s *Stack) Exec(ctx context.Context, service string, command []string) (string, error) {
	id := s.id
	if side, found := s.sides[service]; found {
		id = side.id
	} else if service != "" && service != s.project.target {
		return "", fmt.Errorf("no service %q runs, only %q", service, append(slices.Sorted(maps.Keys(s.sides)), s.project.target))
	}
	out, err := docker.with("exec", id).with(command...).command(ctx).CombinedOutput()
	return tail(string(out), outputLimit), err
}

// Signal sends a signal to the target's first process. The engine is asked only if this user may not send it, since that takes far longer.
func (s *Stack) Signal(signal syscall.Signal) error {
	if s.exited() {
		return errors.New("the container has ended") // its PID may be another's by now
	}
	err := syscall.Kill(s.pid, signal)
	if errors.Is(err, syscall.EPERM) {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		_, err = docker.run(ctx, "kill", "--signal", strconv.Itoa(int(signal)), s.id)
	}
	return err
}

// Mounted lists the paths on the host that any of the stack's containers has mounted.
func (s *Stack) Mounted() (paths []string) {
	for _, name := range s.project.services() {
		for _, mount := range s.project.service(name).objects("volumes") {
			if mount.text("type") == "bind" {
				paths = append(paths, filepath.Clean(mount.text("source")))
			}
		}
	}
	return paths
}

// Version runs the version command in the target. It is empty if that does not say.
func (s *Stack) Version(ctx context.Context) string {
	if len(s.project.VersionCommand) == 0 {
		return ""
	}
	// Some programs print their version and then exit with an error.
	output, _ := docker.with("exec", s.id).transcript(ctx, s.project.VersionCommand...)
	return process.FindVersion(s.project.VersionPattern, output)
}

// Stop asks the target to end, and soon after kills it. It removes the stack's
// containers, networks and volumes. Further calls return the same result.
func (s *Stack) Stop() error {
	s.stopOnce.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		if s.id != "" {
			if !s.exited() {
				_, _ = docker.query(ctx, "stop", "-t", termGrace, s.id) // the removal kills it otherwise
			}
			s.Output(context.Background())
		}
		s.stopped.Store(true)
		s.stopErr = removeLabelled(ctx, stackLabel, func(name string) bool { return name == s.project.name })
		if s.unwatch != nil {
			s.unwatch()
			<-s.done
		}
	})
	return s.stopErr
}

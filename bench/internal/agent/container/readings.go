//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

var errStopped = errors.New("the container has been stopped")

// Processes lists the target's processes, parents first.
func (s *Stack) Processes() ([]int, error) {
	switch {
	case s.stopped.Load():
		return nil, errStopped
	case s.exited():
		// Its PID may be another's by now.
		return nil, nil
	}
	return process.Tree(s.pid), nil
}

// Usage reads what the target has used. Once that has exited, it is the last
// reading, without memory.
func (s *Stack) Usage() (store.Usage, error) {
	if s.stopped.Load() {
		return store.Usage{}, errStopped
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	usage, err := s.group.Usage()
	switch {
	case err == nil:
		s.usage = usage
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV):
		s.usage.Memory = 0
	default:
		return store.Usage{}, err
	}
	return s.usage, nil
}

// Queued adds up how long the target's living threads have waited for a core.
func (s *Stack) Queued() time.Duration {
	pids, _ := s.Processes() // one that was stopped has no threads
	return process.Queued(pids)
}

// Confinement reads back from the kernel the limits in force. It works until
// Stop. Once the target has exited, it is the last reading, with the OOM kill
// that the engine saw.
func (s *Stack) Confinement() (store.Confinement, error) {
	if s.stopped.Load() {
		return store.Confinement{}, errStopped
	}
	if confinement, err := s.readConfinement(); err == nil || !s.ended() {
		return confinement, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	confinement := s.confinement
	confinement.CPUs = slices.Clone(confinement.CPUs)
	if s.oomKilled {
		confinement.OOMKills = max(confinement.OOMKills, 1)
	}
	return confinement, nil
}

func (s *Stack) readConfinement() (store.Confinement, error) {
	pids, err := s.Processes()
	if err != nil {
		return store.Confinement{}, err
	}
	confinement, err := process.GroupConfinement(s.group, pids)
	if err != nil {
		return store.Confinement{}, err
	}
	confinement.CPUs = process.Affinity(pids)
	if len(confinement.CPUs) == 0 {
		return store.Confinement{}, errors.New("the container has no process")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.confinement = confinement
	s.confinement.CPUs = slices.Clone(confinement.CPUs)
	return confinement, nil
}

// Sockets counts the TCP sockets that listen on a port, by whether the target
// holds them. It fails for a published port, and where this process may not
// see the container's descriptors.
func (s *Stack) Sockets(port process.Port) (store.Sockets, error) {
	if s.project.Port != 0 {
		return store.Sockets{}, fmt.Errorf("port %d cannot be checked: it is published, so Docker holds it", port.Number)
	}
	return s.earlier.Sockets(port, s.Processes)
}

// side is a side service's container.
type side struct {
	id    string
	group cgroup.Reader
	// usage is the latest reading.
	usage store.Usage
}

// attachSides finds the side services that run. One that has done its work and ended is left out.
func (s *Stack) attachSides(ctx context.Context) error {
	if len(s.project.services()) == 1 {
		return nil
	}
	listed, err := docker.query(ctx, "container", "ls", "--no-trunc", "--filter", "label="+stackLabel+"="+s.project.name,
		"--format", `{{.ID}} {{.Label "com.docker.compose.service"}} {{.Label "com.docker.compose.container-number"}}`)
	if err != nil {
		return fmt.Errorf("list the side services: %w", err)
	}
	s.sides = map[string]*side{}
	for line := range strings.Lines(listed) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id == s.id {
			continue
		}
		record, err := inspect[containerRecord](ctx, "container", id)
		if err != nil {
			return err
		}
		// Replicas after the first are told apart by their number.
		if group, err := cgroup.OfContainer(record.State.Pid, id); err == nil {
			s.sides[strings.ReplaceAll(strings.TrimSuffix(name, " 1"), " ", "-")] = &side{id: id, group: group}
		}
	}
	return nil
}

// SideUsage reads what each side service has used. For one that has exited, it is the last reading, without memory.
func (s *Stack) SideUsage() map[string]store.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	readings := make(map[string]store.Usage, len(s.sides))
	for name, side := range s.sides {
		usage, err := side.group.Usage()
		if err != nil {
			usage = side.usage
			usage.Memory = 0
		}
		side.usage, readings[name] = usage, usage
	}
	return readings
}

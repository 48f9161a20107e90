//go:build linux

package container

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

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

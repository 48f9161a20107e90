//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// startTimeout is how long a stack may take to start, beyond its health timeouts.
	startTimeout = 5 * time.Minute
	// exitNotice is how long the engine may take to learn that a container has ended.
	exitNotice = 3 * time.Second
)

// containerRecord is what is needed of `docker container inspect`.
type containerRecord struct {
	ID    string
	State struct {
		Pid       int
		OOMKilled bool
	}
}

// Start runs a prepared program: its side services on sideCPUs, in health
// order, and then the target on cpus, within limits. It neither pulls nor
// builds. The workdir is at the same path in the containers. Start first clears
// the containers of dead callers.
func Start(ctx context.Context, program spec.Program, scope programs.Scope, limits spec.Limits, cpus, sideCPUs []int) (*Stack, error) {
	p, err := newProject(ctx, program, scope)
	if err != nil {
		return nil, err
	}
	me, err := self()
	if err != nil {
		return nil, err
	}
	if err := p.share(scope); err != nil {
		return nil, fmt.Errorf("share files with the container: %w", err)
	}
	if err := p.openFolders(); err != nil {
		return nil, fmt.Errorf("make the folders to mount: %w", err)
	}
	if err := p.allowMounts(ctx); err != nil {
		return nil, err
	}
	p.label(me)
	p.unsetProxies()
	p.connect(scope)
	p.confine(limits, cpus, sideCPUs)
	compose, err := p.save()
	if err != nil {
		return nil, err
	}
	compose = p.isolated(compose)
	_ = Sweep(ctx) // what is left is no reason not to start

	s := &Stack{project: p, earlier: process.Listening(), done: make(chan struct{})}
	s.Began = time.Now()
	if err = p.up(ctx, compose); err == nil {
		err = s.attach(ctx)
	}
	if err == nil {
		return s, nil
	}
	if logs, failed := compose.transcript(ctx, "logs", "--no-color", "--tail", "20"); failed == nil && logs != "" {
		err = fmt.Errorf("%w\n%s", err, strings.TrimSpace(tail(logs, 2*errorLimit)))
	}
	return nil, StartError{errors.Join(err, s.Stop()), s.Env()}
}

// up has a deadline because the engine counts failed checks, not time, and a check can hang.
func (p *project) up(ctx context.Context, compose tool) error {
	limit := startTimeout
	for _, side := range p.Sides {
		if side.Health != nil {
			limit += side.Health.Timeout
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("they were not up within %v. Check the side services' health commands", limit))
	defer cancel()
	if _, err := compose.run(ctx, "up", "--detach", "--no-build", "--pull", "never"); err != nil {
		return fmt.Errorf("start the containers: %w", err)
	}
	return nil
}

// attach finds the started target, and takes the readings that must outlast it.
func (s *Stack) attach(ctx context.Context) error {
	record, err := inspect[containerRecord](ctx, "container", s.project.name)
	if err != nil {
		return err
	}
	s.id, s.pid = record.ID, record.State.Pid
	watching, cancel := context.WithCancel(context.Background())
	s.unwatch = cancel
	go s.watch(watching)

	if s.group, err = cgroup.OfContainer(s.pid, s.id); err == nil {
		if _, err = s.readConfinement(); err == nil {
			return s.attachSides(ctx)
		}
	}
	if s.ended() {
		return fmt.Errorf("it ended with %s as soon as it started", s.Exit())
	}
	return fmt.Errorf("the container cannot be measured, because bench cannot read its cgroup. Docker must run on the target's host itself: %w", err)
}

package control

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Standing is a target that Up has started, or tried to.
type Standing struct {
	agent.TargetStart
	// Peers is where requests go: the target, or for a direct one the origins. It is empty if the start failed.
	Peers []netip.AddrPort
	// Data is an application's data folder.
	Data string
	// Requests holds what a run would send: one for each scenario that is not skipped, or the profile's.
	Requests []Named
}

// Named is a request, and the name of its scenario if it has one.
type Named struct {
	Scenario string
	spec.Request
}

// Up starts a turn's origins and target, calls started, and keeps them running
// without load until ctx ends. If they stop first, the error says why and ends
// with the target's output. It needs no Store, and scrubs nothing that the target prints.
func Up(ctx context.Context, plan Plan, started func(Standing)) (err error) {
	c := newConductor(plan)
	if c.crew, err = c.Fleet.Muster(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.crew.Close()) }()
	if err := c.occupy(ctx); err != nil {
		return err
	}
	if err = c.admit(ctx); err == nil {
		var standing Standing
		standing, err = c.stand(ctx)
		started(standing)
	}
	for err == nil {
		if err = pause(ctx, pollInterval); err == nil {
			err = c.checkServers(ctx)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	_ = c.collect(ctx) // the first failure is the one to tell
	return fmt.Errorf("target %q: %w%s", c.Target.Name, err, strings.TrimRight("\n"+c.record.Output, "\n"))
}

func (c *conductor) stand(ctx context.Context) (s Standing, err error) {
	if s.TargetStart, err = c.startServers(ctx); err == nil && c.isApplication() {
		err = c.setUp(ctx)
		s.Version, s.Data = c.record.Version, path.Join(s.Workdir, c.application.Data)
		if err == nil && !c.isSuite() {
			err = c.routeProfile(ctx)
		}
	}
	if err != nil {
		return s, err
	}
	if !c.isSuite() {
		s.Requests = []Named{{Request: c.Profile.Request}}
	}
	for _, scenario := range c.takenBy(c.Target) {
		routed, err := c.route(ctx, scenario)
		if err != nil {
			return s, err
		}
		s.Requests = append(s.Requests, Named{scenario.Name, routed.Request})
	}
	s.Peers = c.peers
	return s, nil
}

func (c *conductor) checkServers(ctx context.Context) error {
	for _, m := range c.posted {
		switch news, err := m.Poll(ctx); {
		case err != nil:
			return fmt.Errorf("the %s's host failed: %w", m.Role, err)
		case news.Disk != nil:
			return fmt.Errorf("the %s's disk is full", m.Role)
		case news.Fault != "":
			return fmt.Errorf("the %s's host failed: %s", m.Role, news.Fault)
		case news.Exit != "":
			return fmt.Errorf("it ended with %s", news.Exit)
		}
	}
	return nil
}

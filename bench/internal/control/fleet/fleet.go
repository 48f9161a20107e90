// Package fleet reaches a run's hosts, starts agents on them and shares out
// their cores. This machine is a fleet like any other, whose agents are child
// processes. It may import agent, agent/host, remote, preflight, result and spec.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Access is a fleet and what it takes to use it.
type Access struct {
	Fleet spec.Fleet
	// Keys are private keys in PEM.
	Keys   [][]byte
	Agents Agents
}

// kind is one way to reach hosts. Nothing but its implementations knows which is in use.
type kind interface {
	// connect waits for a host, and puts the agent on it.
	connect(context.Context, spec.Host) (link, error)
	// checkRoutes tries each route that load will take.
	checkRoutes(context.Context, *Session, Demand) ([]preflight.Finding, error)
	// reservesMemory says that a memory limit is a promise, and not only a ceiling.
	reservesMemory() bool
	// scrub takes the hosts' addresses out of text.
	scrub(text string, hosts []*Host) string
	// destroy is as Destroy.
	destroy(context.Context) (warnings []string, err error)
}

// link is the connection to one host.
type link interface {
	startAgent(ctx context.Context, options ...string) (*agent.Client, error)
	// address is the host's, as it was reached.
	address() netip.Addr
	// Err is nil until the link is lost.
	Err() error
	Close() error
}

func (a Access) kind() kind {
	if len(a.Fleet.Hosts) == 0 {
		return localFleet{a.Agents}
	}
	return sshFleet{a}
}

// Host is one role on one machine.
type Host struct {
	spec.Host
	// IP is where load traffic reaches it.
	IP   netip.Addr
	link link
}

// Fleet is a run's hosts, connected.
type Fleet struct {
	Access
	// hosts has the target first, then the origins, then the generators.
	hosts []*Host
}

// hosts lists a host for every role. Origins without one of their own go on the first generator's machine.
func (a Access) hosts() []*Host {
	var hosts []*Host
	for _, role := range []spec.Role{spec.TargetRole, spec.OriginRole, spec.GeneratorRole} {
		listed := slices.DeleteFunc(slices.Clone(a.Fleet.Hosts), func(h spec.Host) bool { return h.Role != role })
		if len(listed) == 0 {
			substitute := spec.Host{Name: string(role)}
			if i := slices.IndexFunc(a.Fleet.Hosts, func(h spec.Host) bool { return h.Role == spec.GeneratorRole }); i >= 0 {
				substitute = a.Fleet.Hosts[i]
			}
			substitute.Role = role
			listed = append(listed, substitute)
		}
		for _, h := range listed {
			hosts = append(hosts, &Host{Host: h})
		}
	}
	return hosts
}

// Connect waits for every host, and installs the agent on each.
func Connect(ctx context.Context, access Access) (*Fleet, error) {
	f := &Fleet{Access: access, hosts: access.hosts()}
	if err := f.Reconnect(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Reconnect connects to the hosts that have no link, or have lost it.
func (f *Fleet) Reconnect(ctx context.Context) error {
	err := each(f.hosts, func(h *Host) error {
		if h.link != nil && h.link.Err() == nil {
			return nil
		}
		return f.connect(ctx, h)
	})
	return cmp.Or(ctx.Err(), err)
}

// each runs do for all items at once, and returns their distinct errors.
func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { errs[i] = do(item) })
	}
	running.Wait()
	return errors.Join(slices.CompactFunc(errs, func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })...)
}

func (f *Fleet) connect(ctx context.Context, h *Host) error {
	fresh, err := f.kind().connect(ctx, h.Host)
	if err != nil {
		return err
	}
	if h.link != nil {
		_ = h.link.Close() // it is lost already
	}
	h.link, h.IP = fresh, fresh.address()
	if h.LoadAddress != "" {
		if h.IP, err = netip.ParseAddr(h.LoadAddress); err != nil {
			return fmt.Errorf("host %q: %w", h.Name, err)
		}
	}
	return nil
}

// Scrub replaces the fleet's addresses in text with the names of their hosts, so that it can be published.
func (f *Fleet) Scrub(text string) string { return f.kind().scrub(text, f.hosts) }

// Lost returns the error of each link that has been lost, or nil.
func (f *Fleet) Lost() error { return each(f.hosts, func(h *Host) error { return h.link.Err() }) }

// Close drops the links.
func (f *Fleet) Close() {
	for _, h := range f.hosts {
		if h.link != nil {
			_ = h.link.Close() // every agent has ended by now
		}
	}
}

var errBusy = errors.New("another run is using it. Destroy again once that has ended")

// Destroy removes what bench has left on each host: processes, cgroups,
// containers, built images, fixtures and files. A host that is gone, busy or
// cannot be cleared is a warning, since failing would keep the machines themselves from being destroyed.
func Destroy(ctx context.Context, access Access) (warnings []string, err error) {
	return access.kind().destroy(ctx)
}

// Prune frees the fixtures on the target's host, once no other run is using it.
func (f *Fleet) Prune(ctx context.Context) error {
	return clearHost(ctx, f.hosts[0].link, math.MaxInt64, (*agent.Client).Prune)
}

// clearHost has a fresh agent claim a host and clear it. It gives up with errBusy after waiting for as long as patience.
func clearHost(ctx context.Context, l link, patience time.Duration, how func(*agent.Client, context.Context) error) (err error) {
	client, err := l.startAgent(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	// Only the waiting has a deadline: a claim that succeeds may take long to clear the host.
	began := time.Now()
	err = claim(ctx, client, func() error {
		if time.Since(began) > patience {
			return errBusy
		}
		return nil
	})
	if err != nil {
		return err
	}
	return how(client, ctx)
}

// Agents says where the agent's executable is found.
type Agents struct {
	// Named is the path that the user gave, if any.
	Named string
	// SelfServes says that this executable can be an agent.
	SelfServes bool
}

// locate returns the agent for Linux on an architecture: the named one, one
// beside this executable, or this executable itself.
func (a Agents) locate(arch string) (string, error) {
	if a.Named != "" {
		if _, err := os.Stat(a.Named); err != nil {
			return "", fmt.Errorf("find the agent: %w", err)
		}
		return filepath.Abs(a.Named)
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the agent: %w", err)
	}
	// Terraform runs a provider through a link to where it was installed.
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	beside := filepath.Join(filepath.Dir(self), "bench-agent-linux-"+arch)
	switch _, err := os.Stat(beside); {
	case err == nil:
		return beside, nil
	case runtime.GOOS != "linux" || runtime.GOARCH != arch:
		return "", fmt.Errorf("there is no agent for linux/%s: build one with `make agents` and put it at %s", arch, beside)
	case !a.SelfServes:
		return "", errors.New("there is no agent: call bench.RunAgentIfAsked first thing in main, or name a bench binary as the agent")
	}
	return self, nil
}

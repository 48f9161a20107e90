// Package fleet reaches a run's hosts, starts agents on them and shares out
// their cores. This machine is a fleet like any other, whose agents are child
// processes. It imports agent, remote, preflight, host, result and spec.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"runtime"
	"slices"
	"sync"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control/remote"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Access is a fleet and what it takes to use it.
type Access struct {
	Fleet spec.Fleet
	// Keys are private keys in PEM.
	Keys   [][]byte
	Agents Agents
}

// link starts agents on one host.
type link interface {
	Start(ctx context.Context, args ...string) (io.ReadWriteCloser, error)
	// Err is nil until the link is lost.
	Err() error
	Close() error
}

// Host is one role on one machine.
type Host struct {
	spec.Host
	// IP is where load traffic reaches it.
	IP   netip.Addr
	link link
	// agent is the path of its agent's executable on this machine.
	agent string
}

// Fleet is a run's hosts, connected.
type Fleet struct {
	Access
	// hosts has the target first, then the origins, then the generators.
	hosts []*Host
}

func (a Access) local() bool { return len(a.Fleet.Hosts) == 0 }

// hosts lists a host for every role. Origins without one of their own go on the first generator's machine.
func (a Access) hosts() []*Host {
	var hosts []*Host
	for _, role := range []spec.Role{spec.TargetRole, spec.OriginRole, spec.GeneratorRole} {
		listed := slices.DeleteFunc(slices.Clone(a.Fleet.Hosts), func(h spec.Host) bool { return h.Role != role })
		if len(listed) == 0 {
			stand := spec.Host{Name: string(role)}
			if i := slices.IndexFunc(a.Fleet.Hosts, func(h spec.Host) bool { return h.Role == spec.GeneratorRole }); i >= 0 {
				stand = a.Fleet.Hosts[i]
			}
			stand.Role = role
			listed = append(listed, stand)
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
	if f.local() {
		if runtime.GOOS != "linux" {
			return fmt.Errorf("targets run on Linux, and this is %s: give the fleet hosts to reach over SSH", runtime.GOOS)
		}
		path, err := f.Agents.locate(runtime.GOARCH)
		h.link, h.agent, h.IP = localLink(path), path, netip.AddrFrom4([4]byte{127, 0, 0, 1})
		return err
	}
	machine, err := remote.Dial(ctx, f.login(h))
	if err != nil {
		return err
	}
	if h.link != nil {
		_ = h.link.Close() // it is lost already
	}
	if h.link, h.IP = machine, machine.Address; h.LoadAddress != "" {
		if h.IP, err = netip.ParseAddr(h.LoadAddress); err != nil {
			return fmt.Errorf("host %q: %w", h.Name, err)
		}
	}
	if h.agent, err = f.Agents.locate(machine.Arch); err != nil {
		return err
	}
	return machine.Install(ctx, h.agent)
}

func (a Access) login(h *Host) remote.Config {
	cfg := remote.Config{Name: h.Name, Login: h.Login, Keys: a.Keys, BootTimeout: a.Fleet.BootTimeout}
	if !h.Direct {
		cfg.Bastion = a.Fleet.Bastion
	}
	return cfg
}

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

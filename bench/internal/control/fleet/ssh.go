package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/remote"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// goneAfter is how long a host may be silent before it counts as gone.
	goneAfter = 10 * time.Second
	// busyAfter outlasts the lease of an agent whose controller was killed.
	busyAfter = 20 * time.Second
)

// sshFleet is machines that are set aside for runs, and reached over SSH.
type sshFleet struct{ Access }

func (sshFleet) reservesMemory() bool { return true }

func (s sshFleet) dial(ctx context.Context, h spec.Host) (*remote.Host, error) {
	cfg := remote.Config{Name: h.Name, Login: h.Login, Direct: h.Direct, Keys: s.Keys, BootTimeout: s.Fleet.BootTimeout}
	if !h.Direct {
		cfg.Bastion = s.Fleet.Bastion
	}
	return remote.Dial(ctx, cfg)
}

// WithPorts gives each address of a fleet the port that connecting would use.
func WithPorts(ctx context.Context, f spec.Fleet) (spec.Fleet, error) {
	f.Hosts = slices.Clone(f.Hosts)
	var err error
	for i, h := range f.Hosts {
		if f.Hosts[i].Address, err = remote.WithPort(ctx, h.Login); err != nil {
			return f, fmt.Errorf("find the SSH port of host %q: %w", h.Name, err)
		}
	}
	if f.Bastion.Address != "" {
		if f.Bastion.Address, err = remote.WithPort(ctx, f.Bastion); err != nil {
			return f, fmt.Errorf("find the SSH port of the bastion: %w", err)
		}
	}
	return f, nil
}

func (s sshFleet) install(ctx context.Context, machine *remote.Host) (sshLink, error) {
	path, err := s.Agents.locate(machine.Arch)
	if err == nil {
		err = machine.Install(ctx, path)
	}
	return sshLink{machine, path}, err
}

func (s sshFleet) connect(ctx context.Context, h spec.Host) (link, error) {
	machine, err := s.dial(ctx, h)
	if err != nil {
		return nil, err
	}
	l, err := s.install(ctx, machine)
	if err != nil {
		return nil, errors.Join(err, machine.Close())
	}
	return l, nil
}

func (s sshFleet) destroy(ctx context.Context) (warnings []string, _ error) {
	s.Fleet.BootTimeout = min(cmp.Or(s.Fleet.BootTimeout, goneAfter), goneAfter)
	// Hosts are reached at once but cleared in turn, since several may be one machine.
	var clearing sync.Mutex
	_ = each(s.Fleet.Hosts, func(h spec.Host) error {
		machine, err := s.dial(ctx, h)
		clearing.Lock()
		defer clearing.Unlock()
		if err == nil {
			err = errors.Join(s.uninstall(ctx, machine), machine.Close())
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("host %q was not cleared: %v", h.Name, err))
		}
		return nil
	})
	return warnings, ctx.Err()
}

func (s sshFleet) uninstall(ctx context.Context, machine *remote.Host) error {
	l, err := s.install(ctx, machine)
	if err == nil {
		err = clearHost(ctx, l, busyAfter, (*agent.Client).Purge)
	}
	if errors.Is(err, errBusy) {
		return err
	}
	return errors.Join(err, machine.Remove(ctx))
}

// sshLink is a machine with the agent installed, from an executable on this one.
type sshLink struct {
	*remote.Host
	executable string
}

func (l sshLink) address() netip.Addr { return l.Address }

func (l sshLink) startAgent(ctx context.Context, options ...string) (*agent.Client, error) {
	start := func() (*agent.Client, error) {
		stream, err := l.Start(ctx, append([]string{agent.Command, agent.Installed}, options...)...)
		if err != nil {
			return nil, err
		}
		return greet(ctx, stream, l.executable)
	}
	client, err := start()
	// Between two turns, another controller's destroy may have removed the agent.
	if err != nil && l.Install(ctx, l.executable) == nil {
		return start()
	}
	return client, err
}

// socketAddress has a port, which tells it from a version such as 1.21.4.1.
var socketAddress = regexp.MustCompile(`(\d+\.\d+\.\d+\.\d+|\[[\da-fA-F:.]+(%\w+)?\]):\d+`)

func (s sshFleet) scrub(text string, hosts []*Host) string {
	for _, h := range hosts {
		for _, address := range []string{hostOf(h.Address), h.IP.String(), h.link.address().String()} {
			text = hide(text, address, h.Name)
		}
	}
	for _, h := range hosts {
		// ssh's configuration may have led to names that the spec does not hold.
		if l, ok := h.link.(sshLink); ok {
			name := h.Name
			for _, address := range slices.Backward(l.Route) {
				text, name = hide(text, address, name), "bastion"
			}
		}
	}
	text = hide(text, hostOf(s.Fleet.Bastion.Address), "bastion")
	// A network error also names the controller's own address, and what a host's name resolved to.
	return socketAddress.ReplaceAllStringFunc(text, func(match string) string {
		if socket, err := netip.ParseAddrPort(match); err != nil || socket.Addr().IsLoopback() || socket.Addr().IsUnspecified() {
			return match
		}
		return "<address>" + match[strings.LastIndex(match, ":"):]
	})
}

func hostOf(address string) string {
	host, _ := remote.SplitAddress(address)
	return host
}

// ComparableAddress makes a host's address without a port equal to the same one with port 22.
func ComparableAddress(h spec.Host) string {
	host, port := remote.SplitAddress(h.Address)
	return net.JoinHostPort(host, cmp.Or(port, "22"))
}

func hide(text, address, name string) string {
	if ip, err := netip.ParseAddr(address); err != nil || !ip.Is4() {
		return replaceWhole(text, `[[:alnum:]]*`, address, name)
	}
	// Clouds name a machine after its address, as in ip-10-0-0-1.
	return replaceWhole(replaceWhole(text, `\d*`, address, name), `\d*`, strings.ReplaceAll(address, ".", "-"), name)
}

// replaceWhole leaves alone what continues with more: 10.0.0.1 is no part of 10.0.0.12 or 110.0.0.1.
func replaceWhole(text, more, address, name string) string {
	if address == "" || address == name || !strings.Contains(text, address) {
		return text
	}
	return regexp.MustCompile(more+regexp.QuoteMeta(address)+more).ReplaceAllStringFunc(text, func(match string) string {
		if match != address {
			return match
		}
		return "<" + name + ">"
	})
}

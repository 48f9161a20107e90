package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
)

// Route is one connection's ends. The source is the zero Addr if it is left to the kernel.
type Route struct {
	Peer   netip.AddrPort
	Source netip.Addr
	// unixSocket, if set, takes the place of both.
	unixSocket string
}

// Routes returns the routes of a lane's connections.
func (o Options) Routes(l schedule.Lane) []Route {
	if o.UnixSocket != "" {
		return slices.Repeat([]Route{{unixSocket: o.UnixSocket}}, l.Share(l.Connections))
	}
	var list []Route
	for i := l.Thread; i < l.Connections; i += l.Threads {
		next := Route{Peer: o.Peers[i%len(o.Peers)]}
		if len(o.Sources) > 0 {
			next.Source = o.Sources[i/len(o.Peers)%len(o.Sources)]
		}
		list = append(list, next)
	}
	return list
}

type lookupFunc func(ctx context.Context, network, host string) ([]netip.Addr, error)

// Resolve fills in Peers, if there are none, by looking the host up once, before the clock starts.
func (o Options) Resolve(ctx context.Context, target *url.URL, lookup lookupFunc) (Options, error) {
	if len(o.Peers) > 0 || o.UnixSocket != "" {
		return o, nil
	}
	port, err := strconv.ParseUint(cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme]), 10, 16)
	if err != nil || port == 0 {
		return o, fmt.Errorf("%s is not a port", target.Port())
	}
	addresses, err := lookup(ctx, "ip", target.Hostname())
	if err != nil {
		return o, fmt.Errorf("resolve the host: %w", err)
	}
	var candidates []netip.AddrPort
	for _, address := range addresses {
		address = address.Unmap()
		if !slices.ContainsFunc(o.Sources, func(source netip.Addr) bool { return source.Is4() != address.Is4() }) {
			candidates = append(candidates, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	if len(candidates) == 0 {
		return o, fmt.Errorf("%s has no address of the same family as every source", target.Hostname())
	}
	o.Peers = []netip.AddrPort{firstListening(ctx, candidates)}
	return o, nil
}

// firstListening picks among a name's addresses, since a server on
// "localhost" often listens on one family alone.
func firstListening(ctx context.Context, candidates []netip.AddrPort) netip.AddrPort {
	if len(candidates) > 1 {
		dialer := net.Dialer{Timeout: 2 * time.Second}
		for _, candidate := range candidates {
			if conn, err := dialer.DialContext(ctx, "tcp", candidate.String()); err == nil {
				_ = conn.Close()
				return candidate
			}
		}
	}
	return candidates[0]
}

// CheckPorts refuses more connections than there are local ports for.
func (o Options) CheckPorts(connections int) error {
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	var low, high int
	if _, scanErr := fmt.Sscan(string(text), &low, &high); err != nil || scanErr != nil || o.UnixSocket != "" {
		return nil //nolint:nilerr // only Linux gives the range, and some sandboxes hide it; running out then shows when dialling
	}
	if ports := (high - low + 1) * len(o.Peers) * max(len(o.Sources), 1); connections > ports {
		return fmt.Errorf("%d connections need as many local ports, and there are %d: add source addresses, or widen net.ipv4.ip_local_port_range", connections, ports)
	}
	return nil
}

package network

import (
	"net"
	"net/netip"
)

// ListenUDP opens a socket from which to reach the route's peer.
func (r Route) ListenUDP() (*net.UDPConn, error) {
	family := "udp6"
	if r.Peer.Addr().Is4() {
		family = "udp4"
	}
	return net.ListenUDP(family, net.UDPAddrFromAddrPort(netip.AddrPortFrom(r.Source, 0)))
}

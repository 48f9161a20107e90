package fleet

import (
	"net"
	"net/netip"
	"regexp"
	"strings"
)

// socketAddress has a port, which tells it from a version such as 1.21.4.1.
var socketAddress = regexp.MustCompile(`(\d+\.\d+\.\d+\.\d+|\[[\da-fA-F:.]+(%\w+)?\]):\d+`)

func (s sshFleet) scrub(text string, hosts []*Host) string {
	for _, h := range hosts {
		for _, address := range []string{hostOf(h.Address), h.IP.String(), h.link.address().String()} {
			text = hide(text, address, h.Name)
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

// hostOf takes an address whose port is optional.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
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

package network

import (
	"fmt"
	"os"
)

// CheckPorts refuses more connections than there are local ports for.
func (o Options) CheckPorts(connections int) error {
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	var low, high int
	if _, scanErr := fmt.Sscan(string(text), &low, &high); err != nil || scanErr != nil {
		return nil //nolint:nilerr // some sandboxes hide the range; running out then shows when dialling
	}
	if ports := (high - low + 1) * len(o.Peers) * max(len(o.Sources), 1); connections > ports {
		return fmt.Errorf("%d connections need as many local ports, and there are %d: add source addresses, or widen net.ipv4.ip_local_port_range", connections, ports)
	}
	return nil
}

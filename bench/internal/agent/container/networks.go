//go:build linux

package container

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// HostAddress returns where containers reach this machine, which Docker calls
// host-gateway. With an engine that has no default bridge, that is loopback.
func HostAddress(ctx context.Context) netip.Addr {
	bridge, _ := inspect[struct {
		IPAM struct {
			Config []struct{ Subnet, Gateway string }
		}
	}](ctx, "network", "bridge") // a missing engine shows when the stack starts
	for _, config := range bridge.IPAM.Config {
		if gateway, err := netip.ParseAddr(config.Gateway); err == nil && gateway.Is4() {
			return gateway
		}
		// An engine names no gateway on its very first start.
		if subnet, err := netip.ParsePrefix(config.Subnet); err == nil && subnet.Addr().Is4() {
			return subnet.Masked().Addr().Next()
		}
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// addHosts resolves the gateway itself, so that it is where the mock listens with any engine.
func addHosts(ctx context.Context, service object, hosts map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		address := hosts[name]
		if address == programs.HostGateway {
			address = HostAddress(ctx).String()
		}
		// Compose gives a file's own entries as a mapping or a list, by its version.
		if entries, isMapping := service["extra_hosts"].(map[string]any); isMapping {
			entries[name] = address
		} else {
			service.add("extra_hosts", name+":"+address)
		}
	}
}

// AbsentNetworks returns those of the names that no network has.
func AbsentNetworks(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	listed, err := docker.query(ctx, "network", "ls", "--format", "{{.Name}}")
	if err != nil {
		return nil, fmt.Errorf("list networks: %w", err)
	}
	present := strings.Split(listed, "\n")
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(present, name) }), nil
}

// RemoveNetworks removes those of the named networks that exist.
func RemoveNetworks(ctx context.Context, names []string) error {
	absent, err := AbsentNetworks(ctx, names)
	// The engine would take a name that no network has for the start of an ID.
	present := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(absent, name) })
	if err != nil || len(present) == 0 {
		return err
	}
	if _, err := docker.with("network", "rm", "--").query(ctx, present...); err != nil {
		return fmt.Errorf("remove the target's networks: %w", err)
	}
	return nil
}

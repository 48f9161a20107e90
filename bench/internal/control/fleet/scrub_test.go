package fleet

import (
	"net/netip"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/control/remote"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestScrub(t *testing.T) {
	host := spec.Host{Name: "proxy", Login: spec.Login{Address: "box.example.com"}}
	f := &Fleet{
		Access: Access{Fleet: spec.Fleet{Hosts: []spec.Host{host}, Bastion: spec.Login{Address: "[2001:db8::1]:22"}}},
		hosts:  []*Host{{Host: host, IP: netip.MustParseAddr("192.0.2.1"), link: sshLink{Host: &remote.Host{Address: netip.MustParseAddr("203.0.113.5"), Route: []string{"jump.test", "real.test"}}}}},
	}
	for text, want := range map[string]string{
		"real.test by jump.test":                      "<proxy> by <bastion>",
		"logged in at 203.0.113.5":                    "logged in at <proxy>",
		"192.0.2.1:80, 192.0.2.12":                    "<proxy>:80, 192.0.2.12",
		"cluster.origin_192.0.2.1_80 on ip-192-0-2-1": "cluster.origin_<proxy>_80 on ip-<proxy>",
		"dial box.example.com by [2001:db8::1]:22":    "dial <proxy> by [<bastion>]:22",
		"read 198.51.100.7:4711->[2001:db8::9]:22":    "read <address>:4711-><address>:22",
		"1.21.4.1 on 0.0.0.0:80 and 127.0.0.1:81":     "1.21.4.1 on 0.0.0.0:80 and 127.0.0.1:81",
	} {
		if got := f.Scrub(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package bench_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const tls13 = "tls = \"1.3\"\n"

// webSockets is enough connections to tell one origin from an even share, since each stays with its origin.
const webSockets = 16

// briefLoad keeps the many turns of the protocols' tests short.
var briefLoad = constant(400, "150ms")

func TestRealProxiesPassEveryCheckInEveryProtocol(t *testing.T) {
	need(t, "haproxy", "nginx", "traefik", "caddy")
	const (
		http2     = "protocol = \"http2\"\nstreams = 3\n"
		http3     = "protocol = \"http3\"\nstreams = 3\n" + tls13
		grpc      = "protocol = \"grpc\"\nstreams = 3\nrequest {\n body_size = 64\n}\n"
		resumed   = "requests_per_connection = 2\ntls_resumption = true\n"
		accessLog = "access_log = true\n"
		// This is more than the 1 MiB that a proxy lets a client send ahead.
		largeUpload = "request {\n path = \"/upload\"\n body_size = \"1280KiB\"\n}\n"
	)
	const noBuild = "this build cannot serve the profile"
	withoutHTTP3 := map[string]string{"haproxy": noBuild, "nginx": noBuild, "reference": "it does not speak HTTP/3"}
	for _, c := range []struct {
		name, profile, ramp string
		connections         int
		// mayLack gives the reason for which a target is skipped, unless its build has the protocol.
		mayLack map[string]string
	}{
		{name: "HTTP2 over TLS with a log", profile: http2 + tls13 + accessLog},
		{name: "h2c with a large upload", profile: http2 + largeUpload, ramp: constant(80, "150ms")},
		{name: "HTTP2 to the origins", profile: http2 + "upstream_protocol = \"http2\"\n" + sizedUpload, mayLack: map[string]string{"nginx": noBuild}},
		{name: "gRPC with a log", profile: grpc + tls13 + accessLog},
		{name: "WebSocket", profile: "protocol = \"websocket\"\n" + tls13, connections: webSockets},
		{name: "full handshakes", profile: "requests_per_connection = 1\n" + tls13},
		{name: "resumed handshakes", profile: resumed + tls13},
		{name: "HTTP3 with an upload", profile: http3 + sizedUpload, mayLack: withoutHTTP3},
		{name: "HTTP3 with resumed handshakes", profile: http3 + resumed, mayLack: withoutHTTP3},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := trial{profile: c.profile, ramp: cmp.Or(c.ramp, briefLoad)}.options(t, "haproxy", "nginx", "traefik", "caddy", "reference", "direct")
			o.Profile.Connections = cmp.Or(c.connections, o.Profile.Connections)
			for name, r := range run(t, o) {
				if reason, listed := c.mayLack[name]; listed && r.Status == analysis.Skipped {
					wantNoFigure(t, r, analysis.Skipped, reason, "skipped")
				} else {
					wantFair(t, r, inapplicable(o.Profile, r)...)
				}
			}
		})
	}
}

// inapplicable lists the checks that have nothing to read in an honest turn.
func inapplicable(p spec.Profile, r analysis.Result) (checks []spec.Check) {
	if p.Request.BodySize == 0 {
		checks = append(checks, "upload")
	}
	if !p.AccessLog {
		checks = append(checks, "access_log")
	}
	// A busy machine has more requests in flight, and so more upstream connections.
	if strings.Contains(checkOf(r, "reuse").Evidence, "too few requests to tell") {
		checks = append(checks, "reuse")
	}
	if r.Kind == spec.Direct {
		checks = append(checks, "origin_share", "socket", "limits", "access_log")
	}
	return checks
}

package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

// Load is the settings of a load that depend on its protocol. Zero is unset.
type Load struct {
	Protocol                                    string
	Connections, Streams, RequestsPerConnection int
	TLS, OnlyTLS12, TLSResumption               bool

	Method      string
	HeaderNames []string
	BodyLength  int64
	Chunked     bool
	// Status and Echo are what a reply is expected to have.
	Status int
	Echo   string
}

// Problem is a rule that a setting breaks. Text goes on from the name of Field, which is the one in a spec.
type Problem struct{ Field, Text string }

// hopByHop lists the headers that only HTTP/1.1 has.
var hopByHop = []string{"connection", "keep-alive", "proxy-connection", "upgrade"}

// Problems lists the rules that the load breaks.
func (l Load) Problems() (problems []Problem) {
	refuse := func(when bool, field, format string, args ...any) {
		if when {
			problems = append(problems, Problem{field, fmt.Sprintf(format, args...)})
		}
	}
	name, title := cmp.Or(l.Protocol, HTTP1), Title(l.Protocol)
	refuse(!slices.Contains(Names(), name), "protocol", "must be one of %s, not %q", strings.Join(Names(), ", "), name)
	if problems != nil {
		return problems
	}
	switch {
	case l.Streams < 0 || l.Streams > caps.Streams:
		refuse(true, "streams", "must be from 1 to %d, not %d", caps.Streams, l.Streams)
	case l.Streams > 1 && !Multiplexed(name):
		refuse(true, "streams", "must be 1, since %s has one request in flight on a connection. Use more connections, or http2, http3 or grpc", title)
	case l.Streams > 1:
		refuse(l.Connections*l.Streams > caps.Connections, "streams", "times the connections must be at most %d", caps.Connections)
	}
	refuse(l.RequestsPerConnection < 0, "requests_per_connection", "must be at least 1, not %d", l.RequestsPerConnection)
	refuse(name == HTTP3 && !l.TLS, "protocol", `is http3, which needs TLS 1.3: tls = "1.3" in a profile, or an https URL`)
	refuse(name == HTTP3 && l.TLS && l.OnlyTLS12, "protocol", "is http3, which needs TLS 1.3 and not 1.2")
	refuse(l.TLSResumption && !l.TLS, "tls_resumption", "needs TLS")
	refuse(l.TLSResumption && l.RequestsPerConnection == 0, "tls_resumption", "has no effect on connections that stay open. Set the requests per connection")
	refuse(l.Chunked && name != HTTP1 && name != HTTP2 && name != HTTP3, "request.chunked", "cannot be set: a %s message has a length", title)
	for _, header := range l.HeaderNames {
		lower := strings.ToLower(header)
		own := name == WebSocket && slices.Contains([]string{"sec-websocket-key", "sec-websocket-version", "sec-websocket-extensions"}, lower) ||
			name == GRPC && lower == "te"
		refuse(own || name != HTTP1 && slices.Contains(hopByHop, lower), "request.headers", "cannot set %s under %s", header, title)
	}
	if method, fixed := map[string]string{GRPC: "POST", WebSocket: "GET"}[name]; fixed {
		refuse(l.Method != "" && l.Method != method, "request.method", "is always %s under %s", method, title)
		refuse(l.Status != 0, "expect.status", "cannot be set: %s has its own signs of success", title)
	}
	refuse(name == WebSocket && l.Echo != "", "expect.echo", "cannot be set: a WebSocket message must come back whole")
	refuse(name == WebSocket && l.BodyLength > caps.MessageSize, "request.body_size", "must be at most %d MiB for a WebSocket message", caps.MessageSize>>20)
	return problems
}

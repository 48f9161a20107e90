package page

import (
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// connectionPhrases says how a profile uses its connections.
func connectionPhrases(p spec.Profile, each string) []string {
	return textfmt.NonEmpty(
		textfmt.Printable(catalog.Title(p.Protocol)),
		textfmt.When(p.TLS != "", "TLS "+textfmt.Printable(p.TLS)+textfmt.When(p.TLSResumption, ", resumed")),
		textfmt.Plural(p.Connections, "connection")+textfmt.When(p.Streams > 1, " of "+textfmt.Plural(p.Streams, "stream"))+each,
		textfmt.When(p.RequestsPerConnection > 0, textfmt.Plural(p.RequestsPerConnection, "request")+" per connection"),
		textfmt.When(p.UpstreamProtocol == catalog.HTTP2, "HTTP/2 to the origins"),
	)
}

// addConnections lists how a profile uses its connections.
func (l *factList) addConnections(p spec.Profile, each string) {
	l.add("Protocol", catalog.Title(p.Protocol)+textfmt.When(p.UpstreamProtocol == catalog.HTTP2, ", and HTTP/2 to the origins"))
	l.add("Connections", textfmt.Trimmed(float64(p.Connections))+each)
	l.add("Streams on each", textfmt.When(catalog.Multiplexed(p.Protocol), textfmt.Trimmed(float64(max(p.Streams, 1)))))
	l.add("Requests on each", textfmt.When(p.RequestsPerConnection > 0, textfmt.Trimmed(float64(p.RequestsPerConnection))))
	l.add("TLS", p.TLS+textfmt.When(p.TLSResumption, ", with resumed sessions"))
}

// negotiated lists what any target agreed on, since they need not be alike.
func (g group) negotiated() string {
	seen := map[string]bool{}
	for _, res := range g.Results {
		for _, h := range res.Settings.TLS {
			seen[textfmt.JoinNonEmpty(" ", h.Version, h.Cipher, h.KeyExchange, h.ALPN, textfmt.When(h.Resumed, "resumed"))] = true
		}
		for _, s := range res.Settings.Sessions {
			seen[check.DescribeSession(s)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), "; ")
}

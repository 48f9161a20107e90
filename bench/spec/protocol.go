package spec

import (
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// decodeProtocol reads how a profile uses its connections.
func decodeProtocol(b specfile.Block, p *Profile) {
	p.Protocol = specfile.Get(b, "protocol", "", eval.AsString)
	p.UpstreamProtocol = specfile.Get(b, "upstream_protocol", "", eval.AsString)
	p.TLSResumption = specfile.Get(b, "tls_resumption", false, eval.AsBool)
	p.Streams, p.RequestsPerConnection = decodeCount(b, "streams"), decodeCount(b, "requests_per_connection")
}

// decodeCount reads a count whose 0 is unset in a value, which a file says by leaving the setting out.
func decodeCount(b specfile.Block, name string) int {
	n := specfile.Get(b, name, nil, eval.PointerTo(eval.AsInt))
	if n == nil {
		return 0
	} else if *n == 0 {
		b.Refusef(name, "must be at least 1. Leave it out for the default")
	}
	return *n
}

func (p Profile) protocolProblems() (ps problem.List) {
	if p.Protocol != "" {
		problem.OneOf(&ps, "protocol", p.Protocol, catalog.Names()...)
		if len(ps) > 0 {
			return ps
		}
	}
	for _, found := range p.loadOf(p.Request, p.Expect).Problems() {
		ps.Addf(found.Field, "%s", found.Text)
	}
	upstream := catalog.Upstream(p.Protocol, p.UpstreamProtocol)
	switch {
	case p.UpstreamProtocol == "":
	case upstream == catalog.GRPC || upstream == catalog.WebSocket:
		ps.Addf("upstream_protocol", "cannot be set, because %s goes all the way to the origins. Remove it", catalog.Title(p.Protocol))
	default:
		problem.OneOf(&ps, "upstream_protocol", p.UpstreamProtocol, catalog.HTTP1, catalog.HTTP2)
	}
	if len(ps) == 0 && upstream != catalog.HTTP1 && p.Origins.Process.Source != "" {
		ps.Addf("origins", "must name a pool without a process block, since only bench's embedded origins speak %s", catalog.Title(upstream))
	}
	if p.Protocol == catalog.WebSocket && p.AccessLog {
		ps.Addf("access_log", "cannot be set with WebSocket, because proxies do not log its messages. Remove it")
	}
	return ps
}

// loadOf returns what the protocol's rules need to know of the profile and one of its requests.
func (p Profile) loadOf(r Request, e Expect) catalog.Load {
	return catalog.Load{
		Protocol: p.Protocol, Connections: p.Connections, Streams: p.Streams, RequestsPerConnection: p.RequestsPerConnection,
		TLS: p.TLS != "", OnlyTLS12: p.TLS == "1.2", TLSResumption: p.TLSResumption,
		Method: r.Method, HeaderNames: slices.Sorted(maps.Keys(r.Headers)), BodyLength: programs.Request(r).BodyLength(),
		Chunked: r.Chunked, Status: e.Status, Echo: e.Echo,
	}
}

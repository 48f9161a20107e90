// Package fromspec makes what package programs takes out of public values, where a plain
// conversion such as programs.Request(r) does not. It imports only spec, programs and catalog.
package fromspec

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Scope returns a scope that shows a profile and limits. The caller adds ports and folders.
func Scope(p spec.Profile, limits spec.Limits) programs.Scope {
	return programs.Scope{
		Limits: programs.Limits(limits),
		Profile: programs.Profile{
			Name: p.Name, TLS: p.TLS, Connections: p.Connections, Timeout: p.Timeout, AccessLog: p.AccessLog,
			Protocol: cmp.Or(p.Protocol, catalog.HTTP1), Upstream: catalog.Upstream(p.Protocol, p.UpstreamProtocol),
			Streams: max(p.Streams, 1), RequestsPerConnection: p.RequestsPerConnection, TLSResumption: p.TLSResumption,
			From: p.Ramp.From, To: p.Ramp.To, Duration: p.Ramp.Duration, Request: heaviestRequest(p),
			Reloads: p.Has(spec.Reload), Retries: p.Retries, HealthCheck: p.HealthCheck,
		},
	}
}

// heaviestRequest returns the profile's request or, of a mix, the first with the longest body, since a target must be set up to take that.
func heaviestRequest(p spec.Profile) programs.Request {
	e := slices.MaxFunc(p.Entries(), func(a, b spec.MixEntry) int {
		return cmp.Compare(programs.Request(a.Request).BodyLength(), programs.Request(b.Request).BodyLength())
	})
	if len(e.Paths) > 0 {
		e.Path = e.Paths[0]
	}
	return programs.Request(e.Request)
}

package control

import (
	"context"
	"net/http"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// host presents an agent to the conductor.
func (in *instance) host(a *fleet.Agent) conduct.Host {
	return conduct.Host{Poller: a, Role: a.Role, Index: a.Index, BesideTarget: in.launched && a.Greeting.Network == in.session.Target().Greeting.Network}
}

func (in *instance) servers() (hosts conduct.Hosts) {
	for _, a := range in.serving {
		hosts = append(hosts, in.host(a))
	}
	return hosts
}

func (in *instance) assignGenerators(ctx context.Context) (generators []conduct.Generator, _ error) {
	for _, a := range in.session.Of(spec.GeneratorRole) {
		if err := in.assign(ctx, a); err != nil {
			return nil, err
		}
		generators = append(generators, conduct.Generator{Host: in.host(a), Loader: a, CPUs: len(a.CPUs), RoundTrip: a.RoundTrip})
	}
	return generators, nil
}

func (in *instance) tasks() conduct.Tasks {
	return conduct.Tasks{Timer: in.session.Of(spec.GeneratorRole)[0], DataFolder: in.session.Target()}
}

// destination says where a request goes, and what the origins must be seen to answer.
func (in *instance) destination(request spec.Request) generator.Destination {
	d := generator.Destination{Peers: in.peers, Audit: audit.Fairness{Length: -1}}
	if in.TLS != nil {
		d.CA, d.ServerName = in.TLS.Cert, agent.ServerName
	}
	if in.Target.Kind == spec.Service {
		return d
	}
	origins := in.Visible.Origins
	path, _, _ := strings.Cut(request.Path, "?")
	if request.Method == http.MethodHead {
		d.Audit.Length = 0
	} else if length, served := catalog.NewBodies(origins.Bodies).Length(in.protocol(), []byte(path)); served {
		d.Audit.Length = length
	}
	if origins.Process.Source == "" {
		d.Audit.Key = in.key
	}
	return d
}

package control

import (
	"context"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/conduct"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// host presents an agent to the conductor.
func (in *instance) host(a *fleet.Agent) conduct.Host {
	return conduct.Host{
		Poller: a, Role: a.Role, Index: a.Index, BesideTarget: in.launched && !in.external() && a.Greeting.Network == in.session.Target().Greeting.Network,
		Elsewhere: in.external() && a.Role == spec.TargetRole, Actor: a, Origins: in.originsOn[a], RoundTrip: a.RoundTrip,
	}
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
		generators = append(generators, conduct.Generator{Host: in.host(a), Loader: a, CPUs: len(a.CPUs)})
	}
	return generators, nil
}

func (in *instance) tasks() conduct.Tasks {
	return conduct.Tasks{Timer: in.session.Of(spec.GeneratorRole)[0], DataFolder: in.session.Target()}
}

// destination says where the requests go, and what the origins must be seen to answer.
func (in *instance) destination() generator.Destination {
	if in.external() {
		return generator.Destination{Endpoint: endpoint.Of(in.Target)}
	}
	d := generator.Destination{Endpoint: endpoint.At(in.peers[0]), Peers: in.peers}
	if in.TLS != nil {
		d.URL, d.CA, d.ServerName = "https://"+in.peers[0].String(), string(in.TLS.Cert), agent.ServerName
	}
	if in.Target.Kind == spec.Service {
		return d
	}
	origins := in.Visible.Origins
	d.Bodies = origins.Bodies
	if origins.Process.Source == "" {
		d.Key, d.Delay = in.key, delay.Distribution{Median: origins.Delay, P99: origins.DelayP99}
	}
	return d
}

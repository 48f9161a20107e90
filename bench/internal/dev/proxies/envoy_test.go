package proxies_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	bootstrap "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	cluster "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	route "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/file/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	hcm "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/host/previous_hosts/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/quic/v3"
	tls "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	discovery "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

func readEnvoy(text string) (*bootstrap.Bootstrap, error) {
	config := new(bootstrap.Bootstrap)
	return config, readProto(text, config)
}

// readProto refuses what Envoy's protos do: unknown fields and types, and
// broken constraints, also inside each typed_config. It skips the given top-level keys.
func readProto(text string, config proto.Message, skipped ...string) error {
	var tree map[string]any
	if err := yaml.Unmarshal([]byte(text), &tree); err != nil {
		return err
	}
	for _, key := range skipped {
		delete(tree, key)
	}
	data, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	if err := protojson.Unmarshal(data, config); err != nil {
		return err
	}
	return protorange.Range(config.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if constrained, ok := message.Interface().(interface{ ValidateAll() error }); ok {
				return constrained.ValidateAll()
			}
		}
		return nil
	})
}

func TestEnvoyConfigMeetsItsProtos(t *testing.T) {
	for _, j := range slices.Concat(jobs, protocolJobs, []job{failover, failoverGRPC}) {
		t.Run(j.String(), func(t *testing.T) {
			launch, stack := render(t, "envoy", j)
			equal(t, "the entrypoint", stack.Target.Entrypoint, launch.Command)
			config, err := readEnvoy(launch.Files["envoy.yaml"])
			check(t, err)

			upstream := config.GetStaticResources().GetClusters()[0]
			var addresses []string
			for _, endpoint := range upstream.GetLoadAssignment().GetEndpoints()[0].GetLbEndpoints() {
				socket := endpoint.GetEndpoint().GetAddress().GetSocketAddress()
				addresses = append(addresses, fmt.Sprintf("%s:%d", socket.GetAddress(), socket.GetPortValue()))
			}
			equal(t, "the origins", addresses, origins)
			equal(t, "the policy", upstream.GetLbPolicy(), cluster.Cluster_ROUND_ROBIN)
			b := upstream.GetCircuitBreakers().GetThresholds()[0]
			if lowest := min(b.GetMaxConnections().GetValue(), b.GetMaxPendingRequests().GetValue(), b.GetMaxRequests().GetValue(), b.GetMaxRetries().GetValue()); lowest < 1e6 {
				t.Errorf("a circuit breaker opens at %d", lowest)
			}

			chain := config.GetStaticResources().GetListeners()[0].GetFilterChains()[0]
			var manager hcm.HttpConnectionManager
			check(t, chain.GetFilters()[0].GetTypedConfig().UnmarshalTo(&manager))
			action := manager.GetRouteConfig().GetVirtualHosts()[0].GetRoutes()[0].GetRoute()
			equal(t, "the route's cluster", action.GetCluster(), upstream.GetName())
			equal(t, "no route timeout", action.GetTimeout() != nil && action.GetTimeout().AsDuration() == 0, true)
			equal(t, "a log", len(manager.GetAccessLog()) > 0, j.log)
			equal(t, "TLS", chain.GetTransportSocket() != nil, j.tls != "")
			if j.tls != "" && j.scope(t).Profile.Protocol != catalog.HTTP3 { // QUIC has only TLS 1.3
				var context tls.DownstreamTlsContext
				check(t, chain.GetTransportSocket().GetTypedConfig().UnmarshalTo(&context))
				params, want := context.GetCommonTlsContext().GetTlsParams(), "TLSv"+strings.ReplaceAll(j.tls, ".", "_")
				equal(t, "the versions", fmt.Sprint(params.GetTlsMinimumProtocolVersion(), params.GetTlsMaximumProtocolVersion()), want+" "+want)
			}
		})
	}
}

func TestEnvoyReloadsItsRoutesFromItsOwnFile(t *testing.T) {
	for _, j := range []job{reloaded, {profile: "grpc", tls: "1.3", reloads: 6, failover: true}} {
		launch, _ := render(t, "envoy", j)
		var config bootstrap.Bootstrap
		check(t, readProto(launch.Files["envoy.yaml"], &config, "version_info", "resources"))
		var reply discovery.DiscoveryResponse
		check(t, readProto(launch.Files["envoy.yaml"], &reply, "node", "static_resources"))

		var manager hcm.HttpConnectionManager
		check(t, config.GetStaticResources().GetListeners()[0].GetFilterChains()[0].GetFilters()[0].GetTypedConfig().UnmarshalTo(&manager))
		var routes route.RouteConfiguration
		check(t, reply.GetResources()[0].UnmarshalTo(&routes))
		equal(t, "the watched file", manager.GetRds().GetConfigSource().GetPathConfigSource().GetPath(), j.scope(t).Workdir+"/envoy.yaml")
		equal(t, "the routes' name", routes.GetName(), manager.GetRds().GetRouteConfigName())
		action := routes.GetVirtualHosts()[0].GetRoutes()[0].GetRoute()
		equal(t, "the route's cluster", action.GetCluster(), config.GetStaticResources().GetClusters()[0].GetName())
		equal(t, "retries", action.GetRetryPolicy() != nil, j.failover)
	}
}

func TestEnvoyProtosRefuseMistakes(t *testing.T) {
	launch, _ := render(t, "envoy", job{profile: "c1k"})
	for _, c := range []struct{ right, wrong, want string }{
		{"tcp_backlog_size", "backlog", "unknown field"},
		{"port_value: 8080", "port_value: 80800", "PortValue"},
		{"stat_prefix: clients", `stat_prefix: ""`, "StatPrefix"},
		{"v3.Router", "v3.Rooter", "unable to resolve"},
	} {
		_, err := readEnvoy(strings.Replace(launch.Files["envoy.yaml"], c.right, c.wrong, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %s", c.wrong, err, c.want)
		}
	}
}

package generator

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/netip"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// Order is a generator's share of a stage.
type Order struct {
	Stage stage.Stage
	Destination
	// The generator is number Shard of Shards.
	Shard, Shards int
}

// Destination is where a stage's requests go, and how its replies are audited.
type Destination struct {
	endpoint.Endpoint
	// Peers, if there are any, take the connections in place of the URL's host. ServerName is then the name in their certificate.
	Peers      []netip.AddrPort
	ServerName string
	// Bodies is what the origins serve, if there are any. Key and Delay are set only for the embedded ones.
	Bodies map[string]int64
	Key    []byte
	Delay  delay.Distribution
}

// Config returns the engine's settings for the order.
func (o Order) Config() (engine.Config, error) {
	if o.URL == "" || len(o.Stage.Requests) == 0 {
		return engine.Config{}, errors.New("a load needs somewhere to go, and a request")
	}
	cfg := engine.Config{Options: network.Options{Peers: o.Peers, TLS: o.clientTLS()}, Delay: o.Delay}
	for _, r := range o.Stage.Requests {
		cfg.Mix = append(cfg.Mix, o.entry(r))
	}
	cfg.Request, cfg.Rules = cfg.Mix[0].Request, cfg.Mix[0].Rules
	if !o.Stage.Mixed() {
		cfg.Mix = nil
	}
	return o.Pace(cfg), nil
}

// clientTLS returns nil for plain text.
func (o Order) clientTLS() *tls.Config {
	config := o.TLS()
	if config == nil {
		return nil
	}
	// A lower version is let through, so that the check can name it.
	config.ServerName, config.MaxVersion = o.ServerName, tls.VersionTLS13
	// Go would also offer a post-quantum key exchange, which only some targets take, and which costs more.
	config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}
	if o.Stage.TLS == "1.2" {
		config.MaxVersion = tls.VersionTLS12
	}
	return config
}

// entry returns a request as it is sent, and what the origins must be seen to answer.
func (o Order) entry(r stage.Request) engine.Entry {
	bodies := catalog.NewBodies(o.Bodies)
	lengthAt := func(target string) int64 {
		path, _, _ := strings.Cut(target, "?")
		switch length, served := bodies.Length(o.Stage.Protocol, []byte(path)); {
		case o.Bodies != nil && r.Method == http.MethodHead:
			return 0
		case served:
			return length
		}
		return -1
	}
	e := engine.Entry{
		Weight:  r.Weight,
		Request: protocol.Request{URL: o.Join(r.Path), Method: r.Method, Headers: protocol.SortedHeaders(r.Headers), Body: r.Body, BodySize: r.BodySize, Chunked: r.Chunked},
		Rules: audit.Rules{
			Audit: &audit.Fairness{Length: lengthAt(catalog.EscapeTarget(r.Path)), Key: o.Key}, Expect: audit.Expect(r.Expect), Reply: audit.Reply{Contains: []byte(r.Reply.Contains)},
		},
	}
	if r.Reply.Fixture != "" {
		e.Reply.Length, e.Reply.CRC32 = &r.Reply.Length, &r.Reply.CRC32
	}
	for _, path := range r.Paths {
		target := catalog.EscapeTarget(o.Target(path))
		e.Paths = append(e.Paths, engine.Path{Target: target, Length: lengthAt(target)})
	}
	return e
}

// Pace returns settings that send their own request on the order's schedule and connections.
func (o Order) Pace(cfg engine.Config) engine.Config {
	s := o.Stage
	cfg.Schedule, cfg.Warmup, cfg.Shard = s.Schedule, s.Warmup, engine.Shard{Index: o.Shard, Count: o.Shards}
	cfg.Protocol, cfg.Connections, cfg.Threads, cfg.Timeout, cfg.Deadline = s.Protocol, s.Connections, s.Threads, s.Timeout, s.Deadline
	cfg.Streams, cfg.RequestsPerConnection, cfg.TLSResumption = s.Streams, s.RequestsPerConnection, s.TLSResumption
	return cfg
}

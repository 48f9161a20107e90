package generator

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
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
	Peers []netip.AddrPort
	// CA is the one certificate to trust, in PEM, and ServerName the name in it.
	CA         []byte
	ServerName string
	Audit      audit.Fairness
}

// Config returns the engine's settings for the order.
func (o Order) Config() (engine.Config, error) {
	if len(o.Peers) == 0 || len(o.Stage.Requests) != 1 {
		return engine.Config{}, errors.New("a load needs somewhere to go, and one request")
	}
	request := o.Stage.Requests[0]
	cfg := engine.Config{
		Options: network.Options{Peers: o.Peers},
		Rules:   audit.Rules{Audit: &o.Audit, Expect: audit.Expect(request.Expect), Reply: audit.Reply{Contains: []byte(request.Reply.Contains)}},
		Request: protocol.Request{Method: request.Method, Headers: request.Headers, Body: request.Body, BodySize: request.BodySize, Chunked: request.Chunked},
	}
	if request.Reply.Fixture != "" {
		cfg.Reply.Length, cfg.Reply.CRC32 = &request.Reply.Length, &request.Reply.CRC32
	}
	scheme := "http"
	if o.Stage.TLS != "" {
		// A lower version is let through, so that the check can name it.
		scheme, cfg.TLS = "https", &tls.Config{RootCAs: x509.NewCertPool(), ServerName: o.ServerName, MaxVersion: tls.VersionTLS13}
		if o.Stage.TLS == "1.2" {
			cfg.TLS.MaxVersion = tls.VersionTLS12
		}
		cfg.TLS.RootCAs.AppendCertsFromPEM(o.CA)
	}
	cfg.URL = scheme + "://" + o.Peers[0].String() + request.Path
	return o.Pace(cfg), nil
}

// Pace returns settings that send their own request on the order's schedule and connections.
func (o Order) Pace(cfg engine.Config) engine.Config {
	s := o.Stage
	cfg.Schedule, cfg.Warmup, cfg.Shard = s.Schedule, s.Warmup, engine.Shard{Index: o.Shard, Count: o.Shards}
	cfg.Protocol, cfg.Connections, cfg.Threads, cfg.Timeout, cfg.Deadline = s.Protocol, s.Connections, s.Threads, s.Timeout, s.Deadline
	return cfg
}

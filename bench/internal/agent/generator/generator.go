// Package generator runs a stage's load in the background, so that a conductor can follow it by
// polling: in an agent, or in its own process for bench load. It imports only wire's packages, result and stage.
package generator

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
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
		Request: protocol.Request{Method: request.Method, Headers: protocol.SortedHeaders(request.Headers), Body: request.Body, BodySize: request.BodySize, Chunked: request.Chunked},
	}
	if request.Reply.Fixture != "" {
		cfg.Reply.Length, cfg.Reply.CRC32 = &request.Reply.Length, &request.Reply.CRC32
	}
	scheme := "http"
	if o.Stage.TLS != "" {
		// A lower version is let through, so that the check can name it.
		scheme, cfg.TLS = "https", &tls.Config{RootCAs: x509.NewCertPool(), ServerName: o.ServerName, MaxVersion: tls.VersionTLS13}
		// Go would also offer a post-quantum key exchange, which only some targets take, and which costs more.
		cfg.TLS.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}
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
	cfg.Streams, cfg.RequestsPerConnection, cfg.TLSResumption = s.Streams, s.RequestsPerConnection, s.TLSResumption
	return cfg
}

// Status is what a load has done since it was last asked.
type Status struct {
	// Ready says that the generator is connected and warm, and waits for Begin.
	Ready bool
	// Load is set once the schedule has begun. Windows are only the new ones.
	Load    *result.Load
	Windows []result.Window
	Ended   bool
	// Fault is a failure of the generator itself.
	Fault string
}

// Load is a load that runs between polls.
type Load struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
	begin   chan time.Time

	mu     sync.Mutex
	status Status
}

// Start connects and warms up. The load then waits for Begin, and lasts at most as long as ctx.
func Start(ctx context.Context, cfg engine.Config) *Load {
	ctx, cancel := context.WithCancel(ctx)
	l := &Load{cancel: cancel, begin: make(chan time.Time, 1)}
	cfg.Shard.Start = func() time.Time {
		l.update(func(s *Status) { s.Ready = true })
		select {
		case start := <-l.begin:
			return start
		case <-ctx.Done():
			return time.Now()
		}
	}
	cfg.OnStart = func(begun result.Load) { l.update(func(s *Status) { s.Load = &begun }) }
	cfg.OnWindow = func(w result.Window) { l.update(func(s *Status) { s.Windows = append(s.Windows, w) }) }
	l.running.Go(func() {
		defer cancel()
		ended, err := engine.Run(ctx, cfg)
		l.update(func(s *Status) {
			s.Load, s.Ended = &ended, true
			if err != nil && ctx.Err() == nil {
				s.Fault = err.Error()
			}
		})
	})
	return l
}

// Begin says when the schedule starts.
func (l *Load) Begin(start time.Time) error {
	select {
	case l.begin <- start:
		return nil
	default:
		return errors.New("the load has been told to begin already")
	}
}

// Stop ends the load now. The next Status has its last windows.
func (l *Load) Stop() {
	l.cancel()
	l.running.Wait()
}

// Status hands over what is new.
func (l *Load) Status() (status Status) {
	l.update(func(s *Status) { status, s.Windows = *s, nil })
	return status
}

func (l *Load) update(change func(*Status)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.status)
}

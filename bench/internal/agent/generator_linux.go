package agent

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/load"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// generator is a load that runs between polls.
type generator struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
	begin   chan time.Time

	mu   sync.Mutex
	news News
}

func (a *agent) StartLoad(order LoadOrder, _ *None) error {
	return a.locked(func() error {
		cfg, err := a.post.loadConfig(order)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(a.ctx)
		g := &generator{cancel: cancel, begin: make(chan time.Time, 1)}
		cfg.Shard.Start = func() time.Time {
			g.update(func(n *News) { n.Ready = true })
			select {
			case start := <-g.begin:
				return start
			case <-ctx.Done():
				return time.Now()
			}
		}
		cfg.OnStart = func(l result.Load) { g.update(func(n *News) { n.Load = &l }) }
		cfg.OnWindow = func(w result.Window) { g.update(func(n *News) { n.Windows = append(n.Windows, w) }) }
		g.running.Go(func() {
			l, err := load.Run(ctx, cfg)
			g.update(func(n *News) {
				if n.Load, n.LoadEnded = &l, true; err != nil && ctx.Err() == nil {
					n.Fault = err.Error()
				}
			})
		})
		a.load, a.cleanups = g, append(a.cleanups, g.stop)
		return nil
	})
}

func (p Post) loadConfig(order LoadOrder) (load.Config, error) {
	if len(order.Peers) == 0 {
		return load.Config{}, errors.New("the load has nowhere to go")
	}
	profile, request := p.Profile, p.Profile.Request
	cfg := load.Config{
		URL: "http://" + order.Peers[0].String() + request.Path, Peers: order.Peers,
		Method: request.Method, Headers: request.Headers, Body: request.Body, BodySize: request.BodySize, Chunked: request.Chunked,
		Expect: profile.Expect, Reply: order.Reply, Audit: &order.Audit, Schedule: order.Schedule, Warmup: order.Warmup,
		Connections: order.Connections, Threads: order.Threads, Timeout: profile.Timeout, Deadline: profile.Deadline,
		Shard: load.Shard{Index: order.Shard, Count: order.Shards},
	}
	if order.CA != nil {
		// A lower version is let through, so that the check can name it.
		cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: ServerName, MaxVersion: tls.VersionTLS13}
		if profile.TLS == "1.2" {
			cfg.TLS.MaxVersion = tls.VersionTLS12
		}
		cfg.TLS.RootCAs.AppendCertsFromPEM(order.CA)
		cfg.URL = "https" + cfg.URL[len("http"):]
	}
	return cfg, nil
}

func (a *agent) Begin(clock time.Duration, _ *None) error {
	return a.locked(func() error {
		if a.load == nil || len(a.load.begin) > 0 {
			return errors.New("no load is waiting to begin")
		}
		a.load.begin <- epoch.Add(clock)
		return nil
	})
}

func (a *agent) StopLoad(None, *None) error {
	return a.locked(func() error {
		if a.load == nil {
			return nil
		}
		return a.load.stop()
	})
}

func (g *generator) stop() error {
	g.cancel()
	g.running.Wait()
	return nil
}

func (g *generator) update(change func(*News)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.news)
}

// report hands over what is new.
func (g *generator) report(to *News) {
	g.update(func(n *News) { *to, n.Windows = *n, nil })
}

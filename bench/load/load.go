// Package load is the load engine: HTTP/1.1 requests on a fixed schedule, with
// latency measured from when each fell due. On Linux each worker is one locked
// thread on epoll and allocates nothing per request.
//
// It is usable alone against any URL, and does not depend on package spec.
package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// startDelay lets every worker wake before the first request is due.
const startDelay = 2 * time.Millisecond

// Run connects, warms up, plays the schedule and drains. What the server does
// wrong is counted, never returned. An error is a bad Config, a fault of this
// machine, or the end of ctx; what was measured until then is still returned.
//
// Pacing is best when GOMAXPROCS exceeds the number of threads.
func Run(ctx context.Context, cfg Config) (result.Load, error) {
	t, err := assemble(ctx, &cfg)
	if err != nil {
		return result.Load{}, err
	}
	defer context.AfterFunc(ctx, func() { t.stop.Store(true) })()
	defer t.disband()

	t.each((*member).open)
	if cfg.Warmup.Duration > 0 && !t.stop.Load() {
		t.play((*worker).warmUp, wallClock{}.now()+startDelay, func() {}, func(w result.Window) { t.load.Warmup.Add(w.Counts) })
	}
	if !t.stop.Load() {
		t.measure(cfg)
	}
	t.gather()
	err = ctx.Err()
	for _, m := range t.members {
		err = cmp.Or(err, m.fault)
	}
	return t.load, err
}

// team is the workers of one load, each on a goroutine that it keeps throughout.
type team struct {
	members []*member
	stop    atomic.Bool
	running sync.WaitGroup
	load    result.Load
}

type member struct {
	*worker
	routes     []route
	newNetwork func([]route, handler) (network, error)
	tls        *tlsNetwork
	tasks      chan func()
}

func assemble(ctx context.Context, cfg *Config) (*team, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	target, _ := url.Parse(cfg.URL) // validated
	routes, err := resolve(ctx, *cfg, target, net.DefaultResolver.LookupNetIP)
	if err != nil {
		return nil, err
	}
	lanes, connections := cfg.lanes(), 0
	for _, l := range lanes {
		connections += l.share(l.connections)
	}
	request := newRequest(*cfg, target)
	audit, err := newAuditor(*cfg, &request)
	if err = errors.Join(err, checkDescriptors(connections, len(lanes)), checkPorts(connections, routes)); err != nil {
		return nil, err
	}
	t := &team{load: result.Load{
		Offered: result.Schedule(cfg.Schedule),
		Engine:  nativeEngine, Threads: len(lanes),
	}}
	newNetwork := newNativeNetwork
	if cfg.Portable {
		t.load.Engine, newNetwork = portableEngine, newPortableNetwork
	}
	var tlsConfig *tls.Config
	if target.Scheme == "https" {
		tlsConfig = clientConfig(*cfg, target)
	}
	for _, l := range lanes {
		m := &member{worker: newWorker(cfg, l, request, audit, &t.stop), routes: routes.of(l), newNetwork: newNetwork, tasks: make(chan func())}
		if tlsConfig != nil {
			m.tls = newTLSNetwork(tlsConfig, len(m.routes), m.worker)
		}
		t.members = append(t.members, m)
		t.running.Go(m.serve)
	}
	return t, nil
}

func (m *member) serve() {
	for task := range m.tasks {
		task()
	}
	if m.net != nil {
		m.net.shutDown()
	}
}

func (m *member) open() {
	if m.tls == nil {
		m.net, m.fault = m.newNetwork(m.routes, m.worker)
	} else if m.tls.network, m.fault = m.newNetwork(m.routes, m.tls); m.fault == nil {
		m.net = m.tls
	}
	m.connect()
}

// each runs task on every member's own goroutine, and waits for all. One's fault stops the others.
func (t *team) each(task func(*member)) {
	var done sync.WaitGroup
	for _, m := range t.members {
		done.Add(1)
		m.tasks <- func() {
			defer done.Done()
			if task(m); m.fault != nil {
				t.stop.Store(true)
			}
		}
	}
	done.Wait()
}

func (t *team) disband() {
	for _, m := range t.members {
		close(m.tasks)
	}
	t.running.Wait()
}

func (t *team) measure(cfg Config) {
	keep := cfg.OnWindow
	if keep == nil {
		keep = func(w result.Window) { t.load.Windows = append(t.load.Windows, w) }
	}
	for _, m := range t.members {
		t.load.Connected += m.free.length
	}
	t.gather()
	if t.load.Start = time.Now().Add(startDelay); cfg.Shard.Start != nil {
		t.load.Start = cfg.Shard.Start()
	}
	start := t.load.Start.Sub(epoch)
	// The workers go ahead while OnStart runs, so that a slow callback does not make them late.
	atStart := t.load
	announce := func() {
		if cfg.OnStart != nil {
			cfg.OnStart(atStart)
		}
	}
	t.play((*worker).measure, start, announce, keep)
	for _, m := range t.members {
		t.load.Elapsed = max(t.load.Elapsed, m.now-start)
	}
}

// play takes all workers through a stage, and passes on their windows merged.
func (t *team) play(stage func(*worker, time.Duration, func(result.Window)), start time.Duration, begun func(), emit func(result.Window)) {
	// Room for ten seconds keeps a slow consumer from holding up the workers.
	parts := make(chan result.Window, 100*len(t.members))
	go func() {
		t.each(func(m *member) { stage(m.worker, start, func(w result.Window) { parts <- w }) })
		close(parts)
	}()
	begun()
	merger := merge.Merger{Sources: len(t.members), Emit: emit}
	for part := range parts {
		merger.Add(part)
	}
	merger.Finish()
}

// gather collects what the workers have noted beside their windows.
func (t *team) gather() {
	t.load.Messages, t.load.TLS = map[string]string{}, nil
	for _, m := range t.members {
		maps.Copy(t.load.Messages, m.tally.messages)
		if m.tls != nil {
			t.load.TLS = withHandshakes(t.load.TLS, m.tls.handshakes...)
		}
	}
}

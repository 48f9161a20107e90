// Package engine sends a load. Each thread has one worker, which owns the time, the timeouts and
// the outcome of every request, and knows no protocol's syntax. It imports the rest of wire, scrub
// and result.
package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// startDelay lets every worker wake before the first request is due.
const startDelay = 2 * time.Millisecond

// transportEngine names the network path of a protocol that brings its own.
const transportEngine = "quic"

// Run does what load.Run documents.
func Run(ctx context.Context, cfg Config) (result.Load, error) {
	p, err := startPool(ctx, &cfg)
	if err != nil {
		return result.Load{}, err
	}
	defer context.AfterFunc(ctx, func() { p.stop.Store(true) })()

	p.each((*worker).open)
	if cfg.Warmup.Duration > 0 && !p.stop.Load() {
		p.play((*worker).warmUp, time.Now().Add(startDelay), func() {}, func(w result.Window) { p.load.Warmup.Add(w.Counts) })
	}
	if !p.stop.Load() {
		p.measure(cfg)
	}
	p.close()
	p.gather()
	err = ctx.Err()
	for _, w := range p.workers {
		err = cmp.Or(err, w.fault)
	}
	return p.load, err
}

// pool is the workers of one load, each on a goroutine that it keeps throughout.
type pool struct {
	workers []*worker
	tasks   []chan func() // one for each worker
	stop    atomic.Bool
	running sync.WaitGroup
	load    result.Load
}

// startPool checks and completes cfg, and starts the workers' goroutines.
func startPool(ctx context.Context, cfg *Config) (*pool, error) {
	*cfg = cfg.Completed()
	proto, err := wire.Protocol(cfg.Protocol)
	if err = cmp.Or(cfg.Validate(), err); err != nil {
		return nil, err
	}
	cfg.TLS = cfg.clientTLS(proto.ALPN)
	if *cfg, err = cfg.Resolved(ctx); err != nil {
		return nil, err
	}
	lanes, connections := cfg.lanes(), 0
	for _, l := range lanes {
		connections += l.Share(l.Connections)
	}
	plan, err := newPlan(*cfg)
	if cfg.RequestsPerConnection > 0 {
		connections *= 2 // each may still be closing when its successor opens
	}
	if err = errors.Join(err, network.CheckDescriptors(connections, len(lanes)), cfg.CheckPorts(connections)); err != nil {
		return nil, err
	}
	p := &pool{load: result.Load{Offered: cfg.Schedule, Engine: cfg.Engine(), Threads: len(lanes)}}
	if proto.NewTransport != nil {
		p.load.Engine = transportEngine
	}
	for _, l := range lanes {
		tasks := make(chan func())
		p.workers, p.tasks = append(p.workers, newWorker(cfg, l, proto, plan, &p.stop)), append(p.tasks, tasks)
		p.running.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	return p, nil
}

// each runs task on every worker's own goroutine, and waits for all. One's fault stops the others.
func (p *pool) each(task func(*worker)) {
	var done sync.WaitGroup
	for i, w := range p.workers {
		done.Add(1)
		p.tasks[i] <- func() {
			defer done.Done()
			task(w)
			if w.fault != nil {
				p.stop.Store(true)
			}
		}
	}
	done.Wait()
}

func (p *pool) close() {
	p.each((*worker).close)
	for _, tasks := range p.tasks {
		close(tasks)
	}
	p.running.Wait()
}

func (p *pool) measure(cfg Config) {
	keep := cfg.OnWindow
	if keep == nil {
		keep = func(w result.Window) { p.load.Windows = append(p.load.Windows, w) }
	}
	for _, w := range p.workers {
		p.load.Connected += w.free.length
	}
	p.gather()
	p.load.Generations = nil // those of the warm-up
	p.load.Start = time.Now().Add(startDelay)
	if cfg.Shard.Start != nil {
		p.load.Start = cfg.Shard.Start()
	}
	// The workers go ahead while OnStart runs, so that a slow callback does not make them late.
	announce := func() {
		if cfg.OnStart != nil {
			cfg.OnStart(p.load)
		}
	}
	p.play((*worker).measure, p.load.Start, announce, keep)
	for _, w := range p.workers {
		p.load.Elapsed = max(p.load.Elapsed, w.now-p.load.Start.Sub(network.Epoch))
	}
}

// play takes all workers through the warm-up or the schedule, and passes on their windows merged.
func (p *pool) play(phase func(*worker, time.Duration, func(result.Window)), start time.Time, begun func(), emit func(result.Window)) {
	// Room for ten seconds keeps a slow consumer from holding up the workers.
	parts := make(chan result.Window, 100*len(p.workers))
	go func() {
		p.each(func(w *worker) { phase(w, start.Sub(network.Epoch), func(part result.Window) { parts <- part }) })
		close(parts)
	}()
	begun()
	merger := merge.Merger{Sources: len(p.workers), Emit: emit}
	for part := range parts {
		merger.Add(part)
	}
	merger.Finish()
}

// gather collects what the workers have noted beside their windows.
func (p *pool) gather() {
	l := &p.load
	l.Messages, l.TLS, l.Sessions, l.Generations, l.BytesRead, l.Dropped = map[string]string{}, nil, nil, nil, 0, 0
	for _, w := range p.workers {
		maps.Copy(l.Messages, w.tally.messages)
		l.TLS, l.Sessions = appendDistinct(l.TLS, w.tally.handshakes...), appendDistinct(l.Sessions, w.tally.sessions...)
		l.Generations = merge.Generations(l.Generations, w.tally.generations)
		l.BytesRead += w.tally.bytesRead
		if w.transport != nil {
			l.Dropped += w.transport.Dropped()
		}
	}
}

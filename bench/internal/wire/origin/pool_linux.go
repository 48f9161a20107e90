// Package origin is the embedded origin pool: fixed-length bodies, a proof
// with each reply, and counts of what was really served. It runs on the same
// event loop as the engine, on Linux, and knows no protocol's syntax. It imports wire,
// its packages and store.
package origin

import (
	"cmp"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http2"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http3"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// Config describes a pool.
type Config struct {
	// Protocol is the name of the one that the origins speak.
	Protocol string
	// TLS is nil for plain text.
	TLS     *tls.Config
	Address netip.Addr
	Count   int
	// Bodies gives the length of the reply for each path; other paths get a 404, unless the request has no nonce.
	Bodies map[string]int64
	Delay  delay.Distribution
	Key    []byte
	// Threads is the most event loops to share the origins among.
	Threads int
}

// Pool is a set of running origins.
type Pool struct {
	name     string
	protocol protocol.Protocol
	tls      *tls.Config
	// stops ends the servers of a protocol that has its own goroutines.
	stops  []func() error
	bodies catalog.Bodies
	// delays are those of requests with a nonce, and usualDelay that of any other. Timers count from began.
	delays     delay.Table
	usualDelay time.Duration
	began      time.Time
	origins    []*origin
	seen       nonceTable
	stop       atomic.Bool
	loops      sync.WaitGroup
	mu         sync.Mutex
	err        error
}

type origin struct {
	fd                                                    int // -1 for a UDP socket, which its server closes
	address                                               netip.AddrPort
	requests, connections, repeats, http10, otherProtocol atomic.Int64
	// stops counts the events that have stopped it, and slowness is the time that others add to each answer.
	stops    atomic.Int32
	slowness atomic.Int64
	// bell wakes its loop, which alone knows whether it is stopped.
	bell    atomic.Pointer[poll.Bell]
	stopped bool
}

// Start starts the origins, each on a free port.
func Start(cfg Config) (*Pool, error) {
	prover, err := proof.New(cfg.Key, slices.Max(append(slices.Collect(maps.Values(cfg.Bodies)), 0)))
	if err != nil {
		return nil, err
	}
	p := &Pool{name: cmp.Or(cfg.Protocol, catalog.HTTP1), bodies: catalog.NewBodies(cfg.Bodies), tls: cfg.TLS.Clone()}
	p.delays, p.usualDelay, p.began = cfg.Delay.Table(), cfg.Delay.Median, time.Now()
	if p.protocol, err = wire.Protocol(p.name); err != nil {
		return nil, err
	}
	if p.name == catalog.HTTP1 {
		// That server takes both, so a proxy that asks in HTTP/2 is counted, and not only left waiting.
		p.protocol.NewServer = http2.Protocol.NewServer
	}
	if p.tls != nil {
		p.tls.NextProtos = []string{p.protocol.ALPN}
	}
	start := p.startLoops
	if p.protocol.NewServer == nil {
		start = p.startOnUDP
	}
	if err := start(cfg, prover); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pool) startOnUDP(cfg Config, prover *proof.Prover) error {
	for range cfg.Count {
		socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(cfg.Address, 0)))
		if err != nil {
			return err
		}
		o := &origin{fd: -1, address: netip.AddrPortFrom(cfg.Address, socket.LocalAddr().(*net.UDPAddr).AddrPort().Port())}
		p.origins = append(p.origins, o)
		p.stops = append(p.stops, http3.Serve(socket, p.tls, func() func(protocol.Incoming) protocol.Answer {
			client := &client{origin: o}
			return func(r protocol.Incoming) protocol.Answer {
				time.Sleep(p.wait(o, r)) // each request has a goroutine
				return p.answer(new(*prover), client, r)
			}
		}))
	}
	return nil
}

func (p *Pool) startLoops(cfg Config, prover *proof.Prover) (err error) {
	shares := make([][]*origin, max(min(cfg.Threads, cfg.Count), 1))
	for i := range cfg.Count {
		o := &origin{}
		if o.fd, o.address, err = poll.Listen(netip.AddrPortFrom(cfg.Address, 0)); err != nil {
			return err
		}
		p.origins = append(p.origins, o)
		shares[i%len(shares)] = append(shares[i%len(shares)], o)
	}
	for _, share := range shares {
		l := &loop{pool: p, origins: share, prover: *prover, input: make([]byte, 128<<10)}
		p.loops.Go(func() { p.fail(l.run()) })
	}
	return nil
}

// Addresses returns where each origin listens.
func (p *Pool) Addresses() (addresses []netip.AddrPort) {
	for _, o := range p.origins {
		addresses = append(addresses, o.address)
	}
	return addresses
}

// Counts returns what each origin has served. Only requests with a nonce count.
func (p *Pool) Counts() (counts []store.OriginCounts) {
	for _, o := range p.origins {
		counts = append(counts, store.OriginCounts{
			Requests: o.requests.Load(), Connections: o.connections.Load(), Repeats: o.repeats.Load(), HTTP10: o.http10.Load(),
			OtherProtocol: o.otherProtocol.Load(),
		})
	}
	return counts
}

func (p *Pool) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = errors.Join(p.err, err)
}

// Err returns why some origins have stopped serving, or nil.
func (p *Pool) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close stops the origins.
func (p *Pool) Close() error {
	if !p.stop.Swap(true) {
		p.loops.Wait()
		bells := map[*poll.Bell]bool{}
		for _, o := range p.origins {
			if o.fd >= 0 {
				poll.Close(o.fd)
			}
			if bell := o.bell.Swap(nil); bell != nil && !bells[bell] {
				bells[bell] = true
				bell.Close()
			}
		}
		for _, stop := range p.stops {
			p.fail(stop())
		}
	}
	return p.Err()
}

// Package origin is the embedded origin pool: fixed-length bodies, a proof
// with each reply, and counts of what was really served. It runs on the same
// event loop as the engine, on Linux, and knows no protocol's syntax. It imports wire,
// protocol, poll, proof and store.
package origin

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// Config describes a pool.
type Config struct {
	// Protocol is the name of the one that the origins speak.
	Protocol string
	Address  netip.Addr
	Count    int
	// Bodies gives the length of the reply for each path; other paths get a 404.
	Bodies map[string]int64
	Key    []byte
	// Threads is the most event loops to share the origins among.
	Threads int
}

// Pool is a set of running origins.
type Pool struct {
	protocol protocol.Protocol
	bodies   map[string]int64
	origins  []*origin
	seen     nonceTable
	stop     atomic.Bool
	loops    sync.WaitGroup
	mu       sync.Mutex
	err      error
}

type origin struct {
	fd                                     int
	address                                netip.AddrPort
	requests, connections, repeats, http10 atomic.Int64
}

// nonceTable remembers recent nonces. One may push another out, so it can miss
// a repeat, but it never reports one falsely.
type nonceTable [1 << 15]atomic.Uint64

func (t *nonceTable) repeats(nonce uint64) bool {
	return t[nonce%uint64(len(t))].Swap(nonce) == nonce
}

// Start starts the origins, each on a free port.
func Start(cfg Config) (*Pool, error) {
	prover, err := proof.New(cfg.Key, slices.Max(append(slices.Collect(maps.Values(cfg.Bodies)), 0)))
	if err != nil {
		return nil, err
	}
	p := &Pool{bodies: cfg.Bodies}
	if p.protocol, err = wire.Protocol(cfg.Protocol); err != nil {
		return nil, err
	}
	shares := make([][]*origin, max(min(cfg.Threads, cfg.Count), 1))
	for i := range cfg.Count {
		o := &origin{}
		if o.fd, o.address, err = poll.Listen(netip.AddrPortFrom(cfg.Address, 0)); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		p.origins = append(p.origins, o)
		shares[i%len(shares)] = append(shares[i%len(shares)], o)
	}
	for _, share := range shares {
		l := &loop{pool: p, origins: share, prover: *prover, input: make([]byte, 128<<10)}
		p.loops.Go(func() {
			err := l.run()
			p.mu.Lock()
			defer p.mu.Unlock()
			p.err = errors.Join(p.err, err)
		})
	}
	return p, nil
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
		})
	}
	return counts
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
		for _, o := range p.origins {
			poll.Close(o.fd)
		}
	}
	return p.Err()
}

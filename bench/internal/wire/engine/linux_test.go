//go:build linux

package engine

import (
	"crypto/tls"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func startOrigins(t testing.TB) *origin.Pool { return startOriginsOf(t, "", nil) }

func startOriginsOf(t testing.TB, name string, secure *tls.Config) *origin.Pool {
	pool, err := origin.Start(origin.Config{
		Protocol: name, TLS: secure,
		Address: netip.MustParseAddr("127.0.0.1"), Count: 2, Key: testKey,
		Bodies: map[string]int64{"/1k": 1 << 10, "/100k": 100 << 10, "/8m": 8 << 20},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := pool.Close(); err != nil {
			t.Error(err)
		}
	})
	return pool
}

func TestProofsOfTheEmbeddedOrigins(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Config)
		breach result.Breach
	}{
		"small reply":    {change: func(*Config) {}},
		"sampled reply":  {change: func(c *Config) { c.URL, c.Audit.Length = "http://o/100k?q", 100<<10 }},
		"huge reply":     {change: func(c *Config) { c.URL, c.Audit.Length, c.Schedule.Requests = "http://o/8m", 8<<20, 8 }},
		"HEAD":           {change: func(c *Config) { c.Method, c.Audit.Length = "HEAD", 0 }},
		"upload":         {change: func(c *Config) { c.Method, c.BodySize = "POST", 600_000 }},
		"chunked upload": {change: func(c *Config) { c.Method, c.BodySize, c.Chunked = "POST", 600_000, true }},
		"100-continue": {change: func(c *Config) {
			c.Body, c.Headers = []byte("x"), protocol.SortedHeaders(map[string]string{"Expect": "100-continue"})
		}},
		"another key":  {func(c *Config) { c.Audit.Key = []byte("fedcba9876543210") }, result.WrongProof},
		"another body": {func(c *Config) { c.URL = "http://o/100k" }, result.WrongLength},
	} {
		t.Run(name, func(t *testing.T) {
			onEachPath(t, func(t *testing.T, cfg Config) {
				pool := startOrigins(t)
				cfg.URL, cfg.Peers, cfg.Audit = "http://o/1k", pool.Addresses(), &audit.Fairness{Length: 1 << 10, Key: testKey}
				cfg.Connections, cfg.Threads, cfg.Schedule.Requests = 4, 2, 100
				c.change(&cfg)
				o, n := run(t, cfg), cfg.Schedule.Requests
				if c.breach == "" {
					wantCounts(t, o.total.Counts, n, nil)
				} else {
					wantCounts(t, o.total.Counts, 0, classes{result.Mismatch: n})
					if o.total.Breaches[c.breach] != n {
						t.Errorf("breaches: %v", o.total.Breaches)
					}
				}
				for _, got := range pool.Counts() {
					if got.Requests != n/2 || got.Connections > 2 || got.Repeats != 0 {
						t.Errorf("an origin counted %+v of %d requests", got, n)
					}
				}
			})
		})
	}
}

func TestEveryProtocolIsProvenWithTLSAndWithout(t *testing.T) {
	for _, name := range catalog.Names() {
		for scheme, secure := range map[string]*tls.Config{"http": nil, "https": serverTLS()} {
			if name == catalog.HTTP3 && secure == nil {
				continue
			}
			t.Run(name+" by "+scheme, func(t *testing.T) {
				pool, cfg := startOriginsOf(t, name, secure), counted(12)
				cfg.Protocol, cfg.TLS, cfg.Peers, cfg.Connections, cfg.BodySize = name, trusting, pool.Addresses(), 2, 300_000
				if catalog.Multiplexed(name) {
					cfg.Streams = 3
				}
				cfg.URL, cfg.Audit = scheme+"://o/8m", &audit.Fairness{Length: 8 << 20, Key: testKey}
				o := run(t, cfg)
				wantCounts(t, o.total.Counts, 12, nil)
				if o.total.Probes == 0 {
					t.Error("no request held back its last byte")
				}
				cfg.URL, cfg.Audit = scheme+"://o/1k", &audit.Fairness{Length: 1 << 10, Key: []byte("fedcba9876543210")}
				wantCounts(t, run(t, cfg).total.Counts, 0, classes{result.Mismatch: 12})
				if a, b := pool.Counts()[0], pool.Counts()[1]; a.Requests+b.Requests != 24 || a.Connections+b.Connections != 4 || a.OtherProtocol+a.Repeats != 0 {
					t.Errorf("the origins counted %+v", pool.Counts())
				}
			})
		}
	}
}

// The origins share the process, so this covers their loop too.
func TestNoAllocationPerRequest(t *testing.T) {
	for name, cfg := range map[string]Config{
		"HTTP/2":      {Schedule: result.Schedule{Closed: true, Requests: 20_000}, Protocol: "http2", Streams: 2},
		"gRPC":        {Schedule: result.Schedule{Closed: true, Requests: 20_000}, Protocol: "grpc"},
		"WebSocket":   {Schedule: result.Schedule{Closed: true, Requests: 20_000}, Protocol: "websocket"},
		"closed loop": {Schedule: result.Schedule{Closed: true, Requests: 20_000}},
		"paced":       {Schedule: result.Schedule{From: 40_000, To: 40_000, Duration: 500 * time.Millisecond, Poisson: true}},
		"upload":      {Schedule: result.Schedule{Closed: true, Requests: 20_000}, Request: protocol.Request{Method: "POST", BodySize: 1000, Chunked: true}},
		"errors":      {Schedule: result.Schedule{Closed: true, Requests: 20_000}, Request: protocol.Request{URL: "/missing"}},
	} {
		pool := startOriginsOf(t, cfg.Protocol, nil)
		cfg.URL, cfg.Peers, cfg.Audit = "http://o/1k"+cfg.URL, pool.Addresses(), &audit.Fairness{Length: 1 << 10, Key: testKey}
		cfg.Connections, cfg.Timeout = 16, time.Minute
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		o := run(t, cfg)
		runtime.ReadMemStats(&after)
		// Setting up allocates, and so does each window. One allocation in ten requests would show.
		setup := 1000
		if cfg.Protocol != "" {
			setup = 1900 // each connection also has tables or an upgrade
		}
		if allowed := uint64(setup + 40*len(o.Windows)); o.total.Sent != 20_000 || after.Mallocs-before.Mallocs > allowed {
			t.Errorf("%s: %d allocations for %d requests in %d windows", name, after.Mallocs-before.Mallocs, o.total.Sent, len(o.Windows))
		}
	}
}

func TestSourcesTakeTurns(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		var mu sync.Mutex
		sources := map[string]int{}
		cfg.URL = rawServer(t, "", answering(func(conn *net.TCPConn, nth int) bool {
			mu.Lock()
			if nth == 1 {
				sources[conn.RemoteAddr().(*net.TCPAddr).IP.String()]++
			}
			mu.Unlock()
			_, err := conn.Write([]byte(okReply))
			return err == nil
		}))
		cfg.Connections, cfg.Sources = 6, []netip.Addr{netip.MustParseAddr("127.0.0.2"), netip.MustParseAddr("127.0.0.3")}
		wantCounts(t, run(t, cfg).total.Counts, 10, nil)
		mu.Lock()
		if sources["127.0.0.2"] != 3 || sources["127.0.0.3"] != 3 {
			t.Errorf("connections came from %v", sources)
		}
		mu.Unlock()
	})
}

func TestTooFewDescriptorsOrPortsAreRefusedUpFront(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 500, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
	_, err := Run(t.Context(), Config{Request: protocol.Request{URL: "http://127.0.0.1:1"}, Connections: 70_000, Timeout: time.Second, Schedule: constant(1, time.Second)})
	for _, want := range []string{"need 70035 file descriptors", "limit on open files is 500", "70000 connections need as many local ports"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
}

func TestASourceThatIsNotOursIsTheGeneratorsFault(t *testing.T) {
	onEachPath(t, func(t *testing.T, cfg Config) {
		cfg.URL, cfg.Sources = rawServer(t, "", replying(okReply, true)), []netip.Addr{netip.MustParseAddr("192.0.2.1")}
		if _, err := Run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "the generator cannot open a connection") {
			t.Errorf("got %v", err)
		}
	})
}

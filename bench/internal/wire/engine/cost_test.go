package engine

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// memoryNetwork joins one connection to an origin's session, on a clock that stands still. It allocates nothing.
type memoryNetwork struct {
	network.Network           // nil: only the methods below are called
	handler                   network.Handler
	server                    protocol.Server
	request, reply, delivered []byte
}

func (*memoryNetwork) Now() time.Duration       { return 0 }
func (*memoryNetwork) Wait(time.Duration) error { return nil }

func (n *memoryNetwork) Dial(id int) error {
	n.handler.Connected(id)
	return nil
}

func (n *memoryNetwork) Write(_ int, first, second []byte) (int, error) {
	for _, data := range [][]byte{first, second} {
		// The server may change what it reads, and has said all once it answers no data with nothing.
		n.request = append(n.request[:0], data...)
		for rest, more := n.request, true; more; {
			before, given := len(n.reply), len(rest)
			var head []byte
			if head, _, rest = n.server.Serve(rest, n.reply); len(head) > 0 {
				n.reply = head
			}
			more = given > 0 || len(n.reply) > before
		}
	}
	return len(first) + len(second), nil
}

// Deliver reports false, so that one step of the worker is one request on each stream.
func (n *memoryNetwork) Deliver() bool {
	n.reply, n.delivered = n.delivered[:0], n.reply
	if len(n.delivered) > 0 {
		n.handler.Received(0, n.delivered)
	}
	return false
}

// inMemory returns a worker in an endless closed loop of proven requests.
func inMemory(t testing.TB, cfg Config, found bool) *worker {
	const length = 1 << 10
	cfg.URL, cfg.Audit, cfg.Timeout = "http://origin/", &audit.Fairness{Length: length, Key: testKey}, time.Second
	cfg = cfg.Completed()
	proto, protoErr := wire.Protocol(cfg.Protocol)
	plan, err := newPlan(cfg)
	if err = errors.Join(protoErr, err); err != nil {
		t.Fatal(err)
	}
	prover, _ := proof.New(testKey, length)
	w := newWorker(&cfg, schedule.Lane{Threads: 1, Connections: 1}, proto, plan, new(atomic.Bool))
	w.net = &memoryNetwork{handler: w, server: proto.NewServer(func(r protocol.Incoming) protocol.Answer {
		secret := prover.Secret(r.Nonce)
		if !found {
			return protocol.Answer{}
		}
		return protocol.Answer{Found: true, Length: length, Body: prover.Content(secret, length), Proof: prover.Proof(secret, r.Body, length)}
	})}
	w.connect()
	w.schedule, w.end, w.quota, w.probe.next = result.Schedule{Closed: true}, never, 1<<62, never
	return w
}

var inMemoryLoads = map[string]Config{
	"HTTP/1.1":            {},
	"an upload":           {Request: protocol.Request{Method: "POST", BodySize: 100_000}},
	"chunks":              {Request: protocol.Request{Method: "POST", BodySize: 200_000, Chunked: true}},
	"HTTP/2":              {Protocol: "http2"},
	"32 streams":          {Protocol: "http2", Streams: 32},
	"an upload by HTTP/2": {Protocol: "http2", Request: protocol.Request{Method: "POST", BodySize: 100_000}},
	"gRPC":                {Protocol: "grpc", Streams: 32, Request: protocol.Request{BodySize: 64}},
	"WebSocket":           {Protocol: "websocket"},
}

func TestARequestAllocatesNothing(t *testing.T) {
	check := func(name string, cfg Config, found bool) {
		w := inMemory(t, cfg, found)
		// AllocsPerRun rounds down, so each run has many requests. It warms up with one more run.
		allocations := testing.AllocsPerRun(4, func() {
			for range 100 {
				w.step(0)
			}
		})
		counts := w.tally.Counts
		for _, entry := range w.tally.entries {
			counts.Add(entry.Counts)
		}
		if allocations != 0 || counts.OK+counts.Failed[result.Status] != int64(500*w.streams) || (counts.OK > 0) != found {
			t.Errorf("%s: %v allocations, with %+v", name, allocations, counts)
		}
	}
	for name, cfg := range inMemoryLoads {
		check(name, cfg, true)
	}
	rules := audit.Rules{Audit: &audit.Fairness{Length: 1 << 10, Key: testKey}}
	mix := []Entry{
		{Weight: 3, Rules: rules, Request: protocol.Request{URL: "http://origin/"}, Paths: []Path{{"/a", 1 << 10}, {"/longer?b=c", 1 << 10}}},
		{Weight: 1, Rules: rules, Request: protocol.Request{URL: "http://origin/", Method: "POST", BodySize: 1000}},
	}
	for _, spoken := range []string{"http1", "http2", "grpc"} {
		check("a mix with a delay by "+spoken, Config{Protocol: spoken, Mix: slices.Clone(mix), Delay: delay.Distribution{Median: time.Millisecond}}, true)
	}
	check("an error", Config{}, false)
	check("an error by HTTP/2", Config{Protocol: "http2"}, false)
}

// BenchmarkRequest is what a request on each stream costs the engine and an origin outside the kernel.
func BenchmarkRequest(b *testing.B) {
	for name, cfg := range inMemoryLoads {
		b.Run(name, func(b *testing.B) {
			w := inMemory(b, cfg, true)
			for b.Loop() {
				w.step(0)
			}
		})
	}
}

package engine

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// memoryNetwork joins one connection to an origin's session, on a clock that stands still. It allocates nothing.
type memoryNetwork struct {
	network.Network // nil: only the methods below are called
	handler         network.Handler
	server          protocol.Server
	reply           []byte
	answered        bool
}

func (*memoryNetwork) Now() time.Duration       { return 0 }
func (*memoryNetwork) Wait(time.Duration) error { return nil }

func (n *memoryNetwork) Dial(id int) error {
	n.handler.Connected(id)
	return nil
}

func (n *memoryNetwork) Write(_ int, first, second []byte) (int, error) {
	for _, data := range [][]byte{first, second} {
		if head, _, _ := n.server.Serve(data, n.reply[:0]); len(head) > 0 {
			n.reply, n.answered = head, true
		}
	}
	return len(first) + len(second), nil
}

// Deliver reports false, so that one step of the worker is one request.
func (n *memoryNetwork) Deliver() bool {
	if n.answered {
		n.answered = false
		n.handler.Received(0, n.reply)
	}
	return false
}

// inMemory returns a worker in an endless closed loop of proven requests.
func inMemory(t testing.TB, request protocol.Request, found bool) *worker {
	const length = 1 << 10
	request.URL = "http://origin/"
	cfg := Config{Request: request, Rules: audit.Rules{Audit: &audit.Fairness{Length: length, Key: testKey}}, Timeout: time.Second}
	auditor, err := audit.New(cfg.Rules, request)
	if err != nil {
		t.Fatal(err)
	}
	prover, _ := proof.New(testKey, length)
	w := newWorker(&cfg, schedule.Lane{Threads: 1, Connections: 1}, http1.Protocol, auditor, new(atomic.Bool))
	w.net = &memoryNetwork{handler: w, server: http1.Protocol.NewServer(func(r protocol.Incoming) protocol.Answer {
		secret := prover.Secret(r.Nonce)
		return protocol.Answer{Found: found, Length: length, Body: prover.Content(secret, length), Proof: prover.Proof(secret, r.Body, length)}
	})}
	w.connect()
	w.schedule, w.end, w.quota, w.probe.next = result.Schedule{Closed: true}, never, 1<<62, never
	return w
}

func TestARequestAllocatesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		request protocol.Request
		found   bool
	}{
		"a success": {protocol.Request{}, true},
		"an error":  {protocol.Request{}, false},
		"an upload": {protocol.Request{Method: "POST", BodySize: 100_000}, true},
		"chunks":    {protocol.Request{Method: "POST", BodySize: 200_000, Chunked: true}, true},
	} {
		w := inMemory(t, c.request, c.found)
		// AllocsPerRun rounds down, so each run has many requests. It warms up with one more run.
		allocations := testing.AllocsPerRun(4, func() {
			for range 100 {
				w.step(0)
			}
		})
		if counts := w.tally.Counts; allocations != 0 || counts.OK+counts.Failed[result.Status] != 500 || (counts.OK > 0) != c.found {
			t.Errorf("%s: %v allocations, with %+v", name, allocations, counts)
		}
	}
}

// BenchmarkRequest is what a request costs the engine and an origin outside the kernel.
func BenchmarkRequest(b *testing.B) {
	w := inMemory(b, protocol.Request{}, true)
	for b.Loop() {
		w.step(0)
	}
}

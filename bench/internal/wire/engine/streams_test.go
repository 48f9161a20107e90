package engine

import (
	"io"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// simulateToy sends 100 proven requests in a second over one connection, unless cfg says otherwise.
func simulateToy(server *toyServer, changes ...func(*Config)) outcome {
	cfg := Config{Schedule: constant(100, time.Second), Connections: 1, Streams: 100, Timeout: 300 * time.Millisecond}
	cfg.Audit = &audit.Fairness{Length: toyReplyLength, Key: testKey}
	for _, change := range changes {
		change(&cfg)
	}
	return simulate(cfg, func() *sim { return server.sim })
}

func TestStreamsAreAnsweredOutOfOrder(t *testing.T) {
	// Every other reply is overtaken by nine later ones, and its frames lie between theirs.
	server := newToyServer(32, func(r toyRequest) {
		r.send(time.Millisecond, r.head)
		r.send(time.Duration(5+195*(r.nth%2))*time.Millisecond, r.data, r.end)
	})
	o := simulateToy(server)
	wantCounts(t, o.total.Counts, 100, nil)
	wantQuantile(t, o.total.Latency, 0.45, 5*time.Millisecond, false)
	wantQuantile(t, o.total.Latency, 0.55, 200*time.Millisecond, false)
	if server.dials != 1 || o.total.Waited != 0 || o.total.BytesIn != 100*toyReplyLength {
		t.Errorf("%d connections, with %+v", server.dials, o.total.Counts)
	}
}

func TestOneStreamTimesOutWhileItsNeighboursGoOn(t *testing.T) {
	server := newToyServer(32, func(r toyRequest) {
		r.reply(map[bool]time.Duration{false: 100 * time.Millisecond, true: 400 * time.Millisecond}[r.nth == 20])
	})
	o := simulateToy(server)
	wantCounts(t, o.total.Counts, 99, classes{result.Timeout: 1})
	wantQuantile(t, o.total.Latency, 0.98, 100*time.Millisecond, false)
	wantQuantile(t, o.total.Latency, 1, 300*time.Millisecond, true)
	if server.dials != 1 || server.resets != 1 {
		t.Errorf("%d connections, and %d streams cancelled", server.dials, server.resets)
	}
}

func TestTheWaitForAStreamIsLatency(t *testing.T) {
	server := newToyServer(2, func(r toyRequest) { r.reply(100 * time.Millisecond) })
	o := simulateToy(server, func(c *Config) { c.Schedule.Duration, c.Timeout = 2*time.Second, time.Second })
	wantCounts(t, o.total.Counts, 40, classes{result.Unfinished: 160})
	wantQuantile(t, o.total.Lag, 1, 0, false)
	if server.dials != 1 || o.total.Waited != 38 {
		t.Errorf("%d connections, and %d requests waited", server.dials, o.total.Waited)
	}
}

func TestConnectionsWithStreamsTakeTurns(t *testing.T) {
	served := map[*simLink]int{}
	o := simulateToy(newToyServer(32, func(r toyRequest) {
		served[r.link]++
		r.reply(2 * time.Second)
	}), func(c *Config) { c.Connections, c.Timeout = 4, 3*time.Second })
	wantCounts(t, o.total.Counts, 100, nil)
	for _, n := range served {
		if n != 25 {
			t.Errorf("a connection carried %d requests", n)
		}
	}
}

func TestWhatBefallsOneStream(t *testing.T) {
	const soon = 55 * time.Millisecond // by when five later requests are in flight too
	for name, c := range map[string]struct {
		fault  func(toyRequest)
		failed classes
		dials  int
	}{
		"a wrong proof":     {func(r toyRequest) { r.head.value++; r.reply(soon) }, classes{result.Mismatch: 1}, 1},
		"wrong content":     {func(r toyRequest) { r.data.payload = make([]byte, toyReplyLength); r.reply(soon) }, classes{result.Mismatch: 1}, 1},
		"an error":          {func(r toyRequest) { r.head.payload = []byte{5}; r.reply(soon) }, classes{result.Status: 1}, 1},
		"a reset":           {func(r toyRequest) { r.send(soon, toyFrame{kind: toyReset}) }, classes{result.Reset: 1}, 1},
		"a reset, later":    {func(r toyRequest) { r.send(soon, r.head, toyFrame{kind: toyReset}) }, classes{result.Truncated: 1}, 1},
		"a refusal":         {func(r toyRequest) { r.send(soon, toyFrame{kind: toyRefuse}) }, nil, 1},
		"a last refusal":    {func(r toyRequest) { r.send(soon, toyFrame{kind: toyGoAway}, toyFrame{kind: toyRefuse}) }, nil, 2},
		"a malformed frame": {func(r toyRequest) { r.send(soon, toyFrame{kind: 99}) }, classes{result.Protocol: 6}, 2},
		"a lost connection": {func(r toyRequest) {
			r.send(0, r.head)
			r.server.end(r.server.clock+soon, r.link, syscall.ECONNRESET)
		}, classes{result.Truncated: 1, result.Reset: 5}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			server := newToyServer(32, func(r toyRequest) {
				if r.nth == 20 {
					c.fault(r)
				} else {
					r.reply(soon)
				}
			})
			o := simulateToy(server)
			wantCounts(t, o.total.Counts, 100-failures(result.Counts{Failed: c.failed}), c.failed)
			if server.dials != c.dials || o.total.Sent != 100 {
				t.Errorf("%d requests were sent on %d connections", o.total.Sent, server.dials)
			}
		})
	}
}

func TestAServerThatOffersNoStreamIsNotConnected(t *testing.T) {
	o := simulateToy(newToyServer(0, nil), func(c *Config) { c.Schedule = result.Schedule{Closed: true, Requests: 3} })
	wantCounts(t, o.total.Counts, 0, classes{result.Connect: 3})
}

func TestAProbeHoldsBackOneStreamAlone(t *testing.T) {
	const size = 500
	upload := func(c *Config) { c.BodySize = size }
	o := simulateToy(newToyServer(32, func(r toyRequest) { r.reply(0) }), upload)
	wantCounts(t, o.total.Counts, 100, nil)
	wantQuantile(t, o.total.Latency, 1, 0, false)
	if o.total.Probes != 1 || o.total.Latency.Count() != 99 || o.total.BytesOut != 100*size {
		t.Errorf("%d samples, with %+v", o.total.Latency.Count(), o.total.Counts)
	}

	hasty := newToyServer(32, func(r toyRequest) { r.reply(0) })
	hasty.early = func(r toyRequest) { r.reply(time.Millisecond) }
	o = simulateToy(hasty, upload)
	wantCounts(t, o.total.Counts, 99, classes{result.Write: 1})
	if o.total.Breaches[result.EarlySuccess] != 1 || hasty.dials != 1 {
		t.Errorf("breaches %v, over %d connections", o.total.Breaches, hasty.dials)
	}
}

func TestEveryStreamEndsInExactlyOneClass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "server"), 0))
		var honest int64
		server := newToyServer(rapid.IntRange(1, 20).Draw(t, "streams"), func(r toyRequest) {
			delay := time.Duration(random.IntN(20e6))
			switch fault := random.IntN(30); {
			case fault == 0: // never answers
			case fault == 1:
				r.server.end(r.server.clock+delay, r.link, []error{io.EOF, syscall.ECONNRESET}[random.IntN(2)])
			case fault < 8:
				r.send(delay, []toyFrame{{kind: toyReset}, {kind: toyRefuse}, {kind: toyGoAway}, {kind: 99}, r.head, r.data}[fault-2])
			default:
				honest++
				r.reply(delay)
			}
		})
		server.refuse = func() error { return map[bool]error{true: syscall.ECONNREFUSED}[random.IntN(5) == 0] }
		server.room = func() int { return random.IntN(400) }
		var want int64
		o := simulateToy(server, func(c *Config) {
			c.Schedule, c.Connections = drawSchedule(t), rapid.IntRange(1, 5).Draw(t, "connections")
			c.Timeout = time.Duration(rapid.IntRange(5, 400).Draw(t, "timeout")) * time.Millisecond
			c.BodySize = rapid.SampledFrom([]int64{0, 1, 500}).Draw(t, "body")
			c.Audit.Key = nil // preparing the digests would take most of the test's time
			want = schedule.Total(c.Schedule)
			if rapid.IntRange(0, 3).Draw(t, "closed") == 0 {
				want = int64(rapid.IntRange(1, 300).Draw(t, "requests"))
				c.Schedule = result.Schedule{Closed: true, Requests: want}
			}
		})
		if c := o.total.Counts; c.Scheduled != want || c.OK+failures(c) != want || c.OK > honest || c.Sent > want || len(c.Breaches) > 0 {
			t.Fatalf("%d requests and %d honest replies, but %+v", want, honest, c)
		}
	})
}

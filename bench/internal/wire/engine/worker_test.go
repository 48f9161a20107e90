package engine

import (
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

type classes = map[result.Class]int64

func wantCounts(t *testing.T, got result.Counts, ok int64, failed classes) {
	t.Helper()
	if got.OK != ok || !maps.Equal(got.Failed, failed) || got.OK+failures(got) != got.Scheduled {
		t.Errorf("of %d scheduled, %d ok and failed %v; want %d and %v", got.Scheduled, got.OK, got.Failed, ok, failed)
	}
}

func wantQuantile(t *testing.T, h result.Histogram, q float64, want time.Duration, atLeast bool) {
	t.Helper()
	if got, bound := h.Quantile(q); math.Abs(float64(got-want)) > 0.02*float64(want)+2e3 || bound != atLeast {
		t.Errorf("quantile %g is %v (at least: %t), want %v (%t)", q, got, bound, want, atLeast)
	}
}

func slow(d time.Duration) func() *sim { return func() *sim { return playing(model.Delay(d)) } }

func TestStallIsChargedToEveryRequestThatItHeldUp(t *testing.T) {
	o := simulate(Config{Schedule: constant(100, 10*time.Second), Connections: 1, Timeout: 2 * time.Second}, func() *sim {
		return playing(model.Stall(model.Delay(0), 2*time.Second, time.Second))
	})
	wantCounts(t, o.total.Counts, 1000, nil)
	// A tenth of the requests wait, evenly from 1 s down to nothing.
	wantQuantile(t, o.total.Latency, 0.5, 0, false)
	wantQuantile(t, o.total.Latency, 0.95, 500*time.Millisecond, false)
	wantQuantile(t, o.total.Latency, 0.99, 900*time.Millisecond, false)
	wantQuantile(t, o.total.Service, 0.999, 0, false)
	wantQuantile(t, o.total.Service, 1, time.Second, false)
	wantQuantile(t, o.total.Lag, 1, 0, false)
	if o.total.Waited != 99 || o.total.Latency.Count() != 1000 {
		t.Errorf("%d waited, with %d samples; want 99 and 1000", o.total.Waited, o.total.Latency.Count())
	}
}

func TestTimeoutsAreLowerBounds(t *testing.T) {
	o := simulate(Config{Schedule: constant(50, time.Second), Connections: 10, Timeout: 100 * time.Millisecond}, slow(300*time.Millisecond))
	wantCounts(t, o.total.Counts, 0, classes{result.Timeout: 50})
	wantQuantile(t, o.total.Latency, 0.5, 100*time.Millisecond, true)
}

func TestErrorsAreNeitherThroughputNorLatency(t *testing.T) {
	o := simulate(Config{Schedule: constant(400, 10*time.Second), Connections: 50}, func() *sim {
		n := 0
		return playing(func(at time.Duration) (time.Duration, int) {
			n++
			if n%4 != 0 {
				return at, 503
			}
			return at + 20*time.Millisecond, 200
		})
	})
	wantCounts(t, o.total.Counts, 1000, classes{result.Status: 3000})
	wantQuantile(t, o.total.Latency, 0.01, 20*time.Millisecond, false)
	if got, _ := judge.Sustained(o.Load); got.RPS != 100 || !maps.Equal(o.total.Statuses, map[int]int64{200: 1000, 503: 3000}) {
		t.Errorf("sustained %g with statuses %v", got.RPS, o.total.Statuses)
	}
}

func TestRequestsInFlightDrain(t *testing.T) {
	o := simulate(Config{Schedule: constant(200, time.Second), Connections: 100}, slow(500*time.Millisecond))
	wantCounts(t, o.total.Counts, 200, nil)
	if o.total.Sent != 200 || len(o.arrivals()) != 200 {
		t.Errorf("%d were sent, and the server counted %d", o.total.Sent, len(o.arrivals()))
	}
	if got, _ := judge.Sustained(o.Load); got.RPS != 200 || got.Behind || len(o.Windows) != 11 || !o.Windows[10].Partial {
		t.Errorf("sustained %+v over %d windows", got, len(o.Windows))
	}
}

func TestTooFewConnectionsShowAsWaitsAndNotAsLag(t *testing.T) {
	o := simulate(Config{Schedule: constant(100, 2*time.Second), Connections: 2}, slow(100*time.Millisecond))
	wantCounts(t, o.total.Counts, 40, classes{result.Unfinished: 160})
	wantQuantile(t, o.total.Lag, 1, 0, false)
	if o.total.Waited != 38 {
		t.Errorf("%d requests waited for a connection, want 38", o.total.Waited)
	}
}

func TestALateGeneratorShowsAsLagAndNeverAsTimeouts(t *testing.T) {
	o := simulate(Config{Schedule: constant(100, 3*time.Second), Connections: 100, Timeout: 100 * time.Millisecond}, func() *sim {
		s := playing(model.Delay(50 * time.Millisecond))
		s.oversleep = func() time.Duration {
			if len(s.arrivals) == 100 {
				return 500 * time.Millisecond
			}
			return 0
		}
		return s
	})
	wantCounts(t, o.total.Counts, 300, nil)
	wantQuantile(t, o.total.Lag, 1, 500*time.Millisecond, false)
	for _, w := range o.Windows[:30] {
		if w.Scheduled != 10 {
			t.Errorf("lateness moved the schedule: window %d has %d requests", w.Index, w.Scheduled)
		}
	}
}

func TestSilentServerEndsWithinOneDrain(t *testing.T) {
	o := simulate(Config{Schedule: constant(100_000, 5*time.Second), Connections: 10_000}, func() *sim {
		return &sim{answer: func(*sim, *simLink) {}}
	})
	wantCounts(t, o.total.Counts, 0, classes{result.Timeout: 50_000, result.Unfinished: 450_000})
	if o.Elapsed > 6*time.Second {
		t.Errorf("it took %v", o.Elapsed)
	}
}

func TestWarmupDoesNotOverloadASlowServer(t *testing.T) {
	cfg := Config{Schedule: constant(100, time.Second), Warmup: constant(5000, 2*time.Second), Connections: 10_000}
	for capacity, warmed := range map[float64]int64{500: 1000, 50_000: 10_000} {
		o := simulate(cfg, func() *sim { return playing(model.Queue(capacity)) })
		wantCounts(t, o.total.Counts, 100, nil)
		if o.Warmup.OK < warmed || o.Warmup.OK != o.Warmup.Sent {
			t.Errorf("with a capacity of %g, the warm-up had %+v", capacity, o.Warmup)
		}
	}
}

func TestBacklogTakesNoMemory(t *testing.T) {
	allocated := func(rate float64) int64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		o := simulate(Config{Schedule: constant(rate, time.Second), Connections: 1, Timeout: time.Minute}, slow(10*time.Second))
		runtime.ReadMemStats(&after)
		if o.total.Scheduled != int64(rate) || o.total.Sent > 10 {
			t.Errorf("at %g a second: %+v", rate, o.total.Counts)
		}
		return int64(after.TotalAlloc - before.TotalAlloc)
	}
	if more := allocated(1_000_000) - allocated(100); more > 1_000_000 {
		t.Errorf("a backlog of a million requests took %d bytes", more)
	}
}

func TestDeadlineShedsUnsentRequestsAndAbortsNone(t *testing.T) {
	o := simulate(Config{Schedule: constant(100, 2*time.Second), Connections: 1, Deadline: 50 * time.Millisecond}, slow(200*time.Millisecond))
	wantCounts(t, o.total.Counts, 11, classes{result.Shed: 189})
	if longest, _ := o.total.Latency.Quantile(1); longest > 251*time.Millisecond || o.sims[0].dials != 1 {
		t.Errorf("the longest latency is %v, over %d connections", longest, o.sims[0].dials)
	}
}

func TestLatencyBeyondTheRangeIsClampedAndFlagged(t *testing.T) {
	o := simulate(Config{Schedule: constant(2, time.Second), Connections: 2, Timeout: 3 * time.Hour}, slow(2*time.Hour))
	wantQuantile(t, o.total.Latency, 1, result.MaxLatency, true)
	if o.total.Latency.Clamped() != 2 {
		t.Errorf("%d samples are counted as clamped", o.total.Latency.Clamped())
	}
}

func TestIdleCloseThatCrossesARequestIsAReconnect(t *testing.T) {
	o := simulate(Config{Schedule: result.Schedule{Closed: true, Requests: 100}, Connections: 1}, func() *sim {
		return &sim{answer: func(s *sim, l *simLink) {
			s.send(s.clock+time.Millisecond, l, okReply)
			if l.served == 5 {
				s.end(s.clock+2*time.Millisecond, l, io.EOF)
			}
		}}
	})
	wantCounts(t, o.total.Counts, 100, nil)
	if o.total.Sent != 100 || len(o.arrivals()) != 100 || o.total.Reconnects != 19 {
		t.Errorf("sent %d, served %d, %d reconnects", o.total.Sent, len(o.arrivals()), o.total.Reconnects)
	}
}

func TestNoSpinning(t *testing.T) {
	refusing := func() *sim { return &sim{refuse: func() error { return syscall.ECONNREFUSED }} }
	o := simulate(Config{Schedule: constant(100, time.Second), Connections: 10}, refusing)
	wantCounts(t, o.total.Counts, 0, classes{result.Connect: 100})
	if s := o.sims[0]; s.dials != 110 || s.waits > 300 || o.Messages["connect"] != syscall.ECONNREFUSED.Error() {
		t.Errorf("open loop: %d dials, %d waits, messages %v", s.dials, s.waits, o.Messages)
	}
	if s := simulate(Config{Schedule: result.Schedule{Closed: true, Duration: time.Second}, Connections: 10}, refusing).sims[0]; s.dials > 110 || s.waits > 300 {
		t.Errorf("closed loop: %d dials, %d waits", s.dials, s.waits)
	}
}

// unruly misbehaves in every way, at random.
func unruly(seed uint64) *sim {
	random := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	return &sim{
		refuse: func() error { return map[bool]error{true: syscall.ECONNREFUSED}[oneIn(5)] },
		room:   func() int { return random.IntN(400) },
		oversleep: func() time.Duration {
			return map[bool]time.Duration{true: 150 * time.Millisecond}[oneIn(500)]
		},
		answer: func(s *sim, l *simLink) {
			when := s.clock + time.Duration(random.IntN(20e6))
			switch random.IntN(12) {
			case 0: // never answers
			case 1:
				s.end(when, l, syscall.ECONNRESET)
			case 2:
				s.send(when, l, okReply[:random.IntN(len(okReply))])
				s.end(when, l, io.EOF)
			case 3:
				s.send(when, l, "HTTP/1.1 500 \r\nConnection: close\r\n\r\n")
				s.end(when, l, io.EOF)
			case 4:
				s.send(when, l, okReply)
				s.send(when+time.Duration(random.IntN(5e6)), l, "stray")
			case 5:
				s.send(when, l, okReply)
				s.end(when+time.Duration(random.IntN(5e6)), l, io.EOF)
			default:
				s.send(when, l, okReply)
			}
		},
	}
}

func TestEveryRequestEndsInExactlyOneClass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := Config{
			Schedule: drawSchedule(t), Connections: rapid.IntRange(1, 30).Draw(t, "connections"), Threads: rapid.IntRange(1, 4).Draw(t, "threads"),
			Timeout:  time.Duration(rapid.IntRange(5, 400).Draw(t, "timeout")) * time.Millisecond,
			Deadline: time.Duration(rapid.IntRange(0, 100).Draw(t, "deadline")) * time.Millisecond,
		}
		cfg.Body, cfg.Audit = make([]byte, rapid.SampledFrom([]int{0, 1, 900}).Draw(t, "body")), &audit.Fairness{Length: -1}
		cfg.Chunked = len(cfg.Body) > 0 && rapid.Bool().Draw(t, "chunked")
		want := schedule.Total(cfg.Schedule)
		if rapid.IntRange(0, 3).Draw(t, "closed") == 0 {
			want = int64(rapid.IntRange(1, 300).Draw(t, "requests"))
			cfg.Schedule = result.Schedule{Closed: true, Requests: want}
		}
		seed := rapid.Uint64().Draw(t, "server")
		o := simulate(cfg, func() *sim { seed++; return unruly(seed) })
		if c := o.total.Counts; c.Scheduled != want || c.OK+failures(c) != want || c.Sent < int64(len(o.arrivals())) || c.OK > int64(len(o.arrivals())) {
			t.Fatalf("%d requests and %d served, but %+v", want, len(o.arrivals()), c)
		}
		if limit := cfg.Schedule.Duration + cfg.Timeout + 300*time.Millisecond; !cfg.Schedule.Closed && o.Elapsed > limit {
			t.Fatalf("it took %v, over %v", o.Elapsed, limit)
		}
		for i, w := range o.Windows {
			if w.Index != i || w.Partial != (i == len(o.Windows)-1) {
				t.Fatalf("window %d of %d has index %d, partial %t", i, len(o.Windows), w.Index, w.Partial)
			}
		}
	})
}

// Package calibrate runs the engine against servers of known behaviour on this
// machine, to show its ceiling, its latency floor and its error. It imports
// model, judge, wire's packages and result.
package calibrate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// capacity is low enough for a goroutine per connection to serve twice over on one core.
const capacity = 2000

// Reading is one figure, beside the right answer where that is known.
type Reading struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Measured float64 `json:"measured"`
	// Expected is nil for a figure that describes the machine.
	Expected *float64 `json:"expected"`
	// Tolerance is the error allowed, as a share of Expected.
	Tolerance float64 `json:"tolerance"`
}

// Deviation returns how far off the reading is, as a share of the right answer.
func (r Reading) Deviation() float64 {
	if r.Expected == nil {
		return 0
	}
	return r.Measured / *r.Expected - 1
}

// Exact reports whether the reading is within its tolerance.
func (r Reading) Exact() bool { return math.Abs(r.Deviation()) <= r.Tolerance }

// Run takes every reading, and passes each on as it is made. Each of the three ramps lasts ramp.
func Run(ctx context.Context, ramp time.Duration, report func(Reading)) error {
	if err := errors.Join(limits(ctx, ramp/4, report), stall(ctx, ramp/2, report)); err != nil {
		return err
	}
	for _, c := range []struct {
		name   string
		server model.Server
		// The ramp runs from this share below the capacity to as much above it.
		reach float64
	}{
		{"sustained rate, server queues", model.Queue(capacity), 0.9},
		{"sustained rate, server answers 503", model.Refuse(capacity), 0.9},
		// The last second before a collapse lies below the capacity, by what the ramp gains in half a second.
		{"sustained rate, server collapses", model.Switch(model.Delay(0), ramp/2, model.Queue(capacity/4)), min(0.015*ramp.Seconds(), 0.9)},
	} {
		schedule := result.Schedule{From: capacity * (1 - c.reach), To: capacity * (1 + c.reach), Duration: ramp}
		l, _, err := play(ctx, c.server, engine.Config{Schedule: schedule, Connections: 100, Timeout: time.Second})
		if err != nil {
			return err
		}
		found, _ := judge.Sustained(l)
		report(Reading{c.name, "req/s", found.RPS, new(float64(capacity)), 0.03})
	}
	return nil
}

func play(ctx context.Context, m model.Server, cfg engine.Config) (l result.Load, served int64, err error) {
	server, err := serve(ctx, m)
	if err != nil {
		return l, 0, err
	}
	cfg.URL = server.url
	l, err = engine.Run(ctx, cfg)
	return l, server.close(), err
}

func micros(h result.Histogram, q float64) float64 {
	value, _ := h.Quantile(q)
	return float64(value.Microseconds())
}

// limits measures how fast and how promptly the engine and an origin can work together here.
func limits(ctx context.Context, length time.Duration, report func(Reading)) (err error) {
	cfg := engine.Config{Connections: 100, Timeout: time.Second, Schedule: result.Schedule{Closed: true, Duration: length}}
	stop, err := startInstantServer(ctx, &cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	l, err := engine.Run(ctx, cfg)
	if err != nil {
		return err
	}
	ceiling, _ := judge.Sustained(l)
	report(Reading{Name: "ceiling of one generator thread", Unit: "req/s", Measured: ceiling.RPS})

	cfg.Schedule = result.Schedule{From: capacity, To: capacity, Duration: length}
	if l, err = engine.Run(ctx, cfg); err != nil {
		return err
	}
	total := result.Merge(l.Windows...)
	report(Reading{Name: "latency floor, p50", Unit: "us", Measured: micros(total.Latency, 0.5)})
	report(Reading{Name: "latency floor, p99", Unit: "us", Measured: micros(total.Latency, 0.99)})
	report(Reading{Name: "send lag, p50", Unit: "us", Measured: micros(total.Lag, 0.5)})
	return nil
}

// stall stops the server for a fifth of the load. The requests that fall due
// in it wait from all of it to none, evenly, so every percentile is known.
func stall(ctx context.Context, length time.Duration, report func(Reading)) error {
	const rate = 1000
	pause := length / 5
	cfg := engine.Config{Schedule: result.Schedule{From: rate, To: rate, Duration: length}, Connections: 20, Threads: 2, Timeout: length}
	l, served, err := play(ctx, model.Stall(model.Delay(0), pause, pause), cfg)
	if err != nil {
		return err
	}
	total := result.Merge(l.Windows...)
	report(Reading{"requests that the server counted", "", float64(served), new(math.Round(rate * length.Seconds())), 0})
	for _, p := range []struct {
		name string
		q    float64
	}{{"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}} {
		expected := float64(pause.Microseconds()) * (1 - (1-p.q)*5)
		report(Reading{"latency over a stall, " + p.name, "us", micros(total.Latency, p.q), &expected, 0.05})
	}
	return nil
}

// liveServer plays a model on loopback. The model keeps its own time, so a
// late wake-up delays one reply and costs no capacity.
type liveServer struct {
	url     string
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	model    model.Server
	start    time.Time // of the first request
	requests int64
}

func serve(ctx context.Context, m model.Server) (*liveServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a server: %w", err)
	}
	s := &liveServer{url: "http://" + listener.Addr().String(), model: m}
	ctx, s.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.running.Go(func() { s.answer(conn) })
		}
	})
	return s, nil
}

func (s *liveServer) answer(conn net.Conn) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	for _, err := http.ReadRequest(reader); err == nil; _, err = http.ReadRequest(reader) {
		when, status := s.admit()
		time.Sleep(time.Until(when))
		fmt.Fprintf(conn, "HTTP/1.1 %d \r\nContent-Length: 0\r\n\r\n", status)
	}
}

func (s *liveServer) admit() (when time.Time, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if s.start.IsZero() {
		s.start = time.Now()
	}
	answer, status := s.model(time.Since(s.start))
	return s.start.Add(answer), status
}

// close waits for the clients to have hung up, and returns how many requests came.
func (s *liveServer) close() int64 {
	s.stop()
	s.running.Wait()
	return s.requests
}

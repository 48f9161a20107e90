// Package calibrate runs the engine against servers of known behaviour on this
// machine, to show its ceiling, its latency floor and its error. It imports
// model, judge, wire's packages and result.
package calibrate

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// capacity is low enough for net/http to serve twice over on one core.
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

// Run takes every reading, for HTTP/1.1 and then for HTTP/2, and passes each on as it is made. Each of the ramps lasts ramp.
func Run(ctx context.Context, ramp time.Duration, report func(Reading)) error {
	if err := (client{catalog.HTTP1, 1, report}).calibrate(ctx, ramp); err != nil {
		return err
	}
	return client{catalog.HTTP2, 10, func(r Reading) {
		r.Name = catalog.Title(catalog.HTTP2) + ": " + r.Name
		report(r)
	}}.calibrate(ctx, ramp)
}

// client is the engine in one protocol.
type client struct {
	protocol string
	streams  int
	report   func(Reading)
}

// config returns a load with so many requests in flight at most.
func (c client) config(schedule result.Schedule, inFlight int, timeout time.Duration) engine.Config {
	return engine.Config{Protocol: c.protocol, Schedule: schedule, Connections: inFlight / c.streams, Streams: c.streams, Timeout: timeout}
}

func (c client) calibrate(ctx context.Context, ramp time.Duration) error {
	if err := errors.Join(c.limits(ctx, ramp/4), c.stall(ctx, ramp/2)); err != nil {
		return err
	}
	for _, known := range []struct {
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
		schedule := result.Schedule{From: capacity * (1 - known.reach), To: capacity * (1 + known.reach), Duration: ramp}
		l, _, err := play(ctx, known.server, c.config(schedule, 100, time.Second))
		if err != nil {
			return err
		}
		found, _ := judge.Sustained(l)
		c.report(Reading{known.name, "req/s", found.RPS, new(float64(capacity)), 0.03})
	}
	return nil
}

func play(ctx context.Context, m model.Server, cfg engine.Config) (l result.Load, served int64, err error) {
	server, err := serve(m)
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
func (c client) limits(ctx context.Context, length time.Duration) (err error) {
	cfg := c.config(result.Schedule{Closed: true, Duration: length}, 100, time.Second)
	stop, err := startInstantServer(&cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	l, err := engine.Run(ctx, cfg)
	if err != nil {
		return err
	}
	ceiling, _ := judge.Sustained(l)
	c.report(Reading{Name: "ceiling of one generator thread", Unit: "req/s", Measured: ceiling.RPS})

	cfg.Schedule = result.Schedule{From: capacity, To: capacity, Duration: length}
	if l, err = engine.Run(ctx, cfg); err != nil {
		return err
	}
	total := result.Merge(l.Windows...)
	c.report(Reading{Name: "latency floor, p50", Unit: "us", Measured: micros(total.Latency, 0.5)})
	c.report(Reading{Name: "latency floor, p99", Unit: "us", Measured: micros(total.Latency, 0.99)})
	c.report(Reading{Name: "send lag, p50", Unit: "us", Measured: micros(total.Lag, 0.5)})
	return nil
}

// stall stops the server for a fifth of the load. The requests that fall due
// in it wait from all of it to none, evenly, so every percentile is known.
func (c client) stall(ctx context.Context, length time.Duration) error {
	const rate = 1000
	pause := length / 5
	cfg := c.config(result.Schedule{From: rate, To: rate, Duration: length}, 20, length)
	cfg.Threads = 2
	l, served, err := play(ctx, model.Stall(model.Delay(0), pause, pause), cfg)
	if err != nil {
		return err
	}
	total := result.Merge(l.Windows...)
	c.report(Reading{"requests that the server counted", "", float64(served), new(math.Round(rate * length.Seconds())), 0})
	for _, p := range []struct {
		name string
		q    float64
	}{{"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}} {
		expected := float64(pause.Microseconds()) * (1 - (1-p.q)*5)
		c.report(Reading{"latency over a stall, " + p.name, "us", micros(total.Latency, p.q), &expected, 0.05})
	}
	return nil
}

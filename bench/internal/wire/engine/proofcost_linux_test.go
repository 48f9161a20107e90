package engine

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// cpuPerRequest returns what the worker's own thread spends on each request of a load.
func cpuPerRequest(b *testing.B, cfg Config) float64 {
	p, err := startPool(b.Context(), &cfg)
	if err != nil {
		b.Fatal(err)
	}
	defer p.close()
	var total result.Counts
	var before, after unix.Timespec
	p.each((*worker).open)
	p.each(func(w *worker) {
		w.probe.request = new(request) // a probe's pause is no part of the proof
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
		w.play(cfg.Schedule, w.net.Now(), func(window result.Window) { total.Add(window.Counts) })
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	})
	if total.OK != total.Scheduled {
		b.Fatalf("%+v", total)
	}
	return float64(after.Nano()-before.Nano()) / float64(total.OK)
}

// BenchmarkProofCost reports the generator's CPU per request with the proof
// against without, as the median ratio of short loads in alternating order.
func BenchmarkProofCost(b *testing.B) {
	for _, c := range []struct {
		name, path     string
		reply, request int64
	}{{"1KiB reply", "/1k", 1 << 10, 0}, {"100KiB reply", "/100k", 100 << 10, 0}, {"1MiB upload", "/1k", 1 << 10, 1 << 20}} {
		b.Run(c.name, func(b *testing.B) {
			plain := Config{
				Request: protocol.Request{URL: "http://origin" + c.path, BodySize: c.request}, Options: network.Options{Peers: startOrigins(b).Addresses()},
				Connections: 100, Timeout: time.Minute, Schedule: result.Schedule{Closed: true, Duration: 100 * time.Millisecond},
			}
			if c.request > 0 {
				plain.Connections = 8
			}
			proved := plain
			proved.Audit = &audit.Fairness{Length: c.reply, Key: testKey}
			var ratios []float64
			for b.Loop() {
				if len(ratios)%2 == 0 {
					ratios = append(ratios, cpuPerRequest(b, proved)/cpuPerRequest(b, plain))
				} else {
					ratios = append(ratios, 1/cpuPerRequest(b, plain)*cpuPerRequest(b, proved))
				}
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "with/without")
			b.ReportMetric(0, "ns/op")
		})
	}
}

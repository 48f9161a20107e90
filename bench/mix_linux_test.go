package bench_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	callsAndAssets = "mix \"calls\" {\nweight = 9\n}\nmix \"assets\" {\npaths = [\"/10k?v=1\", \"/100k\"]\n}\n"
	slowOrigins    = "origins = \"embedded-20ms\"\n"
)

func TestMixesAndSlowOriginsInEveryProtocol(t *testing.T) {
	need(t, "caddy")
	const upload = "mix \"uploads\" {\nweight = 10\npath = \"/upload\"\nbody_size = \"4KiB\"\n}\n"
	for name, settings := range map[string]string{
		"HTTP1": callsAndAssets + upload,
		"HTTP2": callsAndAssets + upload + "protocol = \"http2\"\nstreams = 2\n",
		"HTTP3": callsAndAssets + upload + "protocol = \"http3\"\nstreams = 2\n" + tls13,
		"gRPC":  strings.NewReplacer("/10k?v=1", "/bench.Origin/10k", `"/100k`, `"/bench.Origin/100k`, "/upload", "/bench.Origin/upload").Replace(callsAndAssets+upload) + "protocol = \"grpc\"\nstreams = 2\n",
	} {
		t.Run(name, func(t *testing.T) {
			o := trial{profile: settings + slowOrigins, ramp: constant(160, "1250ms")}.options(t, "caddy", "direct")
			o.Profile.Connections = 12
			for target, r := range run(t, o) {
				wantFigure(t, r)
				wantOutcome(t, r, analysis.Passed, "proof", "cache", "retry")
				for i, want := range []int64{90, 10, 100} {
					if e := r.Mix[i]; e.Counts.Scheduled != want || e.Counts.OK != want {
						t.Errorf("%s: %s has %+v, want %d", target, e.Name, e.Counts, want)
					}
				}
				if in, out := r.Mix[1].Counts.BytesIn, r.Mix[2].Counts.BytesOut; in != 5*110<<10 || out != 100*4<<10 {
					t.Errorf("%s: the assets had %d bytes, and the uploads %d", target, in, out)
				}
				// A machine that pauses leaves no latency to report. A histogram keeps three digits.
				if e := r.Mix[0]; e.Latency != nil && (e.Latency.P50 < 20_000 || max(e.Latency.P50-20_000-*e.AddedP50, *e.AddedP50+20_000-e.Latency.P50) > e.Latency.P50/500) {
					t.Errorf("%s: the median is %d µs, of which it adds %d", target, e.Latency.P50, *e.AddedP50)
				}
			}
		})
	}
}

func TestOtherEntriesDoNotHideOneThatFails(t *testing.T) {
	const rare = "mix \"calls\" {\nweight = 199\n}\nmix \"assets\" {\npath = \"/100k\"\n}\n"
	r := run(t, trial{profile: rare, ramp: constant(400, "1s"), blocks: server(spec.Proxy, "no assets")}.options(t, "no assets"))["no assets"]
	wantNoFigure(t, r, analysis.Invalid, `2 of the 2 requests of mix entry "assets"`, "errors")
}

func TestPairsRankAConstantRateByCost(t *testing.T) {
	need(t, "nginx")
	o := trial{ramp: constant(200, "3s"), blocks: server(spec.Proxy, "wasteful")}.options(t, "wasteful", "nginx")
	o.NoPairs, o.MaxTime = false, 10*time.Second
	results := run(t, o)
	wantFigure(t, results["nginx"])
	wantFigure(t, results["wasteful"])
	if *results["nginx"].Rank != 1 {
		t.Errorf("nginx has the rank %d", *results["nginx"].Rank)
	}
	if pairs := readReport(t, o.Dir).Pairs; len(pairs) != 1 || !pairs[0].ByCost || !strings.Contains(pairs[0].Description, "CPU per request") {
		t.Errorf("the pairs are %+v", pairs)
	}
}

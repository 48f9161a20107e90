//go:build linux

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestReadOutput(t *testing.T) {
	for _, tc := range []struct {
		name   string
		driver driver
		output string
		want   summary
	}{
		{"wrk", wrk{}, "  1 threads and 100 connections\n  88250 requests in 1.00s, 99.1MB read\nRequests/sec:  88250.00\n", summary{ok: 88250}},
		{"wrk with errors", wrk{}, `  500 requests in 1.00s, 1.1MB read
  Socket errors: connect 1, read 2, write 3, timeout 4
  Non-2xx or 3xx responses: 100
`, summary{ok: 400, failed: 110}},
		{"h2load", h2load{}, "requests: 900 total, 1000 started, 900 done, 893 succeeded, 7 failed, 5 errored, 0 timeout\n", summary{ok: 893, failed: 7}},
		{
			"bench", benchLoad{},
			`{"scheduled": 10, "ok": 7, "failed": {"reset": 1, "shed": 2}, "latency_us": {"p50": 127}, "send_lag_us": {"p50": 27.5}}`,
			summary{ok: 7, failed: 3, latencyUS: new(127.0), sendLagUS: new(27.5)},
		},
		{"built in", builtIn{}, `{"ok": 7}`, summary{ok: 7}},
		{"bench without figures", benchLoad{}, `{"ok": 7, "latency_us": {"p50": null}, "send_lag_us": null}`, summary{ok: 7}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := tc.driver.read(t.Context(), job{}, []byte(tc.output))
			if diff := cmp.Diff(tc.want, got, cmp.AllowUnexported(summary{})); err != nil || diff != "" {
				t.Errorf("error %v, diff:\n%s", err, diff)
			}
			if _, err := tc.driver.read(t.Context(), job{}, []byte("unable to connect")); err == nil {
				t.Error("output without a summary was accepted")
			}
		})
	}
}

func TestArgsFollowTheProtocol(t *testing.T) {
	for _, tc := range []struct {
		name   string
		driver driver
		ending string
	}{
		{"c100", benchLoad{}, "--json"},
		{"h2-c16", benchLoad{}, "--json --protocol http2 --streams 32"},
		{"h3-c100", benchLoad{}, "--json --protocol http3 --streams 1 -k"},
		{"grpc", benchLoad{}, "--json --protocol grpc --streams 32 --body-file DIR/message"},
		{"websocket", benchLoad{}, "--json --protocol websocket --body-file DIR/message"},
		{"c100", h2load{}, "--h1 -t 1 -c 100 -m 1 -D 1 URL"},
		{"h2-c16", h2load{}, "-t 1 -c 16 -m 32 -D 1 URL"},
	} {
		picked, err := pick(workloads, tc.name)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		args, err := tc.driver.args(job{workload: picked[0], url: "URL", dir: dir, duration: time.Second})
		got := strings.ReplaceAll(strings.Join(args, " "), dir, "DIR")
		if err != nil || !strings.HasSuffix(got, tc.ending) || strings.Contains(got, "--h1") != strings.Contains(tc.ending, "--h1") {
			t.Errorf("%s: %q, error %v; want it to end in %q", tc.name, got, err, tc.ending)
		}
	}
}

func TestParseVegeta(t *testing.T) {
	got, err := parseVegeta([]byte(`{"latencies": {"50th": 980000}, "requests": 10, "status_codes": {"0": 1, "200": 8, "503": 1}}`))
	if diff := cmp.Diff(summary{ok: 8, failed: 2, latencyUS: new(980.0)}, got, cmp.AllowUnexported(summary{})); err != nil || diff != "" {
		t.Errorf("error %v, diff:\n%s", err, diff)
	}
}

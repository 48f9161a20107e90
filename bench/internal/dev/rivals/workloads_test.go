//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

func TestWhoTakesPart(t *testing.T) {
	const closed = "bench wrk h2load vegeta bare"
	want := map[string]string{
		"c100": closed, "c1k": closed, "c10k": closed, "paced": "bench vegeta", "download": "bench wrk", "upload": "bench wrk",
		"h2-c100": "bench h2load", "h2-c16": "bench h2load", "grpc": "bench grpc-go", "grpc-origin": "bench grpc-go", "websocket": "bench coder-websocket",
		"h3-c100": "bench quic-go", "h3-c16": "bench quic-go",
	}
	for _, w := range workloads {
		got := names(seq.Filter(standard("", ""), func(t tool) bool { return t.driver.supports(w) }))
		if strings.Join(got, " ") != want[w.name] || !slices.Contains(got, w.rival()) {
			t.Errorf("%s: %v with the rival %s, want %s", w, got, w.rival(), want[w.name])
		}
	}
}

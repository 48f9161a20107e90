//go:build linux

package main

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMedian(t *testing.T) {
	for want, values := range map[float64][]float64{2: {9, 1, 2}, 2.5: {4, 1, 3, 2}, 7: {absent, 7, math.Inf(1)}} {
		if got := median(values); got != want {
			t.Errorf("median(%v) = %v, want %v", values, got, want)
		}
	}
	if got := median(nil); !math.IsNaN(got) {
		t.Errorf("median of nothing = %v, want it absent", got)
	}
}

func TestRotation(t *testing.T) {
	for round, want := range [][]int{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {0, 1, 2}} {
		if got := rotation(3, round); !slices.Equal(got, want) {
			t.Errorf("round %d: got %v, want %v", round, got, want)
		}
	}
}

// entryOf makes a run of one CPU-second for each count; 0 makes a faulty one.
func entryOf(name string, requests ...int64) entry {
	e := entry{name: name, ours: name == "bench"}
	for _, n := range requests {
		m := measurement{summary: summary{ok: n}, steady: span{n, 2 * time.Second, time.Second}, totalCPU: 2 * time.Second, peakRSS: 5e6, steal: 0.25}
		if n == 0 {
			m.fault = errors.New("it broke")
		}
		e.rounds = append(e.rounds, m)
	}
	return e
}

func TestTableTakesRatiosWithinRounds(t *testing.T) {
	c := comparison{workload: workloads[0], entries: []entry{
		entryOf("bench", 200, 300, 1200, 0), // the ratio of medians would be 1.00
		entryOf("wrk", 100, 400, 800, 200),
		entryOf("vegeta", 0, 0, 0, 0),
	}}
	got := c.markdown()
	for _, want := range []string{
		"| Ratio to wrk (range) |",
		"| bench | 300 | 1.50 (0.75 to 2.00) | 150 | 150 | 50% | 5.0 | 25% | 3 of 4 |",
		"| vegeta | - | - | - | - | - | - | - | 0 of 4 |",
		"- Left out: bench, round 4: it broke",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if err := c.verdict(); err != nil {
		t.Errorf("a rival's faults failed the comparison: %v", err)
	}
	c.baseline = "vegeta"
	if c.verdict() == nil {
		t.Error("a comparison without a valid baseline passed")
	}
}

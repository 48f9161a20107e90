//go:build linux

package main

import (
	"strings"
	"testing"
	"time"
)

func TestSteadySpanLeavesOutSetUpAndReport(t *testing.T) {
	var samples []sample
	for i, st := range []status{{0, 0}, {4, 30}, {10, 50}, {10, 150}, {10, 250}, {10, 270}, {0, 270}} {
		samples = append(samples, sample{st, time.Unix(int64(i), 0), time.Duration(i) * time.Millisecond})
	}
	if got, want := steadySpan(samples, 10), (span{200, 2 * time.Second, 2 * time.Millisecond}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := steadySpan(samples, 11); got != (span{}) {
		t.Errorf("got %+v, though the connections were never all open", got)
	}
}

func TestAudit(t *testing.T) {
	w, steady := workload{connections: 2, upload: 100}, span{50, time.Second, time.Second}
	for _, tc := range []struct {
		want    string
		summary summary
		steady  span
		firsts  []int
	}{
		{"", summary{ok: 98}, steady, []int{150, 150}},
		{"1 requests failed", summary{ok: 99, failed: 1}, steady, []int{150, 150}},
		{"used 0 connections", summary{ok: 100}, steady, nil},
		{"used 1 connections", summary{ok: 100}, steady, []int{150}},
		{"used 3 connections", summary{ok: 100}, steady, []int{150, 150, 150}},
		{"claims 101", summary{ok: 101}, steady, []int{150, 150}},
		{"claims 97", summary{ok: 97}, steady, []int{150, 150}},
		{"only 50 bytes", summary{ok: 100}, steady, []int{150, 50}},
		{"never settled", summary{ok: 100}, span{}, []int{150, 150}},
	} {
		err := measurement{summary: tc.summary, steady: tc.steady, used: len(tc.firsts)}.audit(w, 100, tc.firsts)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func TestAuditOfStreamsAndMessages(t *testing.T) {
	w := workload{connections: 2, streams: 4, message: 64}
	for _, tc := range []struct {
		ok    int64
		first int
		valid bool
	}{{100, 64, true}, {92, 64, true}, {91, 64, false}, {101, 64, false}, {100, 63, false}} {
		m := measurement{summary: summary{ok: tc.ok}, steady: span{50, time.Second, time.Second}, used: 2}
		if err := m.audit(w, 100, []int{64, tc.first}); (err == nil) != tc.valid {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

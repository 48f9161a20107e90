package engine

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// tally is the window that a worker is filling. It allocates per window, never per request.
type tally struct {
	result.Counts
	statuses                       [audit.MaxStatus + 1]int64
	latency, service, lag, connect result.Recorder
	// messages keeps the first sample of each class and breach, over all windows.
	messages   map[string]string
	handshakes []result.Handshake
	sessions   []result.Session
	bytesRead  int64
}

func (t *tally) fail(class result.Class, n int64) {
	if n > 0 {
		count(&t.Failed, class, n)
	}
}

func count[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = make(map[K]int64)
	}
	(*counts)[key] += n
}

// explain keeps a sample message for a class or a breach, and builds it only the first time.
func (t *tally) explain(key string, message func() string) {
	if _, found := t.messages[key]; !found {
		t.messages[key] = message()
	}
}

// mostDistinct bounds what a server can make a load remember by agreeing on something else each time.
const mostDistinct = 16

func appendDistinct[T comparable](distinct []T, more ...T) []T {
	for _, item := range more {
		if len(distinct) < mostDistinct && !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	return distinct
}

func (t *tally) take(index int, partial bool) result.Window {
	for status, n := range &t.statuses {
		if n > 0 {
			count(&t.Statuses, status, n)
			t.statuses[status] = 0
		}
	}
	window := result.Window{
		Index: index, Partial: partial, Counts: t.Counts,
		Latency: t.latency.Take(), Service: t.service.Take(), Lag: t.lag.Take(), Connect: t.connect.Take(),
	}
	t.Counts = result.Counts{}
	return window
}

package engine

import (
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// outcomes is what became of some requests in the current window.
type outcomes struct {
	result.Counts
	dueEarlier     map[int]result.Counts
	statuses       [audit.MaxStatus + 1]int64
	latency, added result.Recorder
}

// tally is the window that a worker is filling. It allocates per window, never per request.
type tally struct {
	// The requests of a mix are counted in entries, and only what concerns connections in outcomes.
	outcomes
	entries               []outcomes
	service, lag, connect result.Recorder
	// generations holds each that has answered, at its number.
	generations []result.Generation
	// messages keeps the first sample of each class and breach, over all windows.
	messages   map[string]string
	handshakes []result.Handshake
	sessions   []result.Session
	bytesRead  int64
}

func (t *outcomes) fail(class result.Class, n int64) {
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

func (t *tally) noteGeneration(number int, at time.Duration) {
	if number >= len(t.generations) {
		t.generations = append(t.generations, make([]result.Generation, number+1-len(t.generations))...)
	}
	g := &t.generations[number]
	if g.Number == 0 {
		g.Number, g.First = number, at
	}
	g.Last, g.Replies = at, g.Replies+1
}

func (t *outcomes) take(index int, partial bool) result.Window {
	for status, n := range &t.statuses {
		if n > 0 {
			count(&t.Statuses, status, n)
			t.statuses[status] = 0
		}
	}
	window := result.Window{Index: index, Partial: partial, Counts: t.Counts, DueEarlier: t.dueEarlier, Latency: t.latency.Take(), Added: t.added.Take()}
	t.Counts, t.dueEarlier = result.Counts{}, nil
	return window
}

func (t *tally) take(index int, partial bool) result.Window {
	window := t.outcomes.take(index, partial)
	if t.entries != nil {
		parts := []result.Window{window}
		for i := range t.entries {
			parts = append(parts, t.entries[i].take(index, partial))
		}
		window = result.Merge(parts...)
		window.Entries = parts[1:]
	}
	window.Service, window.Lag, window.Connect = t.service.Take(), t.lag.Take(), t.connect.Take()
	return window
}

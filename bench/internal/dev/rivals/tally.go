//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
)

// A serveFunc listens on a loopback port, says where, and counts requests until the process ends.
type serveFunc func(t *tally, listening func(url string)) error

// serveCounted runs a server, and serves its counts on a second port. It prints both URLs on one line.
func serveCounted(stdout io.Writer, serve serveFunc) error {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	t, ended := &tally{firsts: map[string]int{}}, make(chan error, 2)
	go func() { ended <- http.Serve(listener, t) }()
	go func() {
		ended <- serve(t, func(url string) { fmt.Fprintln(stdout, url, "http://"+listener.Addr().String()) })
	}()
	return <-ended
}

// A tally counts a library's requests. It tells connections apart by the client's address.
type tally struct {
	mu       sync.Mutex
	requests int64
	firsts   map[string]int // payload bytes in each connection's first request
}

// add counts a request. Call it before replying, so that no generator's count runs ahead.
func (t *tally) add(client string, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests++
	if _, seen := t.firsts[client]; !seen {
		t.firsts[client] = size
	}
}

// counts is a tally as the harness reads it.
type counts struct {
	Requests      int64 `json:"requests"`
	FirstRequests []int `json:"first_requests"`
}

func (t *tally) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	t.mu.Lock()
	c := counts{t.requests, slices.Collect(maps.Values(t.firsts))}
	t.mu.Unlock()
	_ = json.NewEncoder(w).Encode(c) // the harness notices a broken reply
}

package main

import (
	"sync"
	"syscall"
	"time"
)

var (
	mu       sync.Mutex
	requests int
	burnt    time.Duration
	digest   uint64
)

func inspect() {
	mu.Lock()
	defer mu.Unlock()
	requests++
	if requests%16 == 0 {
		parseHeaders()
	}
}

// parseHeaders burns a tenth of all the CPU time that is used, at any speed of the machine.
func parseHeaders() {
	began := usedCPU()
	now := began
	for burnt+now-began < now/10 {
		for range 50_000 {
			digest = digest*31 + 7
		}
		now = usedCPU()
	}
	burnt += now - began
}

func usedCPU() time.Duration {
	var used syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &used)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

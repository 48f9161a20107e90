//go:build linux

package main

// A workload is one case: what is sent, and what is compared.
type workload struct {
	name, title string
	path        string
	connections int
	rate        int // requests per second; 0 is closed loop
	upload      int // bytes in each request's body
	download    int // bytes in each response's body, where cost per byte is the question
}

func (w workload) String() string { return w.name }

const (
	smallBody = 1 << 10
	largeBody = 100 << 10
)

var workloads = []workload{
	{name: "c100", title: "Closed loop, 100 connections, 1 KiB", path: "/1k", connections: 100},
	{name: "c1k", title: "Closed loop, 1,000 connections, 1 KiB", path: "/1k", connections: 1000},
	{name: "c10k", title: "Closed loop, 10,000 connections, 1 KiB", path: "/1k", connections: 10000},
	{name: "paced", title: "Paced at 10,000 req/s over 1,000 connections", path: "/1k", connections: 1000, rate: 10000},
	{name: "download", title: "100 KiB responses, 100 connections", path: "/100k", connections: 100, download: largeBody},
	{name: "upload", title: "1 MiB uploads, 16 connections", path: "/upload", connections: 16, upload: 1 << 20},
}

func (w workload) paced() bool { return w.rate > 0 }

// bulk returns the payload bytes per request, or 0 where requests are what counts.
func (w workload) bulk() int { return w.upload + w.download }

// mustUse returns how many connections a valid run uses. A paced generator
// may rightly leave idle those that it does not need.
func (w workload) mustUse() int {
	if w.paced() {
		return 1
	}
	return w.connections
}

// rival names the generator to beat.
func (w workload) rival() string {
	if w.paced() {
		return "vegeta"
	}
	return "wrk"
}

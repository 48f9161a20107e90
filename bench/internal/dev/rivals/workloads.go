//go:build linux

package main

// A protocol is named as `bench load --protocol` names it.
type protocol string

const (
	protoHTTP1     protocol = "http1"
	protoHTTP2     protocol = "http2" // without TLS
	protoHTTP3     protocol = "http3"
	protoGRPC      protocol = "grpc" // without TLS
	protoWebSocket protocol = "websocket"
)

// A workload is one case: what is sent, and what is compared.
type workload struct {
	name, title string
	protocol    protocol
	path        string
	connections int
	streams     int  // requests in flight on each connection; 0 where the protocol has no streams
	rate        int  // requests per second; 0 is closed loop
	message     int  // bytes in each gRPC or WebSocket message that the generator sends
	upload      int  // bytes in each request's body
	download    int  // bytes in each response's body, where cost per byte is the question
	ownServer   bool // the origins' session answers, and not the library's server
}

func (w workload) String() string { return w.name }

const (
	smallBody = 1 << 10
	largeBody = 100 << 10
)

var workloads = []workload{
	{name: "c100", title: "Closed loop, 100 connections, 1 KiB", protocol: protoHTTP1, path: "/1k", connections: 100},
	{name: "c1k", title: "Closed loop, 1,000 connections, 1 KiB", protocol: protoHTTP1, path: "/1k", connections: 1000},
	{name: "c10k", title: "Closed loop, 10,000 connections, 1 KiB", protocol: protoHTTP1, path: "/1k", connections: 10000},
	{name: "paced", title: "Paced at 10,000 req/s over 1,000 connections", protocol: protoHTTP1, path: "/1k", connections: 1000, rate: 10000},
	{name: "download", title: "100 KiB responses, 100 connections", protocol: protoHTTP1, path: "/100k", connections: 100, download: largeBody},
	{name: "upload", title: "1 MiB uploads, 16 connections", protocol: protoHTTP1, path: "/upload", connections: 16, upload: 1 << 20},
	{name: "h2-c100", title: "HTTP/2, 100 connections of 1 stream, 1 KiB", protocol: protoHTTP2, path: "/1k", connections: 100, streams: 1},
	{name: "h2-c16", title: "HTTP/2, 16 connections of 32 streams, 1 KiB", protocol: protoHTTP2, path: "/1k", connections: 16, streams: 32},
	{
		name: "grpc", title: "Unary gRPC, 16 connections of 32 streams, 64-byte requests, 1 KiB replies",
		protocol: protoGRPC, path: "/" + grpcService + "/" + grpcMethod, connections: 16, streams: 32, message: 64,
	},
	{
		name: "grpc-origin", title: "The same calls to bench's own gRPC server, which is faster than either client",
		protocol: protoGRPC, path: "/" + grpcService + "/" + grpcMethod, connections: 16, streams: 32, message: 64, ownServer: true,
	},
	{name: "websocket", title: "WebSocket, 100 connections, 1 KiB echoed", protocol: protoWebSocket, path: "/echo", connections: 100, message: smallBody},
	{name: "h3-c100", title: "HTTP/3, 100 connections of 1 stream, 1 KiB", protocol: protoHTTP3, path: "/1k", connections: 100, streams: 1},
	{name: "h3-c16", title: "HTTP/3, 16 connections of 32 streams, 1 KiB", protocol: protoHTTP3, path: "/1k", connections: 16, streams: 32},
}

func (w workload) paced() bool { return w.rate > 0 }

// bulk returns the payload bytes per request, or 0 where requests are what counts.
func (w workload) bulk() int { return w.upload + w.download }

// perConnection returns how many requests a connection may have in flight.
func (w workload) perConnection() int { return max(w.streams, 1) }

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
	switch {
	case w.paced():
		return "vegeta"
	case w.protocol == protoHTTP1:
		return "wrk"
	case w.protocol == protoHTTP2:
		return "h2load"
	}
	return libraries[w.protocol].name
}

// Package catalog names the protocols and says what each allows, for specs, the engine and the
// judge alike. It imports only caps.
package catalog

import (
	"cmp"
	"strings"
)

// The protocols. Wherever one is named, an empty name is HTTP1.
const (
	HTTP1     = "http1"
	HTTP2     = "http2"
	HTTP3     = "http3"
	GRPC      = "grpc"
	WebSocket = "websocket"
)

// Names lists the protocols.
func Names() []string { return []string{HTTP1, HTTP2, HTTP3, GRPC, WebSocket} }

var titles = map[string]string{HTTP1: "HTTP/1.1", HTTP2: "HTTP/2", HTTP3: "HTTP/3", GRPC: "gRPC", WebSocket: "WebSocket"}

// Title returns what a sentence calls a protocol.
func Title(name string) string { return cmp.Or(titles[cmp.Or(name, HTTP1)], name) }

// Multiplexed reports whether a connection can carry several requests at once.
func Multiplexed(name string) bool { return name == HTTP2 || name == HTTP3 || name == GRPC }

// Upstream returns what a proxy speaks to the origins, given what its clients speak and what a profile asks for.
func Upstream(name, asked string) string {
	if name == GRPC || name == WebSocket {
		return name
	}
	return cmp.Or(asked, HTTP1)
}

// DefaultMessageSize is the length of a WebSocket message for which no body is given.
const DefaultMessageSize = 1 << 10

// EscapeTarget percent-encodes the bytes that a request line cannot hold, and leaves all others as they are.
func EscapeTarget(target string) string {
	const digits = "0123456789ABCDEF"
	var escaped strings.Builder
	for _, c := range []byte(target) {
		if c <= ' ' || c > '~' {
			escaped.Write([]byte{'%', digits[c>>4], digits[c&15]})
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// Package network moves a worker's bytes and tells it the time: on epoll or on goroutines,
// with or without TLS. It knows no protocol, and imports poll, schedule, secure and result.
package network

import (
	"crypto/tls"
	"net/netip"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Network is a worker's connections and clock. Each connection has a fixed
// number, and only the goroutine that opened the network calls these methods.
type Network interface {
	// Now reads a monotonic clock that all workers share.
	Now() time.Duration
	// Dial starts to connect; Connected or Closed follows.
	Dial(id int) error
	// Write takes some of first and then second without blocking, and keeps
	// neither. It returns 0 if there is no room.
	Write(id int, first, second []byte) (int, error)
	// AwaitRoom asks for Writable, once there is room.
	AwaitRoom(id int)
	// Undelivered reports whether the peer for certain closed before it had all that was written.
	Undelivered(id int) bool
	// Awaited names what a connection that is being opened waits for.
	Awaited(id int) string
	// HangUp closes a connection at once, and Shutdown in order, after the given bytes. It then has no more events.
	HangUp(id int)
	Shutdown(id int, goodbye []byte)
	// Wait gathers every event that is ready, waiting for one at most timeout.
	Wait(timeout time.Duration) error
	// Deliver hands one connection's gathered events to the handler, and reports whether there were any.
	Deliver() bool
	Close()
}

// Connecting is what a connection is Awaited for until the server's kernel has answered.
const Connecting = "the connection"

// carrier is a network that can carry TLS.
type carrier interface {
	Network
	// wake ends a Wait. Any goroutine may call it.
	wake()
}

// Handler is told what happens on a network.
type Handler interface {
	// Secured comes before Connected on a TLS connection, unless it returns an error, with which Closed then follows.
	Secured(id int, h result.Handshake) error
	Connected(id int)
	// Received must not keep data.
	Received(id int, data []byte)
	Writable(id int)
	// Closed has io.EOF for an orderly end. The handler must then hang up.
	Closed(id int, err error)
	// Unwanted returns how many of the next bytes need not be seen, and
	// Discarded stands in for Received where the network dropped some of them.
	Unwanted(id int) int64
	Discarded(id, n int)
}

// Options say how to connect. Package load documents them.
type Options struct {
	TLS           *tls.Config
	TLSResumption bool
	UnixSocket    string
	Peers         []netip.AddrPort
	Sources       []netip.Addr
	Portable      bool
}

// Engine returns the name of the kind of network that Open returns.
func (o Options) Engine() string {
	if o.Portable {
		return portableEngine
	}
	return nativeEngine
}

// Open returns the network for a lane's connections. The options must come from Resolve.
func (o Options) Open(lane schedule.Lane, h Handler) (Network, error) {
	open := func(h Handler) (carrier, error) {
		if o.Portable {
			return newPortableNetwork(o.Routes(lane), h)
		}
		return newNativeNetwork(o.Routes(lane), h)
	}
	if o.TLS == nil {
		return open(h)
	}
	return newTLSNetwork(o.TLSConfigs(lane), open, h)
}

// TLSConfigs returns the settings of each of a lane's connections. Like separate clients, they share no session.
func (o Options) TLSConfigs(lane schedule.Lane) []*tls.Config {
	configs := slices.Repeat([]*tls.Config{o.TLS}, lane.Share(lane.Connections))
	if o.TLSResumption {
		for id := range configs {
			configs[id] = o.TLS.Clone()
			configs[id].ClientSessionCache = tls.NewLRUClientSessionCache(1)
		}
	}
	return configs
}

// Epoch is the instant from which the real networks count time.
var Epoch = time.Now()

type wallClock struct{}

func (wallClock) Now() time.Duration { return time.Since(Epoch) }

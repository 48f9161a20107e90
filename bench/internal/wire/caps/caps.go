// Package caps holds the largest load that the engine takes, to which a spec is held too. It imports nothing of bench.
package caps

import "time"

// The largest values of a load.
const (
	Connections = 1_000_000
	Streams     = 10_000     // on one connection
	MessageSize = 1 << 20    // bytes of a WebSocket message
	Rate        = 10_000_000 // requests per second
	Duration    = 24 * time.Hour
	BodySize    = 2 << 30 // bytes of a generated request body
	MixEntries  = 32
	Paths       = 100_000 // of all entries of a mix
	Firings     = 10_000  // of all events of a load
)

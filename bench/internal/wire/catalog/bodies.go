package catalog

import "strings"

// HealthPath is the path at which the built-in proxies check an origin's health.
const HealthPath = "/health"

// Bodies finds the length of an embedded origin's reply by the request's path.
type Bodies struct {
	exact, byPrefix map[string]int64
}

// NewBodies takes a pool's bodies. A path that ends in * stands for all that begin like it.
func NewBodies(lengths map[string]int64) Bodies {
	b := Bodies{exact: lengths, byPrefix: map[string]int64{}}
	for path, length := range lengths {
		if prefix, isPrefix := strings.CutSuffix(path, "*"); isPrefix {
			b.byPrefix[prefix] = length
		}
	}
	return b
}

// Length returns that of the reply to a path without its query. The longest match counts.
func (b Bodies) Length(protocol string, path []byte) (length int64, found bool) {
	// That of a gRPC call is the method without its service, so "/bench.Origin/1k" gets "/1k".
	for i := len(path) - 1; protocol == GRPC && i > 0; i-- {
		if path[i] == '/' {
			path = path[i:]
			break
		}
	}
	length, found = b.exact[string(path)]
	for end := len(path); !found && end > 0 && len(b.byPrefix) > 0; end-- {
		length, found = b.byPrefix[string(path[:end])]
	}
	return length, found
}

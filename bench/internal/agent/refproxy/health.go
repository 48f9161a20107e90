package refproxy

import (
	"context"
	"io"
	"net/http"
	"time"
)

// A healthCheck asks an origin for a path at an interval, which is also its timeout.
type healthCheck struct {
	transport http.RoundTripper
	path      string
	interval  time.Duration
}

// watch ejects an origin at one failure and restores it at one success, until ctx ends.
func (c healthCheck) watch(ctx context.Context, origins *rotation, address string) {
	ticker := time.NewTicker(c.interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			origins.setHealthy(address, c.passes(ctx, address))
		}
	}
}

func (c healthCheck) passes(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, c.interval)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+c.path, nil)
	if err != nil {
		return false
	}
	reply, err := c.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	// Only a connection that was read to the end is used again.
	_, err = io.Copy(io.Discard, reply.Body)
	return err == nil && reply.StatusCode == http.StatusOK
}

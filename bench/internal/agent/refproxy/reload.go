package refproxy

import (
	"context"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
)

// A generation counts reloads. The proxy has no config file, so the count is all that a reload changes.
type generation struct{ reloads atomic.Int64 }

// follow counts each signal as a reload, until ctx ends.
func (g *generation) follow(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			g.reloads.Add(1)
		}
	}
}

func (g *generation) stamp(reply *http.Response) error {
	reply.Header.Set("Bench-Generation", strconv.FormatInt(g.reloads.Load()+1, 10))
	return nil
}

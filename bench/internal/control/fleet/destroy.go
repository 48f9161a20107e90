package fleet

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
)

var errBusy = errors.New("another run is using it")

// Destroy removes what bench has left on each host: processes, cgroups,
// containers, built images, fixtures and files. A host that is gone, busy or
// cannot be cleared is a warning, since failing would keep the machines themselves from being destroyed.
func Destroy(ctx context.Context, access Access) (warnings []string, err error) {
	return access.kind().destroy(ctx)
}

// Prune frees the fixtures on the target's host, once no other run is using it.
func (f *Fleet) Prune(ctx context.Context) error {
	return clearHost(ctx, f.hosts[0].link, math.MaxInt64, (*agent.Client).Prune)
}

// clearHost has a fresh agent claim a host and clear it. It gives up with errBusy after waiting for as long as patience.
func clearHost(ctx context.Context, l link, patience time.Duration, how func(*agent.Client, context.Context) error) (err error) {
	client, err := l.startAgent(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	// Only the waiting has a deadline: a claim that succeeds may take long to clear the host.
	began := time.Now()
	err = claim(ctx, client, func() error {
		if time.Since(began) > patience {
			return errBusy
		}
		return nil
	})
	if err != nil {
		return err
	}
	return how(client, ctx)
}

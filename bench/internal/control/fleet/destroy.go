package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/remote"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// goneAfter is how long a host may be silent before it counts as gone.
	goneAfter = 10 * time.Second
	// busyAfter outlasts the lease of an agent whose controller was killed.
	busyAfter = 20 * time.Second
)

var errBusy = errors.New("another run is using it")

// Destroy removes what bench has left on each host: processes, cgroups,
// containers, built images, fixtures and files. A host that is gone, busy or
// cannot be cleared is a warning, since failing would keep the machines themselves from being destroyed.
func Destroy(ctx context.Context, access Access) (warnings []string, err error) {
	if access.local() {
		return destroyLocal(ctx, access.Agents)
	}
	access.Fleet.BootTimeout = min(cmp.Or(access.Fleet.BootTimeout, goneAfter), goneAfter)
	// Hosts are reached at once but cleared in turn, since several may be one machine.
	var turn sync.Mutex
	_ = each(access.Fleet.Hosts, func(h spec.Host) error {
		machine, err := remote.Dial(ctx, access.login(&Host{Host: h}))
		turn.Lock()
		defer turn.Unlock()
		if err == nil {
			err = access.clear(ctx, machine)
			_ = machine.Close() // nothing runs on it any more
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("host %q was not cleared: %v", h.Name, err))
		}
		return nil
	})
	return warnings, ctx.Err()
}

func (a Access) clear(ctx context.Context, machine *remote.Host) error {
	path, err := a.Agents.locate(machine.Arch)
	if err == nil {
		err = machine.Install(ctx, path)
	}
	if err == nil {
		err = purge(ctx, machine, agent.PurgeOrder{Installed: true}, busyAfter)
	}
	if errors.Is(err, errBusy) {
		return err
	}
	return errors.Join(err, machine.Remove(ctx))
}

// destroyLocal leaves a busy machine alone: the run that has it has cleared it.
func destroyLocal(ctx context.Context, agents Agents) (warnings []string, _ error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	path, err := agents.locate(runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	if err := purge(ctx, localLink(path), agent.PurgeOrder{}, time.Second); err != nil && !errors.Is(err, errBusy) {
		warnings = append(warnings, fmt.Sprintf("this machine was not cleared: %v", err))
	}
	return warnings, ctx.Err()
}

// Prune frees the fixtures on the target's host, once no other run is using it.
func (f *Fleet) Prune(ctx context.Context) (err error) {
	client, err := open(ctx, f.hosts[0].link, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	if err := claim(ctx, client, func() error { return nil }); err != nil {
		return err
	}
	return client.Prune(ctx)
}

func purge(ctx context.Context, l link, order agent.PurgeOrder, patience time.Duration) (err error) {
	client, err := open(ctx, l, false)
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
	return client.Purge(ctx, order)
}

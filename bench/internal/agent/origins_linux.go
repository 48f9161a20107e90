package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// originService runs this host's share of the origins.
type originService struct {
	*role
	// runtime starts the origins of a pool that has a process block.
	runtime    targetRuntime
	assignment func() *Assignment
	pool       atomic.Pointer[originPool]
}

// originPool is either the embedded origins, or programs.
type originPool struct {
	embedded *origin.Pool
	programs []*program
}

func (o *originService) register(s rpc.Server) {
	startOriginsCall.Handle(s, in(o.role, o.start))
	originCountsCall.Handle(s, o.counts)
}

func (o *originService) start(ctx context.Context, order OriginOrder) (addresses []netip.AddrPort, err error) {
	assignment, pool := o.assignment(), &originPool{}
	origins := assignment.Profile.Origins
	if origins.Process.Source == "" {
		cfg := origin.Config{
			Protocol: order.Protocol, Address: assignment.Address, Count: order.Count, Bodies: origins.Bodies, Key: order.Key, Threads: len(assignment.CPUs),
			Delay: delay.Distribution{Median: origins.Delay, P99: origins.DelayP99},
		}
		if order.TLS != nil {
			if cfg.TLS, err = order.TLS.serverConfig(assignment.Profile.TLSResumption); err != nil {
				return nil, err
			}
		}
		if pool.embedded, err = origin.Start(cfg); err != nil {
			return nil, err
		}
		o.onCleanUp(pool.embedded.Close)
		addresses = pool.embedded.Addresses()
	}
	for len(addresses) < order.Count {
		p, err := o.startProgram(ctx, assignment)
		if err != nil {
			return nil, fmt.Errorf("start an origin of pool %q: %w", origins.Name, err)
		}
		pool.programs, addresses = append(pool.programs, p), append(addresses, p.Listen)
	}
	publish(o.role, &o.pool, pool)
	return addresses, nil
}

func (o *originService) startProgram(ctx context.Context, assignment *Assignment) (*program, error) {
	p, err := newProgram(o.role, assignment)
	if err != nil {
		return nil, err
	}
	// Whatever the clients of a proxy speak, these are asked in HTTP/1.1.
	p.scope.Profile.Protocol = catalog.HTTP1
	for path, length := range assignment.Profile.Origins.Bodies {
		body := make([]byte, length)
		_, _ = rand.Read(body) // never fails
		// Cleaning a rooted path drops any ".." that would lead out of the folder.
		if err := writeFile(filepath.Join(p.Workdir, "bodies"), filepath.Clean("/"+path), body, 0o644); err != nil {
			return nil, err
		}
	}
	// A pool that has a body there, or below it, answers as it does.
	if health := filepath.Join(p.Workdir, "bodies", catalog.HealthPath); errors.Is(unix.Access(health, unix.F_OK), unix.ENOENT) {
		if err := writeFile(filepath.Dir(health), filepath.Base(health), []byte("OK"), 0o644); err != nil {
			return nil, err
		}
	}
	if err := o.runtime.start(ctx, p, Deployment{Target: spec.Target{Process: assignment.Profile.Origins.Process}}); err != nil {
		return nil, err
	}
	o.onCleanUp(p.Stop)
	if err := p.awaitReady(p, ctx); err != nil {
		return nil, fmt.Errorf("%w: %s", err, p.publicOutput(ctx))
	}
	return p, nil
}

func (o *originService) counts(context.Context, none) ([]store.OriginCounts, error) {
	if pool := o.pool.Load(); pool != nil && pool.embedded != nil {
		return pool.embedded.Counts(), nil
	}
	return nil, nil
}

// fault says why some origin has stopped serving, or is empty.
func (o *originService) fault(ctx context.Context) string {
	pool := o.pool.Load()
	if pool == nil {
		return ""
	}
	if pool.embedded != nil && pool.embedded.Err() != nil {
		return pool.embedded.Err().Error()
	}
	for _, p := range pool.programs {
		if p.Exit() != "" {
			return fmt.Sprintf("an origin ended with %s: %s", p.Exit(), p.publicOutput(ctx))
		}
	}
	return ""
}

package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// eventService carries out a load's events on this host's own clock, so that the link to the controller cannot make them late.
type eventService struct {
	*role
	target  *targetService
	origins *originService
	// cancel ends the firings of the latest order, and running waits for them.
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	fired []store.Event
}

func (e *eventService) register(s rpc.Server) {
	startEventsCall.Handle(s, in(e.role, e.start))
	stopEventsCall.Handle(s, in(e.role, func(context.Context, none) (none, error) { return none{}, e.stop() }))
}

func (e *eventService) start(ctx context.Context, order eventOrder) (none, error) {
	target, pool := e.target.running.Load(), e.origins.pool.Load()
	var reloads, upsets []stage.Firing
	for _, f := range order.Firings {
		switch {
		case f.Action == spec.Reload && target != nil:
			reloads = append(reloads, f)
		case f.Action != spec.Reload && pool != nil && pool.embedded != nil && f.Origin < len(pool.embedded.Addresses()):
			upsets = append(upsets, f)
		default:
			return none{}, errors.New("this host runs nothing that the event " + f.Name + " could happen to")
		}
	}
	ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	e.onCleanUp(e.stop)
	start := epoch.Add(order.Clock)
	e.running.Go(func() { e.reloadInTurn(ctx, target, start, reloads) })
	e.running.Go(func() {
		for _, f := range upsets {
			if sleepUntil(ctx, start.Add(f.At)) {
				e.running.Go(func() { e.upset(ctx, pool.embedded, start, f) })
			}
		}
	})
	return none{}, nil
}

func (e *eventService) stop() error {
	if e.cancel != nil {
		e.cancel()
	}
	e.running.Wait()
	return nil
}

// reloadInTurn lets one reload end before the next begins, even if that makes it late.
func (e *eventService) reloadInTurn(ctx context.Context, target *program, start time.Time, firings []stage.Firing) {
	for i, f := range firings {
		// Rendering comes first, so that it takes none of the reload's time.
		reload := target.prepareReload(i + 1)
		if !sleepUntil(ctx, start.Add(f.At)) {
			return
		}
		e.record(start, f, func() error { return reload(context.WithoutCancel(ctx)) })
	}
}

func (e *eventService) upset(ctx context.Context, pool *origin.Pool, start time.Time, f stage.Firing) {
	e.record(start, f, func() error {
		if f.Action == spec.StopOrigin {
			defer pool.Stop(f.Origin)()
		} else {
			defer pool.Slow(f.Origin, f.Delay)()
		}
		sleepUntil(ctx, start.Add(f.At+f.Duration))
		return nil
	})
}

// record carries out a firing, and notes when that really was.
func (e *eventService) record(start time.Time, f stage.Firing, do func() error) {
	event := store.Event{Name: f.Name, Action: f.Action, At: time.Since(start)}
	if err := do(); err != nil {
		event.Failure = err.Error()
	}
	event.Took = time.Since(start) - event.At
	e.mu.Lock()
	defer e.mu.Unlock()
	e.fired = append(e.fired, event)
}

// take hands over the events that have ended since the last call.
func (e *eventService) take() (fired []store.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fired, e.fired = e.fired, nil
	return fired
}

// sleepUntil reports false if ctx has ended first.
func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
	return ctx.Err() == nil
}

// Package generator runs a stage's load in the background, so that a conductor can follow it by
// polling: in an agent, or in its own process for bench load. It imports only wire's packages, endpoint, result and stage.
package generator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Status is what a load has done since it was last asked.
type Status struct {
	// Ready says that the generator is connected and warm, and waits for Begin.
	Ready bool
	// Load is set once the schedule has begun. Windows are only the new ones.
	Load    *result.Load
	Windows []result.Window
	Ended   bool
	// Fault is a failure of the generator itself.
	Fault string
}

// Load is a load that runs between polls.
type Load struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
	begin   chan time.Time

	mu     sync.Mutex
	status Status
}

// Start connects and warms up. The load then waits for Begin, and lasts at most as long as ctx.
func Start(ctx context.Context, cfg engine.Config) *Load {
	ctx, cancel := context.WithCancel(ctx)
	l := &Load{cancel: cancel, begin: make(chan time.Time, 1)}
	cfg.Shard.Start = func() time.Time {
		l.update(func(s *Status) { s.Ready = true })
		select {
		case start := <-l.begin:
			return start
		case <-ctx.Done():
			return time.Now()
		}
	}
	cfg.OnStart = func(begun result.Load) { l.update(func(s *Status) { s.Load = &begun }) }
	cfg.OnWindow = func(w result.Window) { l.update(func(s *Status) { s.Windows = append(s.Windows, w) }) }
	l.running.Go(func() {
		defer cancel()
		ended, err := engine.Run(ctx, cfg)
		l.update(func(s *Status) {
			s.Load, s.Ended = &ended, true
			if err != nil && ctx.Err() == nil {
				s.Fault = err.Error()
			}
		})
	})
	return l
}

// Begin says when the schedule starts.
func (l *Load) Begin(start time.Time) error {
	select {
	case l.begin <- start:
		return nil
	default:
		return errors.New("the load has been told to begin already")
	}
}

// Stop ends the load now. The next Status has its last windows.
func (l *Load) Stop() {
	l.cancel()
	l.running.Wait()
}

// Status hands over what is new.
func (l *Load) Status() (status Status) {
	l.update(func(s *Status) { status, s.Windows = *s, nil })
	return status
}

func (l *Load) update(change func(*Status)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.status)
}

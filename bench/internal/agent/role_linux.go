package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// role runs one service's calls one at a time, and keeps the steps that undo what they started.
type role struct {
	// busy has room for one value, which the running call puts there.
	busy     chan struct{}
	cleanups []func() error
}

func newRole() *role { return &role{busy: make(chan struct{}, 1)} }

// alone runs do once no other call of the role runs, unless ctx ends first.
func (r *role) alone(ctx context.Context, do func() error) error {
	select {
	case r.busy <- struct{}{}:
		defer func() { <-r.busy }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return do()
}

// in makes a handler one of the role's calls. What a call has started is undone if it is cancelled.
func in[Args, Reply any](r *role, handler func(context.Context, Args) (Reply, error)) func(context.Context, Args) (Reply, error) {
	return func(ctx context.Context, args Args) (reply Reply, err error) {
		err = r.alone(ctx, func() error {
			earlier := len(r.cleanups)
			reply, err = handler(ctx, args)
			if ctx.Err() != nil {
				for _, step := range slices.Backward(r.cleanups[earlier:]) {
					_ = step() // cleanUp gets the same result, and reports it
				}
			}
			return err
		})
		return reply, err
	}
}

func (r *role) onCleanUp(step func() error) { r.cleanups = append(r.cleanups, sync.OnceValue(step)) }

// publish shows a value to other roles and to sampling, until the role cleans up.
func publish[T any](r *role, slot *atomic.Pointer[T], value *T) {
	slot.Store(value)
	r.onCleanUp(func() error {
		slot.Store(nil)
		return nil
	})
}

// cleanUp undoes what the role's calls started, the latest first. If ctx ends, it
// finishes the step that it has begun, and leaves the rest to the next cleanUp.
func (r *role) cleanUp(ctx context.Context) error {
	return r.alone(ctx, func() (err error) {
		for last := len(r.cleanups) - 1; last >= 0 && ctx.Err() == nil; last-- {
			err = errors.Join(err, r.cleanups[last]())
		}
		if ctx.Err() == nil {
			r.cleanups = nil
		}
		return err
	})
}

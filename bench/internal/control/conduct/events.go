package conduct

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Actor carries out events on a server's host. Polls tell what became of them.
type Actor interface {
	StartEvents(ctx context.Context, start time.Time, firings []stage.Firing) error
	StopEvents(context.Context) error
}

// deal returns the firings for each of the hosts, whose origins it counts among that host's own.
func (hosts Hosts) deal(firings []stage.Firing) [][]stage.Firing {
	dealt := make([][]stage.Firing, len(hosts))
	for _, f := range firings {
		for i, h := range hosts {
			if f.Action == spec.Reload && h.Role == spec.TargetRole || f.Action != spec.Reload && f.Origin < h.Origins {
				dealt[i] = append(dealt[i], f)
				break
			}
			f.Origin -= h.Origins
		}
	}
	return dealt
}

// startEvents hands each host its firings ahead of time.
func (f *follower) startEvents(ctx context.Context, start time.Time) error {
	for i, firings := range f.Servers.deal(f.stage.Firings()) {
		if len(firings) == 0 {
			continue
		}
		f.acting = append(f.acting, f.Servers[i])
		if err := f.Servers[i].Actor.StartEvents(ctx, start, firings); err != nil {
			return f.Servers[i].trouble(agent.Status{}, err, f.Progress.Phase)
		}
	}
	return nil
}

// stopEvents leaves the servers as they were for the loads that follow, and fetches the last firings.
func (f *follower) stopEvents(ctx context.Context) (err error) {
	for _, h := range f.acting {
		status, hostErr := agent.Status{}, h.Actor.StopEvents(ctx)
		if hostErr == nil {
			status, hostErr = h.Poll(ctx)
		}
		f.keepEvents(status.Fired)
		err = cmp.Or(err, h.trouble(status, hostErr, f.Progress.Phase))
	}
	return err
}

func (f *follower) keepEvents(fired []store.Event) {
	for _, e := range fired {
		e.Failure = f.Record.Scrub(e.Failure)
		at, _ := slices.BinarySearchFunc(f.stored.Events, e.At, func(known store.Event, at time.Duration) int { return cmp.Compare(known.At, at) })
		f.stored.Events = slices.Insert(f.stored.Events, at, e)
	}
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/origin"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// agent is the RPC service. Its exported methods are documented on Client.
type agent struct {
	ctx context.Context

	mu sync.Mutex
	// cleanups undo what was started, and releases what was done to the host: its claim and its tuning.
	cleanups, releases []func() error
	claimed            bool
	post               Assignment
	programs           []*program
	target             *program
	// furnished is an application, from before its start.
	furnished *program
	origins   *origin.Pool
	load      *generator.Load
	sources   source.Fetcher
}

// locked runs a call alone, and not at all once cleaning up has begun.
func (a *agent) locked(call func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.ctx.Err(); err != nil {
		return err
	}
	return call()
}

func (a *agent) cleanUp() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return undo(slices.Concat(a.releases, a.cleanups))
}

func (a *agent) StopAll(None, *None) error {
	return a.locked(func() error {
		cleanups := a.cleanups
		a.cleanups, a.programs, a.target, a.furnished, a.origins, a.load = nil, nil, nil, nil, nil, nil
		return undo(cleanups)
	})
}

func undo(steps []func() error) (err error) {
	for _, step := range slices.Backward(steps) {
		err = errors.Join(err, step())
	}
	return err
}

var epoch = time.Now()

func (a *agent) Ping(_ None, clock *time.Duration) error {
	*clock = time.Since(epoch)
	return nil
}

func (a *agent) Assign(post Assignment, _ *None) error {
	return a.locked(func() error {
		a.post = post
		// Each event loop keeps a processor, and calls must still be answered.
		runtime.GOMAXPROCS(max(len(post.CPUs), post.Profile.Threads) + 2)
		// A GOGC or a GOMEMLIMIT that this process has inherited must not set the rig's pace.
		debug.SetGCPercent(100)
		debug.SetMemoryLimit(math.MaxInt64)
		return host.PinSelf(post.OwnCPUs)
	})
}

func (a *agent) Poll(_ None, news *Status) error {
	return a.locked(func() error {
		// An error replaces the whole reply, so it must come before windows are handed over.
		sample, err := a.sample()
		if err != nil {
			return err
		}
		if a.load != nil {
			news.Status = a.load.Status()
		}
		if a.origins != nil && a.origins.Err() != nil {
			news.Fault = a.origins.Err().Error()
		}
		for _, p := range a.programs {
			if p == a.target {
				news.Exit = p.Exit()
			} else if p.Exit() != "" {
				news.Fault = fmt.Sprintf("an origin ended with %s: %s", p.Exit(), p.publicOutput())
			}
		}
		if len(a.programs) > 0 {
			news.Disk = a.programs[0].fullDisk()
		}
		news.Sample, news.Clock = sample, sample.Time.Sub(epoch)
		return nil
	})
}

// sample reads what the role uses: the programs that it started, or else this process.
func (a *agent) sample() (s store.Sample, err error) {
	if len(a.programs) == 0 && a.post.Role != spec.TargetRole {
		s.Usage, err = host.SelfUsage()
	}
	for _, p := range a.programs {
		usage, usageErr := p.Usage()
		s.CPU, s.Memory = s.CPU+usage.CPU, s.Memory+usage.Memory
		s.Periods, s.ThrottledPeriods = s.Periods+usage.Periods, s.ThrottledPeriods+usage.ThrottledPeriods
		err = errors.Join(err, usageErr)
		if stack, isStack := p.instance.(*container.Stack); isStack {
			s.Sides = stack.SideUsage()
		}
	}
	s.Role, s.Time = a.post.Role, time.Now()
	var coresErr, linksErr error
	s.Cores, coresErr = host.CoreTimes(a.post.CPUs)
	if len(a.post.Siblings) > 0 {
		// A container may be shown only its own CPUs. The siblings' times are then absent.
		s.Siblings, _ = host.CoreTimes(a.post.Siblings)
	}
	if !a.post.Address.IsLoopback() {
		s.Links, linksErr = host.Links()
	}
	return s, errors.Join(err, coresErr, linksErr)
}
